"""The page's HTML. It all comes from templates that escape every value, so no user's text becomes markup."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from hf_sentiment.demo import profiles, quotas
from hf_sentiment.demo.answers import shaded
from hf_sentiment.demo.captions import label_name, listed, say, sentences
from hf_sentiment.evaluation.summary import headline_report

_TEMPLATE_OF = {
    "page": "page",
    "refusal": "page",
    "hint": "review",
    "verdicts": "review",
    "preview": "upload",
    "report": "upload",
}


def _score(probability: float) -> str:
    """A model is never certain, even where its score rounds to 1."""
    return ">99.9%" if probability > 0.999 else "<0.1%" if probability < 0.001 else f"{probability:.1%}"


_templates = Environment(
    loader=PackageLoader(__package__, "templates"), autoescape=True, undefined=StrictUndefined, trim_blocks=True
)
_templates.globals |= {"profiles": profiles, "quotas": quotas, "say": say, "listed": listed, "shaded": shaded}
_templates.globals |= {"sentences": sentences, "headline_report": headline_report}
_templates.filters |= {"label": label_name, "score": _score, "percent": "{:.1%}".format, "count": "{:,}".format}


def render(view: str, *values: Any) -> str:
    """One of the templates' macros."""
    return str(getattr(_templates.get_template(f"{_TEMPLATE_OF[view]}.html.jinja").module, view)(*values))
