"""A report as one HTML page, with no script and nothing to fetch."""

import datetime
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import jinja2
from markupsafe import Markup

from hf_sentiment.reporting.phrasing import Phrasing, percent
from hf_sentiment.reporting.results import Results, Share, Slice, Timeline

# Two shades for each side, since a model of stars has two labels there.
_COLOURS = {-1: ("#c4432b", "#e08a72"), 0: ("#a9afb8", "#c9cdd3"), 1: ("#6db8aa", "#1d7f70")}
_PLAIN_COLOURS = ("#3f6fb5", "#e0a030", "#7d5ba6", "#58a6c9", "#b5651d", "#8a9a3b", "#c46a9b", "#7a828c")
_DAYS = {"day": 1, "week": 7, "month": 30.4}
_DATE_TICKS = 5


@dataclass(frozen=True)
class Point:
    """A period on the chart, in percent of its width and height."""

    period: Slice
    share: Share
    x: float
    y: float
    low: float
    high: float
    volume: float


@dataclass(frozen=True)
class Chart:
    points: list[Point]
    step: float  # the width of a period
    grid: list[float]  # the shares that get a line, from 0 to the top
    ticks: list[Point]


def render(results: Results, phrasing: Phrasing) -> str:
    shares = results.overall.labels
    # Without a negative label, the one to watch is the rarest, such as spam.
    watched = None if results.polarity else min(shares, key=lambda name: shares[name].count or math.inf)

    def focus(part: Slice) -> Share:
        return part.negative or part.labels[str(watched)]

    def say(key: str, **values: Any) -> Markup:
        return Markup.escape(phrasing.pattern(key, values.get("n"))).format(**values)

    timeline, colours = results.timeline, _colours(list(shares), results.polarity)
    return _template().render(
        vars(results),
        words=phrasing,
        say=say,
        provenance=phrasing.provenance(results),
        colours=colours,
        focus_colour=colours[watched] if watched else _COLOURS[-1][0],
        focus=focus,
        top_of_axis=lambda parts: _top_of_axis(max(focus(part).high for part in parts)),
        focus_name=phrasing.label(watched or "negative"),
        chart=_chart(timeline, list(map(focus, timeline.periods))) if timeline and len(timeline.periods) > 1 else None,
        unmentioned=[topic.topic for topic in results.topics if not topic.mentions],
    )


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "templates"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"percent": percent, "number": "{:,}".format, "width": lambda share: f"{share:.2%}"}
    return environment.get_template("report.html.jinja")


def _colours(labels: Sequence[str], polarity: dict[str, int] | None) -> dict[str, str]:
    """In the order to draw them: from negative to positive."""
    if polarity is None:
        return {label: _PLAIN_COLOURS[at % len(_PLAIN_COLOURS)] for at, label in enumerate(labels)}
    colours: dict[str, str] = {}
    for sign, shades in _COLOURS.items():
        side = [label for label in labels if polarity[label] == sign]
        shades = shades[::-1] if sign > 0 and len(side) == 1 else shades
        colours |= {label: shades[at % 2] for at, label in enumerate(side)}
    return colours


def _top_of_axis(highest: float) -> float:
    return next((top for top in (0.04, 0.1, 0.2, 0.4, 0.6, 0.8) if highest <= top), 1.0)


def _chart(timeline: Timeline, shares: Sequence[Share]) -> Chart:
    days = [datetime.date.fromisoformat(period.name).toordinal() for period in timeline.periods]
    length = _DAYS[timeline.unit]
    span, most = days[-1] - days[0] + length, max(period.reviews for period in timeline.periods)
    top = _top_of_axis(max(share.high for share in shares))
    points = []
    for period, share, day in zip(timeline.periods, shares, days, strict=True):
        heights = (1 - value / top for value in (share.share, share.low, share.high))
        places = (day - days[0] + length / 2) / span, *heights, period.reviews / most
        points.append(Point(period, share, *(round(100 * place, 2) for place in places)))
    ticks = points[:1]
    for point in points:
        if point.x - ticks[-1].x >= 100 / _DATE_TICKS - 0.5:
            ticks.append(point)
    return Chart(points, 100 * length / span, [top * line / 4 for line in range(5)], ticks)
