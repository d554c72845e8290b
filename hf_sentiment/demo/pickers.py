"""The choices that a visitor has about a file."""

from collections.abc import Mapping
from dataclasses import dataclass

from hf_sentiment.data.preview import Preview
from hf_sentiment.data.readers.decoding import ENCODINGS
from hf_sentiment.demo.captions import Caption, say

READING = ("sheet", "encoding", "text_column")  # fields of `ReadOptions`


@dataclass(frozen=True)
class Picker:
    name: str
    choices: list[str]
    chosen: str | None  # by the visitor
    default: Caption  # what happens without a choice
    is_needed: bool = False


def pickers(seen: Preview, chosen: Mapping[str, str]) -> list[Picker]:
    """Only those that make sense for this file: a workbook has no encoding, and a CSV file no sheets."""
    needed, offered = (seen.refusal.option, seen.refusal.choices) if seen.refusal else (None, [])
    choices_and_found = {
        "sheet": (seen.sheets if len(seen.sheets) > 1 else [], " + ".join(seen.chosen_sheets)),
        "encoding": (list(ENCODINGS) if seen.encoding else [], seen.encoding),
        "text_column": (seen.columns if needed != "sheet" else [], seen.text_column),
    }
    found = []
    for name, (choices, guess) in choices_and_found.items():
        if name == needed:
            found.append(Picker(name, choices or offered, chosen.get(name), say("choose"), is_needed=True))
        elif name in chosen:
            found.append(Picker(name, choices or [chosen[name]], chosen[name], say("automatic")))
        elif choices:
            found.append(Picker(name, choices, None, say("found", name=guess) if guess else say("automatic")))
    if groups := group_columns(seen):
        found.append(Picker("by", groups, chosen.get("by"), say("no_groups")))
    return found


def group_columns(seen: Preview) -> list[str]:
    """Those in which a value recurs, as none does among ids."""
    if seen.refusal:
        return []
    filled = ([cell for cell in cells if cell] for cells in zip(*seen.rows, strict=True))
    recurring = [name for name, cells in zip(seen.columns, filled, strict=True) if len(set(cells)) < len(cells)]
    return [name for name in recurring if name != seen.text_column]
