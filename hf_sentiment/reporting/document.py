"""A finished report, in each form that it can take."""

import json
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from hf_sentiment._utils.atomic import atomic_file
from hf_sentiment._utils.terminal import format_table, one_line
from hf_sentiment.data.annotate import check_output
from hf_sentiment.reporting.phrasing import Language, Phrasing, percent
from hf_sentiment.reporting.results import Results
from hf_sentiment.reporting.spreadsheet import workbook_bytes
from hf_sentiment.reporting.webpage import render


@dataclass(frozen=True, repr=False)
class ReviewReport(Results):
    """What `hf_sentiment.report` found. A `language` of None is the one that the report was asked for in."""

    page_language: str

    @property
    def rows(self) -> int:
        """The number of reviews that got a verdict."""
        return self.overall.reviews

    @property
    def labels(self) -> dict[str, int]:
        return {label: share.count for label, share in self.overall.labels.items()}

    def to_dict(self) -> dict[str, Any]:
        return {"rows": self.rows, "labels": self.labels} | asdict(self)

    def to_html(self, language: Language | None = None) -> str:
        """A whole page, which needs no other file."""
        return render(self, Phrasing(language or self.page_language))

    def to_workbook(self, language: Language | None = None) -> bytes:
        """The contents of an .xlsx file."""
        return workbook_bytes(self, Phrasing(language or self.page_language))

    def save(self, path: str | Path, *, language: Language | None = None, overwrite: bool = False) -> Path:
        """Write the page, the workbook or the JSON, as the extension of `path` says."""
        path = Path(path).expanduser()
        check_output(path, overwrite, formats=FORMATS)
        contents = FORMATS[path.suffix.lower()](self, language)
        with atomic_file(path) as file:
            file.write(contents)
        return path

    def __repr__(self) -> str:
        return f"ReviewReport({self.origin.file!r}, rows={self.rows}, labels={self.labels})"

    def __str__(self) -> str:
        words = Phrasing(self.page_language)
        shares = [f"{words.label(label)} {percent(share.share)}" for label, share in self.overall.labels.items()]
        parts = [one_line(f"{words('reviews', n=self.rows)}: {words('comma').join(shares)}")]
        if self.polarity is None:
            parts.append(words("not_sentiment"))
        for key, topics in {"complaints": self.complaints, "praise": self.praise}.items():
            rows = [
                [one_line(each.topic), f"{each.reviews:,}", words("comma").join(each.said[:3])] for each in topics[:10]
            ]
            if rows:
                parts.append(format_table([words(key), words("h_reviews"), words("h_said")], rows))
        return "\n\n".join(parts)


FORMATS: dict[str, Callable[[ReviewReport, Language | None], bytes]] = {
    ".html": lambda report, language: report.to_html(language).encode(),
    ".xlsx": ReviewReport.to_workbook,
    ".json": lambda report, _: json.dumps(report.to_dict(), ensure_ascii=False, indent=2).encode(),
}
