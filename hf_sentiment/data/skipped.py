"""The account of rows that could not be used."""

from collections import Counter
from dataclasses import dataclass, field

from hf_sentiment.data.wording import counted, printable

_PLACES_KEPT = 5


@dataclass
class Skipped:
    counts: Counter[str] = field(default_factory=Counter)  # by reason
    places: dict[str, list[int | str]] = field(default_factory=dict)  # the first few: 12, or "train.csv:12"

    def add(self, reason: str, place: int | str) -> None:
        self.counts[reason] += 1
        if self.counts[reason] <= _PLACES_KEPT:
            self.places.setdefault(reason, []).append(place)

    @property
    def total(self) -> int:
        return self.counts.total()

    def __bool__(self) -> bool:
        return bool(self.counts)

    def describe(self) -> list[str]:
        """A line for each reason, such as `2 rows: empty text (lines 4, 9)`."""
        lines = []
        for reason, count in self.counts.items():
            places = self.places[reason]
            noun = "" if isinstance(places[0], str) else "line " if count == 1 else "lines "
            shown = ", ".join(printable(str(place)) for place in places) + (", …" if count > len(places) else "")
            lines.append(f"{counted(count, 'row')}: {reason} ({noun}{shown})")
        return lines
