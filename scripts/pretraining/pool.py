"""The labelled reviews that the built-in model learns from, weighed so that it learns sentiment and not the source."""

from pathlib import Path

import pandas

from pretraining.generator import generate

LABELS = ["negative", "neutral", "positive"]
HELD_OUT = {"en_dynasent": 600}  # rows of a source for validation; others give a fiftieth, up to 300


def read_pool(folder: Path) -> tuple[pandas.DataFrame, pandas.DataFrame]:
    """Training and validation rows, with `text`, `label` and `source`, whose name starts with its language."""
    train, validation = [], []
    for file in sorted(folder.glob("*.parquet")):
        rows = pandas.read_parquet(file, columns=["text", "label"]).drop_duplicates("text")
        rows = rows[rows.text.str.strip() != ""].sample(frac=1, random_state=0).assign(source=file.stem)
        count = HELD_OUT.get(file.stem, min(300, len(rows) // 50))
        validation.append(rows[:count])
        train.append(rows[count:])
    return pandas.concat(train, ignore_index=True), pandas.concat(validation, ignore_index=True)


def balanced(rows: pandas.DataFrame) -> pandas.DataFrame:
    """In each source, the rarer polarity is repeated up to twice, and other labels are cut to half as many again."""
    parts = []
    for _, source in rows.groupby("source"):
        by_label = {label: source[source.label == label] for label in LABELS}
        rarer, commoner = sorted(("negative", "positive"), key=lambda label: len(by_label[label]))
        count = min(2 * len(by_label[rarer]), len(by_label[commoner]))
        by_label[rarer] = pandas.concat([by_label[rarer]] * 2)[:count]
        parts += [own[: count * 3 // 2] for own in by_label.values()]
    return pandas.concat(parts, ignore_index=True)


def written(count: int, seed: int = 0) -> pandas.DataFrame:
    """Model-written sentences: `count` in each language."""
    return pandas.DataFrame(
        {"text": example.text, "label": example.label, "source": f"{language}_written"}
        for language in ("en", "zh")
        for example in generate(language, count, seed)
    )
