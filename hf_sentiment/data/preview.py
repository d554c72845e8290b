"""A first look at a file, for a page that lets the user settle what is unclear."""

from dataclasses import dataclass, field, replace

from hf_sentiment.data.columns import choose_columns
from hf_sentiment.data.options import DEFAULT_OPTIONS, ReadOptions
from hf_sentiment.data.refusals import ReadError
from hf_sentiment.data.sources import PathLike, open_file


@dataclass(frozen=True)
class Preview:
    sheets: list[str] = field(default_factory=list)  # all that a workbook has
    chosen_sheets: list[str] = field(default_factory=list)  # those that `columns` and `rows` are from
    encoding: str | None = None
    columns: list[str] = field(default_factory=list)
    rows: list[list[str]] = field(default_factory=list)
    text_column: str | None = None
    label_column: str | None = None
    refusal: ReadError | None = None  # what reading with the same options would raise


def preview(
    source: PathLike, options: ReadOptions = DEFAULT_OPTIONS, *, labelled: bool = False, rows: int = 5
) -> Preview:
    """As much as can be told. A refusal is returned, not raised."""
    found = Preview()
    try:
        with open_file(source, options, labelled) as table:
            first = [list(row) for row in zip(*(cells[:rows] for cells in table.sample.values()), strict=True)]
            found = Preview(list(table.all_sheets), list(table.sheets), table.encoding, table.columns, first)
            table = choose_columns(table, options, labelled)
    except ReadError as refusal:
        if refusal.option == "sheet" and refusal.choices and options.sheet != refusal.choices[0]:
            found = preview(source, replace(options, sheet=refusal.choices[0]), labelled=labelled, rows=rows)
        return replace(found, refusal=refusal)
    return replace(found, text_column=table.text_column, label_column=table.label_column)
