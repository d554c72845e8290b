"""A report's tables as a workbook."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import xlsxwriter

from hf_sentiment.data.writers import CELL_CHARACTERS, write_cell
from hf_sentiment.reporting.phrasing import Phrasing
from hf_sentiment.reporting.results import LeadingTopic, Quote, Results, Share, Slice

Rows = list[Sequence[Any]]  # the first is the header

_WIDEST = 70


def workbook_bytes(results: Results, words: Phrasing) -> bytes:
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, {"in_memory": True}) as workbook:
        bold = workbook.add_format({"bold": True, "bg_color": "#E2E5E9"})
        percent, wrapped = map(workbook.add_format, ({"num_format": "0.0%"}, {"text_wrap": True}))
        percentages = tuple(words(key) for key in ("h_share", "h_low", "h_high", "h_score"))
        for key, rows in _sheets(results, words):
            sheet = workbook.add_worksheet(words(key))
            sheet.freeze_panes(1, 0)
            sheet.set_row(0, None, bold)
            for column, heading in enumerate(rows[0]):
                width = max(len(str(row[column]).encode("gb18030")) for row in rows[:200] if column < len(row)) + 2
                style = percent if heading.endswith(percentages) else wrapped if width > _WIDEST else None
                sheet.set_column(column, column, min(max(width, 10), _WIDEST), style)
            for number, row in enumerate(rows):
                for column, value in enumerate(row):
                    write_cell(sheet, number, column, value[:CELL_CHARACTERS] if type(value) is str else value, {})
            if key == "to_label":
                _offer_labels(sheet, list(results.overall.labels), len(rows) - 1)
    return file.getvalue()


def _offer_labels(sheet: Any, labels: list[str], rows: int) -> None:
    # Excel keeps such a list as one short string with commas.
    if len(",".join(labels)) < 255 and all(label.replace(" ", "").replace("_", "").isalnum() for label in labels):
        sheet.data_validation(1, 1, rows, 1, {"validate": "list", "source": labels, "show_error": False})


def _sheets(results: Results, words: Phrasing) -> Iterator[tuple[str, Rows]]:
    def header(*keys: str) -> list[str]:
        return [words(f"h_{key}" if key not in ("negative", "positive") else key) for key in keys]

    def shares(parts: Sequence[tuple[list[str], Slice]], *keys: str) -> Rows:
        names = [words.label(label) for label in results.overall.labels]
        joins_labels = list((results.polarity or {}).values()).count(-1) > 1
        names += [words("h_all_negative")] * joins_labels
        figures = [f"{name}: {figure}" for name in names for figure in header("count", "share", "low", "high")]
        rows: Rows = [header(*keys, "reviews") + figures]
        for cells, part in parts:
            own = [*part.labels.values(), *([part.negative] if part.negative and joins_labels else [])]
            rows.append([*cells, part.reviews, *(figure for share in own for figure in _figures(share))])
        return rows

    def leading(topics: Sequence[LeadingTopic]) -> Rows:
        rows: Rows = [header("topic", "reviews", "negative", "positive", "mentions", "said", *["quote", "row"] * 3)]
        for each in topics:
            counts = each.reviews, each.negative, each.positive, each.mentions
            quotes = [cell for quote in each.quotes for cell in _quoted(quote)]
            rows.append([each.topic, *counts, words("comma").join(each.said), *quotes])
        return rows

    overall = [[words.label(label), *_figures(share)] for label, share in results.overall.labels.items()]
    notes = [*words.provenance(results), (words("to_label"), words("to_label_note"))]
    yield "summary", [header("label", "reviews", "share", "low", "high"), *overall]
    if results.polarity:
        yield "complaints", leading(results.complaints)
        yield "praise", leading(results.praise)
        topics = [
            [each.topic, each.mentions, each.negative, each.positive, words("comma").join(each.words)]
            for each in results.topics
        ]
        yield "all_topics", [header("topic", "mentions", "negative", "positive", "words"), *topics]
    if results.findings:
        keys = "finding column group start end count reviews other_count other_reviews p_value quote row"
        findings = [
            [
                words(words.finding_key(each), topic=each.topic),
                *(each.column, each.group, each.start, each.end),
                *(each.count, each.reviews, each.other_count, each.other_reviews, each.p_value),
                *(_quoted(each.quote) if each.quote else ()),
            ]
            for each in results.findings
        ]
        yield "findings", [header(*keys.split()), *findings]
    if results.groups:
        groups = [([column, part.name], part) for column, parts in results.groups.items() for part in parts]
        yield "groups", shares(groups, "column", "group")
    if results.timeline:
        yield "timeline", shares([([part.name], part) for part in results.timeline.periods], "period")
    if results.ratings:
        mismatches = [
            [each.row, each.rating, words.label(each.label), each.score, each.text]
            for each in results.ratings.mismatches
        ]
        yield "mismatch_sheet", [header("row", "rating", "guess", "score", "quote"), *mismatches]
    # `train` finds these two headings in either language.
    unsure = [[each.text, None, each.label, each.score, each.row] for each in results.uncertain]
    yield "to_label", [["text", "label", *header("guess", "score", "row")], *unsure]
    yield "about", [[words("about"), ""], *notes]


def _figures(share: Share) -> tuple[int, float, float, float]:
    return share.count, share.share, share.low, share.high


def _quoted(quote: Quote) -> tuple[str, int | str]:
    return quote.before + quote.clause + quote.after, quote.row
