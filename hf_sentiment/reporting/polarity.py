"""Which of a model's labels are negative and which positive: by their names, or else by asking the model."""

import re
from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from hf_sentiment.reporting.clauses import fold

Scorer: TypeAlias = Callable[[list[str]], np.ndarray]  # texts to probabilities: [texts, labels]

_NAMES = {
    -1: r"(very )?(neg|negative|bad)|差评?|负[面向]|消极|不满意?",
    0: r"neu|neutral|mixed|中评?|中[性立]|一般",
    1: r"(very )?(pos|positive|good)|好评?|正[面向]|积极|满意",
}
# Each pair is a complaint and a praise.
_PROBES = {
    "en": [
        ("Terrible. I am very disappointed.", "Excellent. I am very happy with it."),
        ("This is awful, the worst ever.", "This is wonderful, the best ever."),
        ("Very bad quality, a waste of money.", "Very good quality, well worth the money."),
        ("The room was dirty and the staff were rude.", "The room was clean and the staff were lovely."),
        ("Boring and poorly made. I hated it.", "Great fun and beautifully made. I loved it."),
        ("Horrible service, never again.", "Amazing service, highly recommended."),
    ],
    "zh": [
        ("太差了，非常失望。", "非常好，非常满意。"),
        ("很糟糕，再也不会来了。", "很不错，下次还会再来。"),
        ("质量很差，浪费钱，差评。", "质量很好，物超所值，好评。"),
        ("房间很脏，服务态度太差。", "房间很干净，服务非常好。"),
        ("又烂又无聊，让人失望。", "很精彩，很喜欢，让人满意。"),
        ("垃圾，千万不要买。", "太棒了，强烈推荐。"),
    ],
}
_RIGHT_ON_PROBES = 2 / 3  # of the complaints, and of the praises
_SHIFT = 0.05  # in a label's mean probability between the two, below which it is neutral


def label_signs(labels: Sequence[str], score: Scorer, language: str) -> np.ndarray | None:
    """-1, 0 or 1 for each label, or None for a model that does not tell complaints from praise."""
    named = [sign_by_name(label) for label in labels]
    if None not in named and {-1, 1} <= set(named):
        return np.array(named)

    complaints, praises = (score(list(side)) for side in zip(*_PROBES[language], strict=True))
    shift = praises.mean(0) - complaints.mean(0)
    signs = np.where(np.abs(shift) > _SHIFT, np.sign(shift), 0).astype(int)
    if (steps := _steps_of_scale(labels)) is not None:
        signs = steps if steps @ shift > 0 else -steps
    right = min(np.mean(complaints @ signs < 0), np.mean(praises @ signs > 0))
    return signs if right >= _RIGHT_ON_PROBES else None


def sign_by_name(label: str) -> int | None:
    name = fold(label).replace("_", " ").strip()
    return next((sign for sign, pattern in _NAMES.items() if re.fullmatch(pattern, name)), None)


def _steps_of_scale(labels: Sequence[str]) -> np.ndarray | None:
    """For four or more stars: -1 below the middle of the scale and 1 above. Three numbers may be in any order."""
    numbers = [re.fullmatch(r"(\d+(?:\.\d+)?) ?(?:stars?|星|分)?", fold(label)) for label in labels]
    if len(labels) < 4 or not all(numbers):
        return None
    values = np.array([float(number[1]) for number in numbers if number])
    place = (values - values.min()) / np.ptp(values)
    return (place > 0.6).astype(int) - (place < 0.4)
