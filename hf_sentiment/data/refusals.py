"""Why a source cannot be read, in a form that a page can put in its own words."""

from collections.abc import Iterable, Sequence
from typing import Literal

from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError

# fmt: off
Reason = Literal[
    "unreadable", "not_a_table", "damaged", "too_large", "no_rows", "encoding", "several_files",
    "no_such_sheet", "several_sheets", "no_such_column", "no_reviews", "several_texts",
    "no_labels", "several_labels", "odd_labels", "unreadable_texts",
]
# fmt: on


class ReadError(UserError):
    """`option` is the field of `ReadOptions` that would settle it, and `choices` are the values that could."""

    def __init__(
        self, message: str, reason: Reason = "unreadable", option: str | None = None, choices: Iterable[str] = ()
    ) -> None:
        super().__init__(message)
        self.reason, self.option, self.choices = reason, option, list(choices)


class NoLabelsError(ReadError):
    """The source has reviews but no labels."""

    def __init__(self, source: str, candidates: Sequence[str] = ()) -> None:
        column = f"(perhaps {listing(candidates)})" if candidates else "(a star rating will do)"
        message = (
            f"Found no labels in {source}. There are three ways forward:\n"
            f"- If a column holds them {column}, name it with --label-column.\n"
            "- Let an existing model label the reviews: hf-sentiment predict MODEL --input FILE.\n"
            "- Label a few hundred rows yourself, in a column named 'label'."
        )
        super().__init__(message, "no_labels", "label_column", candidates)


def not_a_table(source: str, kind: str) -> ReadError:
    return ReadError(f"{source} is not a table of reviews, but {kind}. Save the reviews as CSV or xlsx.", "not_a_table")


def too_large(source: str, what: str, limit: int, remedy: str) -> ReadError:
    return ReadError(f"{source} is over the limit of {limit:,} {what}. {remedy}", "too_large")
