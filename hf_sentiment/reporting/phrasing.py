"""A report's words, dates and percentages in English or Chinese."""

import datetime
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Literal, TypeAlias

from hf_sentiment.data.table import LONG_TEXT
from hf_sentiment.errors import UserError
from hf_sentiment.reporting.dates import MONTHS
from hf_sentiment.reporting.results import Finding, Results, Unit

Language: TypeAlias = Literal["en", "zh"]

UNREADABLE_TEXT = "unreadable text"

_LANGUAGES = ("en", "zh")
_MESSAGES = tomllib.loads((files(__package__) / "messages.toml").read_text(encoding="utf-8"))


def percent(share: float) -> str:
    """Never 0% for some, nor 100% for nearly all."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.0995 or 0.99 < share < 1 else f"{share:.0%}"


@dataclass(frozen=True)
class Phrasing:
    language: str

    def __post_init__(self) -> None:
        if self.language not in _LANGUAGES:
            raise UserError(f"--language must be one of {', '.join(_LANGUAGES)}, not {self.language!r}.")

    def pattern(self, key: str, n: int | None = None) -> str:
        forms = _MESSAGES[key][_LANGUAGES.index(self.language)].split("|")
        return forms[0 if n == 1 else -1]

    def __call__(self, key: str, **values: Any) -> str:
        return self.pattern(key, values.get("n")).format(**values)

    def label(self, label: str) -> str:
        return self(label.lower()) if label.lower() in ("negative", "neutral", "positive") else label

    def date(self, iso: str, unit: Unit = "day", year: bool = True) -> str:
        date = datetime.date.fromisoformat(iso)
        if self.language == "zh":
            return f"{date.year}年" * year + f"{date.month}月" + f"{date.day}日" * (unit != "month")
        return f"{date.day} " * (unit != "month") + MONTHS[date.month - 1] + f" {date.year}" * year

    def span(self, start: str, end: str) -> str:
        if start == end:
            return self.date(start)
        same_year, chinese = start[:4] == end[:4], self.language == "zh"
        first, last = self.date(start, year=chinese or not same_year), self.date(end, year=not (chinese and same_year))
        return self("span", start=first, end=last)

    def finding_key(self, finding: Finding) -> str:
        return f"finding_{finding.side}{'' if finding.topic is None else '_topic'}"

    def reason(self, reason: str) -> str:
        """Why rows were left out. The reader has many English phrases for a row that it cannot parse."""
        key = "long text" if reason == LONG_TEXT else reason
        return self(key if key in _MESSAGES else "damaged row") or reason

    def provenance(self, results: Results) -> list[tuple[str, str]]:
        """What was read, what judged it, and what was left out."""
        facts = {"file": results.origin.file, "text_column": results.origin.column}
        if results.timeline:
            facts["date_column"] = results.timeline.column
        if results.ratings:
            facts["rating_column"] = results.ratings.column
        facts["model"] = results.origin.model
        for key, wanted in {"negative_labels": -1, "positive_labels": 1}.items():
            labels = [label for label, sign in (results.polarity or {}).items() if sign == wanted]
            if labels and [label.lower() for label in labels] != [key.removesuffix("_labels")]:
                facts[key] = self("comma").join(labels)
        left_out = [self("rows_for", n=n, reason=self.reason(reason)) for reason, n in results.left_out.items()]
        facts["left_out"] = ("；" if self.language == "zh" else "; ").join(left_out) or self("nothing")
        if results.timeline and results.timeline.undated:
            facts["undated"] = self("rows_for", n=results.timeline.undated, reason=self("no_date"))
        return [(self(key), value) for key, value in facts.items()]
