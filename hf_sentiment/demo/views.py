"""Results as HTML. It all comes from one template that escapes every value, so no user's text becomes markup."""

from base64 import b64encode
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hf_sentiment.classifier import Classifier
from hf_sentiment.demo.wording import say
from hf_sentiment.evaluation.summary import headline_report
from hf_sentiment.inference.explaining import Explanation
from hf_sentiment.saved.layout import CONFUSION_PLOT, CURVES_PLOT

_FULL_SHADE = 0.5  # in log-odds: a review with no weight this strong is shaded lightly all over


def _pieces(explanation: Explanation) -> list[tuple[str, float, float]]:
    """The whole text in order, as (text, weight, shade from 0 to 1)."""
    strongest = max([_FULL_SHADE, *(abs(span.weight) for span in explanation.spans)])
    pieces, done = [], 0
    for span in explanation.spans:
        pieces.append((explanation.text[done : span.start], 0.0, 0.0))
        pieces.append((span.text, span.weight, abs(span.weight) / strongest))
        done = span.end
    return [*pieces, (explanation.text[done:], 0.0, 0.0)]


def _plots(classifier: Classifier) -> dict[str, str]:
    """Inline, so that the server need not serve any file of the model's folder."""
    paths = (classifier.folder / name for name in (CONFUSION_PLOT, CURVES_PLOT))
    return {path.stem: _data_url(path) for path in paths if path.is_file()}


def _data_url(image: Path) -> str:
    return f"data:image/png;base64,{b64encode(image.read_bytes()).decode()}"


_templates = Environment(loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined)
_templates.globals |= {"say": say, "pieces": _pieces, "plots": _plots, "headline_report": headline_report}
_templates.filters |= {"percent": "{:.1%}".format, "count": "{:,}".format}


def render(view: str, *values: Any) -> str:
    """One of the template's macros."""
    return str(getattr(_templates.get_template("views.html.jinja").module, view)(*values))
