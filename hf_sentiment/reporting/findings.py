"""What sets a group or a time apart, beyond chance.

Each comparison is a one-sided Fisher's exact test of some reviews against all the others. Bonferroni's correction
covers every comparison that was made, so a file with no real difference gives a finding one time in twenty at most.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.stats import hypergeom

from hf_sentiment.reporting.dates import periods
from hf_sentiment.reporting.results import Side, Unit
from hf_sentiment.reporting.shares import Grouping

ALPHA = 0.05
_FEWEST = 4  # reviews behind a finding
_TOPIC_RATIO, _VERDICT_RATIO = 1.5, 1.15  # a large file makes any difference certain, so it must also be this large
_SECOND_LOOK, _STRICT_SECOND_LOOK = 0.01, 1e-5
_MOST = 100  # findings of each kind


@dataclass(frozen=True)
class Event:
    """The reviews that are on one side: about a topic, or as a whole."""

    side: Side
    topic: int | None
    reviews: np.ndarray

    def p_value(self, these: np.ndarray, those: np.ndarray) -> float:
        """Uncorrected, of its being more common among `these` reviews than `those`, which are two masks."""
        here, there = these[self.reviews].sum(), those[self.reviews].sum()
        return float(hypergeom.sf(here - 1, these.sum() + those.sum(), here + there, these.sum())) if here else 1.0


@dataclass(frozen=True)
class Excess:
    """An event that is too common in one group at one time. Without groups or times, there is one of each."""

    event: Event
    column: str | None
    group: str | None
    group_codes: np.ndarray
    group_code: int
    time_codes: np.ndarray  # -1 for a review with no date
    time_code: int
    is_timed: bool
    p_value: float

    @property
    def compared(self) -> np.ndarray:
        return self.time_codes >= 0

    @property
    def in_group(self) -> np.ndarray:
        return self.group_codes == self.group_code

    @property
    def in_time(self) -> np.ndarray:
        return self.time_codes == self.time_code

    @property
    def inside(self) -> np.ndarray:
        return self.in_group & self.in_time

    @cached_property
    def reviews(self) -> np.ndarray:
        return self.event.reviews[self.inside[self.event.reviews]]


def find_excesses(
    events: Sequence[Event], groups: Mapping[str, Grouping], days: np.ndarray | None, unit: Unit, size: int
) -> list[Excess]:
    """The surest first, and each thing once: one shop's bad month is not also told of the shop and of the month."""
    events = [event for event in events if len(event.reviews) >= _FEWEST]
    complaints = [event for event in events if event.side == "negative"]
    times = [] if days is None else _times(days, unit)
    groups = {column: grouping for column, grouping in groups.items() if len(grouping.names) > 1}
    always = np.zeros(size, np.int64)
    everyone = Grouping([""], always)
    families: list[list[tuple[Sequence[Event], str | None, Grouping, np.ndarray]]] = [
        [(events, column, grouping, always) for column, grouping in groups.items()],
        [(complaints, None, everyone, time) for time in times],
        [(complaints, column, grouping, time) for column, grouping in groups.items() for time in times],
    ]
    shares_of_alpha = sum(map(bool, families))
    of_groups, of_times, of_both = (
        _surest([excess for scan in family for excess in _scan(*scan, shares_of_alpha * len(family))])
        for family in families
    )

    of_both = _first_of_each([each for each in of_both if _is_news(each)])
    wider = [each for each in of_groups + _first_of_each(of_times) if not _is_explained(each, of_both)]
    found: list[Excess] = []
    for excess in sorted(of_both + wider, key=lambda each: each.p_value):
        if not any(_repeats(excess, earlier) for earlier in found):
            found.append(excess)
    return found


def _times(days: np.ndarray, unit: Unit) -> list[np.ndarray]:
    """Ways to part the reviews by time, as codes: by period, by month, and into the last quarter and the rest."""
    by_period, by_month = periods(days, unit).codes, periods(days, "month").codes
    count = by_period.max() + 1
    times = [by_period, *([by_month] if unit != "month" else [])]
    if count >= 6:
        times.append(np.where(by_period < 0, -1, by_period >= count - max(2, count // 4)))
    return [time for time in times if time.max() > 0]


def _scan(
    events: Sequence[Event], column: str | None, grouping: Grouping, time: np.ndarray, multiple: int
) -> Iterator[Excess]:
    """Test each event in each group, or in each group at each time. `multiple` scans share the level."""
    compared, width = time >= 0, int(time.max()) + 1
    keys = np.where(compared, grouping.codes * width + time, -1)
    keys, cells, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    testable, total = (keys >= 0) & (sizes >= _FEWEST), compared.sum()
    tests = multiple * int(testable.sum()) * len(events)
    for event in events:
        counts = np.bincount(cells[event.reviews[compared[event.reviews]]], minlength=len(keys))
        hits, ratio = counts.sum(), _VERDICT_RATIO if event.topic is None else _TOPIC_RATIO
        larger = counts * (total - sizes) >= ratio * (hits - counts) * sizes
        tested = np.flatnonzero(testable & larger & (counts >= _FEWEST))
        # A tail is slow to sum, and never less than its first term.
        tested = tested[hypergeom.logpmf(counts[tested], total, hits, sizes[tested]) < np.log(ALPHA / max(tests, 1))]
        p_values = hypergeom.sf(counts[tested] - 1, total, hits, sizes[tested]) * tests if len(tested) else []
        for key, p_value in zip(keys[tested], p_values, strict=True):
            if p_value < ALPHA:
                group, moment = divmod(key, width)
                name = None if column is None else grouping.names[group]
                yield Excess(event, column, name, grouping.codes, group, time, moment, width > 1, float(p_value))


def _surest(excesses: list[Excess]) -> list[Excess]:
    return sorted(excesses, key=lambda each: each.p_value)[:_MOST]


def _first_of_each(excesses: list[Excess]) -> list[Excess]:
    best: dict[tuple[int, str | None, str | None], Excess] = {}
    for excess in excesses:
        best.setdefault((id(excess.event), excess.column, excess.group), excess)
    return list(best.values())


def _is_news(excess: Excess) -> bool:
    """Whether a group at a time stands out from that group at other times, and from other groups at that time."""
    for wide in (excess.in_group & excess.compared, excess.in_time):
        rest = wide & ~excess.inside
        # If the rest is high too, some part of it will be the highest by chance, and the bar must allow for that.
        bar = _STRICT_SECOND_LOOK if excess.event.p_value(rest, excess.compared & ~wide) < ALPHA else ALPHA
        if excess.event.p_value(excess.inside, rest) >= bar:
            return False
    return True


def _is_explained(wide: Excess, narrow: list[Excess]) -> bool:
    others = wide.compared & ~wide.inside
    overlapping = (each for each in narrow if each.event is wide.event and (each.inside & wide.inside).any())
    return any(wide.event.p_value(wide.inside & ~each.inside, others) > _SECOND_LOOK for each in overlapping)


def _repeats(excess: Excess, earlier: Excess) -> bool:
    """Two words of one sentence, such as "lift" and "stairs", are one finding."""
    same_place = (excess.column, excess.group, excess.event.side) == (earlier.column, earlier.group, earlier.event.side)
    if not same_place or excess.event.topic is None or earlier.event.topic is None:
        return False
    return bool(np.isin(excess.reviews, earlier.reviews).mean() > 0.8)
