"""Which column holds the reviews, and which the labels.

Content says which columns could, names choose among those, and two that remain are refused.
"""

import re
from collections.abc import Collection, Mapping
from dataclasses import replace

from hf_sentiment.data.cells import find_name
from hf_sentiment.data.content import Content
from hf_sentiment.data.labels import label_key
from hf_sentiment.data.names import UNNAMED, is_category_name, is_usual_name, label_rank, text_rank
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.refusals import NoLabelsError, ReadError, Reason
from hf_sentiment.data.table import SAMPLE_ROWS, Table
from hf_sentiment.data.wording import listing

_LONG_SAMPLE = SAMPLE_ROWS / 2  # a column that is blank in so many rows could be filled further down
_FLAGS = {"-1", "0", "1", "true", "false", "yes", "no", "是", "否"}
_NOT_A_NUMBER = re.compile(r"(?!https?://)[^\d\s.,:/+-]")


def choose_columns(table: Table, options: ReadOptions, labelled: bool) -> Table:
    if not any(table.sample.values()):
        raise ReadError(f"{table.name} has no rows. Check that it was exported in full.", "no_rows")
    text = _given(table, options, "text_column")
    label = _given(table, options, "label_column") if labelled else None
    if text is None:
        if not (ranks := text_candidates(table, label)):
            problem = f"No column of {table.name} holds reviews."
            raise choice(problem, "no_reviews", options, "text_column", table.columns)
        text = _best(table, ranks, "several_texts", options, "text_column")
    if text == label:
        raise ReadError(f"--text-column and --label-column both name {listing([text])}. Name two columns.", "no_labels")
    if labelled and label is None:
        label = _best(table, _label_candidates(table, text), "several_labels", options, "label_column")
    return replace(table, text_column=text, label_column=label)


def choice(problem: str, reason: Reason, options: ReadOptions, option: str, choices: Collection[str]) -> ReadError:
    remedy = f"Choose one of {listing(choices, 40)} with {options.flag(option)}."
    return ReadError(f"{problem} {remedy}", reason, option, choices)


def text_candidates(table: Table, label: str | None = None) -> dict[str, int]:
    """The columns that could hold the reviews, with the ranks of their names."""
    ranks = {name: rank for name in table.columns if name != label and (rank := text_rank(name)) is not None}
    contents = {name: Content(table.sample[name]) for name in ranks}
    most = max((content.words for content in contents.values()), default=0)

    def borne_out(name: str) -> bool:
        content, named = contents[name], ranks[name] < UNNAMED
        if not content.filled:
            return ranks[name] == 0 and (table.sampled_rows > _LONG_SAMPLE or not most)
        if content.kind != "words" or (content.recurs and (not content.is_prose or 2 * content.words < most)):
            return False
        substantial = 8 * content.words > most
        return content.is_prose or substantial if named else content.is_prose and substantial

    if found := {name: rank for name, rank in ranks.items() if borne_out(name)}:
        return found
    # Where nothing says more, reviews can be a word each, though never numbers alone.
    named = [name for name in ranks if ranks[name] < UNNAMED or not table.has_header or len(table.columns) == 1]
    terse = [name for name in named if any(map(_NOT_A_NUMBER.match, table.sample[name]))]
    return {name: ranks[name] + UNNAMED * contents[name].is_classes for name in terse}


def _label_candidates(table: Table, text: str) -> dict[str, int]:
    ranks, unconvincing = {}, {}
    for name in table.columns:
        if name == text or (rank := label_rank(name)) is None:
            continue
        content = Content(table.sample[name])
        is_flag = set(map(label_key, content.values)) <= _FLAGS
        if not content.filled:
            if rank < 2 and table.sampled_rows > _LONG_SAMPLE:
                ranks[name] = rank
        elif rank < UNNAMED and (content.is_classes or (rank < 2 and _could_be_classes(content, rank))):
            ranks[name] = rank
        elif content.kind == "verdict" and not is_flag:
            ranks[name] = UNNAMED
        elif is_category_name(name) and _could_be_classes(content, rank):
            ranks[name] = UNNAMED + 1
        elif content.is_classes and (is_flag or not table.has_header):
            ranks[name] = UNNAMED + 2
        elif content.is_classes or rank < UNNAMED:
            unconvincing[name] = content.kind  # under a name that says nothing, cities or nights stayed are no labels
    if not ranks:
        raise NoLabelsError(table.name, list(unconvincing))
    if min(ranks.values()) == UNNAMED:  # no name has chosen, so other recurring words stay in question
        ranks |= {name: UNNAMED for name, kind in unconvincing.items() if kind == "words" and not is_usual_name(name)}
    return ranks


def _could_be_classes(content: Content, rank: int) -> bool:
    """With a name to vouch for them, classes need only be short. Under `label`, the sample need not show them recur."""
    few = len(content.values) <= max(0.8 * content.filled, 50)
    return (few or rank == 0) and content.words < 12 * len(content.values)


def _given(table: Table, options: ReadOptions, option: str) -> str | None:
    if (wanted := getattr(options, option)) is None:
        return None
    if (name := find_name(wanted, table.columns)) is None:
        problem = f"{table.name} has no column {listing([str(wanted)])}."
        raise choice(problem, "no_such_column", options, option, table.columns)
    return name


def _best(table: Table, ranks: Mapping[str, int], reason: Reason, options: ReadOptions, option: str) -> str:
    best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    if len(best) > 1:
        role = "reviews" if option == "text_column" else "labels"
        raise choice(f"Several columns of {table.name} could hold the {role}.", reason, options, option, best)
    return best[0]
