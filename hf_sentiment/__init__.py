"""Train, evaluate and publish review classifiers. Each name is imported on first use, so this import is instant."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hf_sentiment.analysis import report
    from hf_sentiment.classifier import Classifier, load
    from hf_sentiment.comparison.runner import compare
    from hf_sentiment.data.inspection import inspect
    from hf_sentiment.errors import UserError
    from hf_sentiment.reporting.document import ReviewReport
    from hf_sentiment.saved.task import Prediction
    from hf_sentiment.training.run import train

__all__ = ["Classifier", "Prediction", "ReviewReport", "UserError", "compare", "inspect", "load", "report", "train"]

_MODULES = {
    "Classifier": "classifier",
    "Prediction": "saved.task",
    "ReviewReport": "reporting.document",
    "UserError": "errors",
    "compare": "comparison.runner",
    "inspect": "data.inspection",
    "load": "classifier",
    "report": "analysis",
    "train": "training.run",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
