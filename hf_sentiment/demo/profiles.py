"""What the page tells about a model before it is asked anything."""

from collections.abc import Mapping
from dataclasses import dataclass

from hf_sentiment.classifier import Classifier
from hf_sentiment.demo.captions import Caption, has_caption, listed, say, sentences
from hf_sentiment.saved.locating import BUILTIN_FOLDER
from hf_sentiment.saved.record import TrainingRecord

Classifiers = Mapping[str, Classifier]  # by the names that visitors see

_FEWEST_EPOCHS = 3  # two make a line that always runs from corner to corner

# Model-written, and from no corpus.
EXAMPLES = {
    "zh": [
        "房间很干净，前台也很热情，就是晚上有点吵。",
        "等了一个小时才上菜，味道也不是很好，再也不来了。",
        "劇情緊湊，演員的表現也很精彩，值得推薦！",
    ],
    "en": [
        "A spotless room and friendly staff, though the street was noisy.",
        "We waited an hour for a cold, overpriced meal. Never again.",
        "The plot is not bad, and the acting is wonderful.",
    ],
}


@dataclass(frozen=True)
class Curve:
    key: str  # of an `Epoch`
    points: list[tuple[float, float]]  # in percent of the chart, from its top left
    low: float
    high: float


def learned_from(classifier: Classifier) -> Caption:
    if classifier.folder == BUILTIN_FOLDER:
        return say("learned_builtin")
    if classifier.record is None:
        return say("learned_unknown")
    data, start = classifier.record["data"], classifier.record["settings"].get("from_model")
    rows, language = data["splits"]["train"]["rows"], f"language_{data['language']}"
    return sentences(
        say("learned_language", n=rows, language=say(language)) if has_caption(language) else say("learned", n=rows),
        say("learned_dataset", name=data["dataset_id"]) if data["dataset_id"] else None,
        say("learned_start", name=start) if start else None,
    )


def scripts_read(classifier: Classifier) -> Caption | None:
    names = [say(key) for script in classifier.scripts if has_caption(key := f"script_{script}")]
    return say("reads", scripts=listed(names)) if names else None


def examples(classifiers: Classifiers) -> dict[tuple[str, ...], list[str]]:
    """By the names of the models that they suit."""
    groups: dict[tuple[str, ...], list[str]] = {}
    for language, texts in EXAMPLES.items():
        for text in texts:
            if names := tuple(name for name, each in classifiers.items() if _suits(each, language, text)):
                groups.setdefault(names, []).append(text)
    return groups


def _suits(classifier: Classifier, language: str, text: str) -> bool:
    """A few English rows among Chinese ones teach a model the script, and not the language."""
    record = None if classifier.folder == BUILTIN_FOLDER else classifier.record
    return classifier.can_read(text) and (record is None or record["data"]["language"] == language)


def curves(record: TrainingRecord) -> list[Curve]:
    if len(history := record["history"]) < _FEWEST_EPOCHS:
        return []
    found = []
    for key in ("train_loss", "validation_loss", "validation_accuracy"):
        values: list[float] = [epoch[key] for epoch in history]
        low, high = min(values), max(values)
        depths = [(high - value) / (high - low) if high > low else 0 for value in values]
        points = [(round(100 * at / (len(values) - 1), 1), round(100 * depth, 1)) for at, depth in enumerate(depths)]
        found.append(Curve(key, points, low, high))
    return found
