"""Which column holds the reviews and which the labels: by option, then by name, then by content."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from hf_sentiment.data.cells import find_name, name_key
from hf_sentiment.data.labels import is_label_word, is_usual_label, label_key
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError

# Patterns over `name_key`. An earlier one wins, so `label` beats `rating` beside it.
_TEXT_NAMES = (
    r"(review|comment)s?(text|body|content)?|texts?|texta|contents?|sentences?"
    r"|(用[户戶])?([评評][论論价價语語]|[点點][评評]|短[评評]|影[评評])([内內]容|文本|正文|详情)?|文本([内內]容)?|[内內]容|正文|句子",
    r"body|message|feedback|tweet|phrase|document|留言|反[馈饋]",
)
_LABEL_NAMES = (
    r"labels?|\w*sentiment(label)?|polarity|(情感|情[绪緒])?[标標][签籤注註]|情感([倾傾]向|[极極]性|[类類][别別]|分[类類])?",
    r"(reviews?|star|user)?(ratings?|score)|stars?|overall|class|target|emotion|[评評打得]分|分[数數]|星[级級]|情[绪緒]",
    r"category|[类類][别別]|分[类類]",
)
_NOT_PROSE = re.compile(r"https?://\S+|\S+@\S+|\b[0-9a-f-]{16,}\b|[\W\d_]")

Sample = Mapping[str, Sequence[str]]  # the first cells of each column


class NoLabelsError(UserError):
    """The source has reviews but no labels."""

    def __init__(self, source: str, candidates: Sequence[str] = ()) -> None:
        column = f"(perhaps {listing(candidates)})" if candidates else "(a star rating will do)"
        super().__init__(
            f"Found no labels in {source}. There are three ways forward:\n"
            f"- If a column holds them {column}, name it with --label-column.\n"
            "- Let an existing model label the reviews: hf-sentiment predict MODEL --input FILE.\n"
            "- Label a few hundred rows yourself, in a column named 'label'."
        )


@dataclass(frozen=True)
class Request:
    """What a reader is asked to find."""

    options: ReadOptions
    labelled: bool

    def named_roles(self, header: Iterable[str]) -> int:
        """How many of the two roles, text and label, a row names."""
        keys = {name_key(cell) for cell in header if len(cell) < 200}
        roles = (_TEXT_NAMES, self.options.text_column), (_LABEL_NAMES, self.options.label_column)
        return sum(
            bool(_named(keys, patterns)) or (not str(wanted).isdigit() and name_key(str(wanted or "?")) in keys)
            for patterns, wanted in roles
        )

    def choose_columns(self, source: str, sample: Sample, *, has_header: bool = True) -> tuple[str, str | None]:
        """The text column, and the label column if one is asked for."""
        if not any(sample.values()):
            raise UserError(f"{source} has no rows. Check that it was exported in full.")
        text_flag = self.options.flag("text_column")
        text = _given(source, sample, self.options.text_column, text_flag)
        label = _given(source, sample, self.options.label_column, "--label-column") if self.labelled else None
        if text is None:
            text = _find_text(source, _without(sample, label), text_flag)
        if text == label:
            raise UserError(f"--text-column and --label-column both name {listing([text])}. Name two columns.")
        if self.labelled and label is None:
            label = _find_label(source, _without(sample, text), has_header)
        return text, label


def looks_like_labels(cells: Sequence[str], *, usual_only: bool = False) -> bool:
    """Whether cells hold sentiment words or small numbers, or else a few short values that recur."""
    values = [cell for cell in cells if cell.strip()]
    if not values or sum(map(len, values)) > 30 * len(values):
        return False
    distinct = len(set(map(label_key, set(values))))
    if _mostly(map(is_usual_label, values)):
        return distinct < len(values) or distinct <= 3  # 1, 2, 3, 4, ... are row numbers
    return not usual_only and 1 < distinct <= min(len(values) / 2, 50)


def _mostly(verdicts: Iterable[bool]) -> bool:
    verdicts = list(verdicts)
    return sum(verdicts) > 0.7 * len(verdicts)


def _without(sample: Sample, column: str | None) -> Sample:
    return {name: cells for name, cells in sample.items() if name != column}


def _named(names: Iterable[str], patterns: Sequence[str]) -> list[str]:
    # A repeated header has become `label_2`, and is as good a candidate as `label`.
    keys = {name: name_key(name.removesuffix("_2")) for name in names}
    matches = ([name for name, key in keys.items() if re.fullmatch(pattern, key)] for pattern in patterns)
    return next(filter(None, matches), [])


def _given(source: str, sample: Sample, wanted: str | None, flag: str) -> str | None:
    if wanted is None:
        return None
    if (name := find_name(wanted, list(sample))) is None:
        raise UserError(f"{source} has no column {listing([str(wanted)])}. Give {flag} one of {listing(sample, 40)}.")
    return name


def _only(source: str, candidates: Sequence[str], role: str, flag: str) -> str:
    if len(candidates) > 1:
        raise UserError(
            f"Several columns of {source} could hold the {role}: {listing(candidates)}. Choose one with {flag}."
        )
    return candidates[0]


def _find_text(source: str, sample: Sample, flag: str) -> str:
    # 评价 heads the reviews in one export and the verdicts in the next.
    prose = {name: cells for name, cells in sample.items() if not _mostly(map(is_label_word, cells))}
    candidates = _named(prose, _TEXT_NAMES) or _named(sample, _TEXT_NAMES)
    if not candidates:
        others = {name: cells for name, cells in prose.items() if not _named([name], _LABEL_NAMES)}
        # Measured in bytes, a Chinese character weighs about as much as it says. A repeated value counts once.
        sizes = {name: len(_NOT_PROSE.sub("", " ".join(set(cells))).encode()) for name, cells in others.items()}
        candidates = [name for name, size in sizes.items() if 2 * size > max(sizes.values())]
    if not candidates:
        raise UserError(f"Found no reviews in {source}. Name one of {listing(sample, 40)} with {flag}.")
    return _only(source, candidates, "reviews", flag)


def _find_label(source: str, sample: Sample, has_header: bool) -> str:
    if named := _named(sample, _LABEL_NAMES):
        return _only(source, named, "labels", "--label-column")
    candidates = [name for name, cells in sample.items() if looks_like_labels(cells)]
    if not candidates:
        raise NoLabelsError(source)
    # Under a name that says nothing, a column of cities or of nights stayed must not pass for labels.
    if has_header and not any(_holds_verdicts(sample[name]) for name in candidates):
        raise NoLabelsError(source, candidates)
    return _only(source, candidates, "labels", "--label-column")


def _holds_verdicts(cells: Sequence[str]) -> bool:
    keys = [label_key(cell) for cell in cells if cell.strip()]
    return set(keys) <= {"-1", "0", "1"} or _mostly(map(is_label_word, keys))
