"""What a report holds. `dataclasses.asdict` of these is the JSON."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Row: TypeAlias = int | str  # the line or row of the file, or "name.csv:12" where there are several files
Side: TypeAlias = Literal["negative", "positive"]
Unit: TypeAlias = Literal["day", "week", "month"]


@dataclass(frozen=True)
class Share:
    """A count as a share of some reviews, with its 95% Wilson interval."""

    count: int
    share: float
    low: float
    high: float


@dataclass(frozen=True)
class Slice:
    """All reviews, a group's or a period's. `negative` joins the negative labels, if the model has any."""

    name: str
    reviews: int
    labels: dict[str, Share]
    negative: Share | None


@dataclass(frozen=True)
class Timeline:
    column: str
    unit: Unit
    first: str
    last: str
    undated: int
    periods: list[Slice]  # those that have reviews, each named by its first day


@dataclass(frozen=True)
class Quote:
    """A clause, and a little of its sentence on either side."""

    row: Row
    before: str
    clause: str
    after: str


@dataclass(frozen=True)
class Topic:
    """A thing that reviews mention. Each count is of reviews, and one review can be on both sides."""

    topic: str
    words: list[str]
    mentions: int
    negative: int
    positive: int


@dataclass(frozen=True)
class LeadingTopic(Topic):
    """A complaint or a praise: `reviews`, `said` and `quotes` are of that side alone."""

    reviews: int
    said: list[str]
    quotes: list[Quote]


@dataclass(frozen=True)
class Finding:
    """Some reviews are on one `side`, as a whole or about a `topic`, more often than the rest, beyond chance.

    They are those of a `group`, those from `start` to `end`, or those of a group in that time.
    """

    side: Side
    topic: str | None
    column: str | None
    group: str | None
    start: str | None
    end: str | None
    recent: bool  # whether that time reaches the end of the data
    count: int
    reviews: int
    other_count: int
    other_reviews: int
    p_value: float  # corrected for the number of comparisons
    quote: Quote | None


@dataclass(frozen=True)
class Verdict:
    row: Row
    text: str
    label: str
    score: float


@dataclass(frozen=True)
class Mismatch(Verdict):
    rating: float


@dataclass(frozen=True)
class Ratings:
    column: str
    best: int  # the top of the scale
    rated: int
    mismatched: int
    mismatches: list[Mismatch]  # the surest first


@dataclass(frozen=True)
class Origin:
    """Names alone, since a report is sent on and a path tells of its owner."""

    file: str
    column: str
    model: str


@dataclass(frozen=True)
class Caveat:
    """Why a column that looked useful was left aside."""

    reason: Literal["ambiguous dates"]
    column: str
    example: str


@dataclass(frozen=True)
class Results:
    origin: Origin
    language: str  # of the reviews
    left_out: dict[str, int]  # rows, by reason
    caveats: list[Caveat]
    polarity: dict[str, int] | None  # -1, 0 or 1 for each label; None if the model is not about sentiment
    overall: Slice
    complaints: list[LeadingTopic]
    praise: list[LeadingTopic]
    topics: list[Topic]
    groups: dict[str, list[Slice]]  # by column
    timeline: Timeline | None
    findings: list[Finding]
    ratings: Ratings | None
    uncertain: list[Verdict]
