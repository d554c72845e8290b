"""Labels: which spellings are one label, the user's renaming, and their order."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hf_sentiment.data.cells import cell_text
from hf_sentiment.data.refusals import ReadError
from hf_sentiment.data.wording import counted, listing
from hf_sentiment.errors import UserError

logger = logging.getLogger(__name__)

_NUMBER = re.compile(r"-?\d+(\.\d+)?")
_WHOLE_NUMBER = re.compile(r"\+?(-?\d+)(?:[.,]0{1,2}|\.0+)?")
_EXPONENT = re.compile(r"-?\d(\.\d+)?[eE][+-]\d\d?")  # as numpy saves numbers
_MISSING = re.compile(r"|nan|n/?a|<na>|null|#(n/a|div/0!|value!|ref!|name\?|num!)")  # but `none` can be a class
_RATING = re.compile(
    r"(\d+(?:[.,]\d+)?) ?(?:(?:out of|of|/) ?(5|10|100)(?:\.0)?(?: stars| bubbles)?|stars?|[颗顆]?星|分)"
)
# As scraped from Douban, Dianping or Tripadvisor: `allstar45 rating`.
_STAR_CLASS = re.compile(r"(?:[\w-]+ )*[\w-]*?(?:allstar|-star|-str|bubble_)([0-5])([05])(?: [a-z-]+)*")
_STARS = re.compile(r"[★⭐]+☆*")

# Only for telling labels from other content. What a label means is never guessed.
_USUAL_WORDS = re.compile(
    r"(very |somewhat |extremely |not )?(pos|neg|positive|negative|good|bad|poor|(dis|un)?satisfied|recommended)"
    r"|neu|neutral|mixed|average|excellent|terrible|true|false|yes|no|spam|ham"
    r"|正面|[负負]面|正向|[负負]向|中性|中立|[积積][极極]|消[极極]|[好中差][评評]?|[正负負]|[褒贬貶][义義]"
    r"|(很|非常|比?[较較])?(不?[满滿]意|不?推[荐薦]|差)|一般般?|力[荐薦]|[还還]行"
)
_USUAL_NUMBERS = re.compile(r"-[12]|\d(\.5)?|10")


def clean_label(spelling: str) -> str:
    """A label without the accidents of typing and storage: `1.0` is `1`."""
    label = " ".join(unicodedata.normalize("NFKC", spelling).replace("\u200b", "").replace("−", "-").split())
    if stars := len(label) < 60 and _STAR_CLASS.fullmatch(label):
        label = ".".join(stars.groups())
    if _EXPONENT.fullmatch(label):
        label = str(float(label))
    whole = _WHOLE_NUMBER.fullmatch(label)
    return whole[1] if whole else label


def label_key(spelling: str) -> str:
    """Equal for spellings of one label: `Good` and `good.`, or `4`, `4 stars` and `★★★★☆`."""
    key = clean_label(spelling).casefold().replace("\ufe0f", "")
    if rating := _RATING.fullmatch(key):
        return clean_label(rating[1].replace(",", ".")) + ("" if rating[2] in (None, "5") else f"/{rating[2]}")
    if _STARS.fullmatch(key):
        return str(len(key.rstrip("☆")))
    return key.rstrip(".。") or key


def is_missing(label: str) -> bool:
    """Whether a cell is blank, or holds what pandas, a database or Excel writes for no value."""
    return bool(_MISSING.fullmatch(label.strip().lower()))


def is_label_word(value: str) -> bool:
    """Whether a value is a sentiment word, or a rating that says it is one, as `4 stars` does."""
    are_stars = _STARS.fullmatch(value.replace("\ufe0f", "")) or ("star" in value and _RATING.fullmatch(value))
    return bool(are_stars or _USUAL_WORDS.fullmatch(label_key(value)) or _STAR_CLASS.fullmatch(value))


def is_usual_label(value: str) -> bool:
    """Whether a value is a sentiment word or a small number."""
    return len(value) < 40 and (is_label_word(value) or bool(_USUAL_NUMBERS.fullmatch(label_key(value))))


def natural_order(labels: Iterable[str]) -> list[str]:
    """Numbers by value, then names alphabetically, with `LABEL_2` before `LABEL_10`."""

    def rank(label: str) -> tuple[float, str]:
        key = label_key(label)
        value = float(key) if _NUMBER.fullmatch(key) else float("inf")
        return value, re.sub(r"\d+", lambda digits: digits[0].zfill(20), key)

    return sorted(labels, key=rank)


def parse_renaming(labels: str | Mapping[Any, Any] | None) -> dict[str, str]:
    """`--labels` as a new name for each label's key. An empty name drops the label."""
    pairs: Iterable[Sequence[Any]]
    if isinstance(labels, str):
        pairs = [item.split("=") for item in unicodedata.normalize("NFKC", labels).split(",") if item.strip()]
    else:
        pairs = (labels or {}).items()
    renaming: dict[str, str] = {}
    for pair in pairs:
        if len(pair) != 2 or not label_key(cell_text(pair[0])):
            raise UserError(
                f"--labels cannot use {listing(['='.join(map(str, pair))])}. "
                "Write old=new pairs with commas between, as in --labels 1=negative,3=,5=positive."
            )
        old, new = label_key(cell_text(pair[0])), clean_label(cell_text(pair[1]))
        if renaming.setdefault(old, new) != new:
            raise UserError(f"--labels gives {listing([old])} two names, {listing([renaming[old], new])}. Keep one.")
    return renaming


def name_labels(spellings: Iterable[str], renaming: Mapping[str, str]) -> dict[str, str]:
    """The label that each spelling stands for, or an empty one where `renaming` drops it."""
    keys = {spelling: label_key(spelling) for spelling in spellings}
    if unused := natural_order(renaming.keys() - keys.values()):
        found = natural_order(set(map(clean_label, keys)))
        problem = f"--labels names {listing(unused)}, but the data's labels are {listing(found)}."
        if len(unused) == len(renaming):
            raise UserError(f"{problem} Put those to the left of each '='.")
        logger.warning(problem)
    names = {spelling: renaming.get(key, clean_label(spelling)) for spelling, key in keys.items()}
    # The user's spelling wins, then the plainest, so that a label's name does not depend on the order of the rows.
    preferred: dict[str, str] = {}
    for name in [*renaming.values(), *sorted(names.values(), key=lambda name: (len(name), name.swapcase()))]:
        preferred.setdefault(label_key(name), name)
    return {spelling: preferred[label_key(name)] for spelling, name in names.items()}


def check_labels(source: str, counts: Mapping[str, int], renaming: Mapping[str, str], are_ratings: bool) -> None:
    """Refuse labels that hardly recur, and query what sites write for "not rated" among stars."""
    rows = sum(counts.values())
    keys: Counter[str] = Counter()
    for spelling, count in counts.items():
        keys[label_key(spelling)] += count
    if len({renaming.get(key, key) for key in keys}) > max(0.8 * rows, 15):
        raise ReadError(
            f"The labels of {source} are nearly all different: {len(keys):,} in {rows:,} rows, such as "
            f"{listing(list(counts)[:3])}. They look like ids or text. Name the column of classes with --label-column.",
            "odd_labels",
            "label_column",
        )
    # Six classes are numbered 0 to 5 too, but then 0 is no rarity and the column is no rating.
    suspect = ["-1", "0"] if are_ratings or "-1" in keys or keys["0"] < 0.02 * rows else []
    odd = [key for key in suspect if key in keys and key not in renaming]
    if odd and "5" in keys and all(re.fullmatch(r"-1|[0-4](\.5)?|5", key) for key in keys):
        drop, keep = (",".join(f"{key}={key * kept}" for key in odd) for kept in (False, True))
        raise ReadError(
            f"Among ratings of 1 to 5, {source} has {listing(odd)} in {counted(sum(keys[key] for key in odd), 'row')}, "
            f"which often means 'not rated'. Drop those rows with --labels={drop} or keep them with --labels={keep}",
            "odd_labels",
            "labels",
            [drop, keep],
        )


def match_labels(found: Sequence[str], known: Sequence[str]) -> list[int]:
    """The index in a model's `known` labels of each label `found` in the data, by name and never by position."""
    exact = {label: index for index, label in enumerate(known)}
    loose = {label_key(label): index for label, index in exact.items()}
    if unknown := [label for label in dict.fromkeys(found) if label_key(label) not in loose]:
        example = ",".join(f"{label}=NAME" for label in unknown[:3])
        raise UserError(
            f"The data has labels that the model does not know: {listing(unknown)}. The model's labels are "
            f"{listing(known)}. Say which is which with --labels {example}, or leave NAME empty to drop a label."
        )
    return [exact[label] if label in exact else loose[label_key(label)] for label in found]
