"""From reviews and a way to score them to everything that a report says."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import pyarrow as pa

from hf_sentiment.reporting.dates import choose_unit, periods
from hf_sentiment.reporting.findings import Event, Excess, find_excesses
from hf_sentiment.reporting.opinions import SIGNS, Opinions, judge_mentions, read_clauses
from hf_sentiment.reporting.polarity import Scorer, label_signs
from hf_sentiment.reporting.ratings import find_mismatches, on_scale
from hf_sentiment.reporting.results import (
    Caveat,
    Finding,
    Mismatch,
    Origin,
    Ratings,
    Results,
    Row,
    Timeline,
    Unit,
    Verdict,
)
from hf_sentiment.reporting.shares import Grouping, ranked, slices
from hf_sentiment.reporting.stages import Stages, score_in_steps

_UNCERTAIN, _MISMATCHES, _TOPICS = 200, 500, 200  # the most that are listed


@dataclass(frozen=True)
class Reviews:
    """The reviews that get a verdict, and what the file says beside each."""

    origin: Origin
    language: str
    texts: pa.ChunkedArray
    rows: pa.ChunkedArray
    groups: Mapping[str, Grouping] = field(default_factory=dict)
    dates: tuple[str, np.ndarray] | None = None
    ratings: tuple[str, np.ndarray, int] | None = None
    left_out: dict[str, int] = field(default_factory=dict)
    caveats: list[Caveat] = field(default_factory=list)

    def row_of(self, review: int) -> Row:
        row = self.rows[review].as_py()
        return int(row) if row.isdecimal() else row


def tabulate(
    reviews: Reviews,
    labels: Sequence[str],
    score: Scorer,
    topics: dict[str, list[str]] | None = None,
    unit: Unit | None = None,
    on_progress: Callable[[int, int], object] | None = None,
) -> Results:
    stages = Stages(on_progress, reviews=30, cutting=30, clauses=30, tables=10)
    signs = label_signs(labels, score, reviews.language)
    probabilities = score_in_steps(score, reviews.texts, stages["reviews"])
    verdicts = probabilities.argmax(1)
    tally = partial(slices, verdicts=verdicts, labels=labels, signs=signs)

    def verdict(review: int) -> Verdict:
        label, text = verdicts[review], reviews.texts[review].as_py()
        return Verdict(reviews.row_of(review), text, labels[label], round(float(probabilities[review, label]), 4))

    timeline = None
    if reviews.dates:
        column, days = reviews.dates
        unit, known = unit or choose_unit(days), days[~np.isnat(days)]
        span = str(known.min()), str(known.max())
        timeline = Timeline(column, unit, *span, len(days) - len(known), tally(periods(days, unit)))

    complaints, praise, listed, findings, ratings = [], [], [], [], None
    if signs is not None:
        clauses = read_clauses(reviews.texts, topics, stages["cutting"])
        score_clauses = partial(score_in_steps, score, on_progress=stages["clauses"])
        judged = judge_mentions(clauses, score_clauses, signs, probabilities @ signs)
        opinions = Opinions(reviews.texts, reviews.row_of, lambda texts: score(texts) @ signs, clauses, *judged)
        fewest = 1 if topics or len(verdicts) < 30 else 2
        complaints, praise = (opinions.leading(side, fewest) for side in SIGNS)
        listed = sorted(opinions.topics, key=lambda topic: -topic.mentions)[:_TOPICS]
        findings = _findings(reviews, opinions, signs[verdicts], unit or "month")
        if reviews.ratings:
            column, stars, top = reviews.ratings
            found = find_mismatches(stars, top, probabilities @ (signs < 0), probabilities @ (signs > 0)).tolist()
            mismatches = [Mismatch(**vars(verdict(at)), rating=float(stars[at])) for at in found[:_MISMATCHES]]
            ratings = Ratings(column, top, int(on_scale(stars, top).sum()), len(found), mismatches)

    least_sure = map(verdict, np.argsort(probabilities.max(1), kind="stable")[: 5 * _UNCERTAIN].tolist())
    results = Results(
        origin=reviews.origin,
        language=reviews.language,
        left_out=reviews.left_out,
        caveats=reviews.caveats,
        polarity=None if signs is None else dict(zip(labels, signs.tolist(), strict=True)),
        overall=tally(Grouping([""], np.zeros(len(verdicts), np.int64)))[0],
        complaints=complaints,
        praise=praise,
        topics=listed,
        groups={column: ranked(tally(grouping)) for column, grouping in reviews.groups.items()},
        timeline=timeline,
        findings=findings,
        ratings=ratings,
        uncertain=list({each.text: each for each in least_sure}.values())[:_UNCERTAIN],
    )
    stages["tables"](1)
    return results


def _findings(reviews: Reviews, opinions: Opinions, sides: np.ndarray, unit: Unit) -> list[Finding]:
    events = [Event(side, None, np.flatnonzero(sides == sign)) for side, sign in SIGNS.items()]
    for topic in range(len(opinions.topics)):
        events += [Event(side, topic, np.unique(opinions.reviews_of(opinions.mentions(topic, side)))) for side in SIGNS]
    days = reviews.dates[1] if reviews.dates else None
    return [_describe(each, opinions, days) for each in find_excesses(events, reviews.groups, days, unit, len(sides))]


def _describe(excess: Excess, opinions: Opinions, days: np.ndarray | None) -> Finding:
    event, inside = excess.event, excess.inside
    others = excess.compared & ~inside
    name = quote = start = end = None
    recent = False
    if event.topic is not None:
        mentions = opinions.mentions(event.topic, event.side)
        name = opinions.topics[event.topic].topic
        quote = opinions.quotes(mentions[inside[opinions.reviews_of(mentions)]])[0]
    if days is not None and excess.is_timed:
        start, end = str(days[excess.in_time].min()), str(days[excess.in_time].max())
        recent = end == str(days[excess.compared].max())
    return Finding(
        side=event.side,
        topic=name,
        column=excess.column,
        group=excess.group,
        start=start,
        end=end,
        recent=recent,
        count=len(excess.reviews),
        reviews=int(inside.sum()),
        other_count=int(others[event.reviews].sum()),
        other_reviews=int(others.sum()),
        p_value=excess.p_value,
        quote=quote,
    )
