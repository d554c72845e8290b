"""The model card, made from the record of a training run."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from huggingface_hub import ModelCard
from jinja2 import Environment, PackageLoader, StrictUndefined

from hf_sentiment._utils.terminal import one_line
from hf_sentiment.data.language import LANGUAGE_NAMES
from hf_sentiment.errors import loading
from hf_sentiment.evaluation.report import Report
from hf_sentiment.evaluation.summary import headline_report, headline_split
from hf_sentiment.hub.front_matter import inherited_metadata, run_metadata
from hf_sentiment.saved.layout import CARD, CONFUSION_PLOT, CURVES_PLOT
from hf_sentiment.saved.locating import BUILTIN, BUILTIN_FOLDER
from hf_sentiment.saved.record import DataFacts, TrainingRecord
from hf_sentiment.saved.saved_model import read_config, read_record
from hf_sentiment.saved.task import Task

LOWEST_TRANSFORMERS = "4.57"

_MOST_LISTED_LABELS = 30
_BUILTIN_TERMS = (
    "The terms of the data that the built-in model learnt from apply to these weights too. "
    "Its card, `hf_sentiment/builtin/README.md` in the package, names them."
)
_PAPERS = {
    "A": "深度学习在电影评论分类中的应用研究, an article on classifying film reviews",
    "B": "徐逸舟, 林晓, 陆黎明: 基于分层式CNN的长文本情感分类模型",
    "C": "Classification of Commodity Reviews Based on Attention-CLSTM Model, doi:10.11907/rjdk.191506",
    "D": "李井辉, 孙丽娜, 李晶: a comparison of an LSTM with a CNN on IMDB reviews",
    "E": "陶贻勇, 别春洋: 基于注意力机制的ALBERT-BiLSTM-CNN评论情感分类",
}
_EXAMPLES = {"zh": "质量很好，下次还会再来。", "en": "Well worth the money."}

# Settings that have a value in every run, and a meaning only for some of the things that a model can read.
_MEANINGFUL_FOR = {
    "word2vec": ("words", "sentences"),
    "max_words": ("words", "sentences"),
    "segmentation": ("words", "sentences"),
    "boundaries": ("sentences",),
    "encoder_learning_rate": ("transformer",),
}
_MARKUP = re.compile(r"[\\`*_\[\]<>|&$~@]|:(?=[^\s\d])|(?<=www)\.")
_MODEL_ID_LINE = re.compile(r'^model_id = ".*"$', re.MULTILINE)


def write_card(folder: Path, record: TrainingRecord, license: str | None = None) -> None:
    """Write README.md and its plots."""
    from hf_sentiment.models import ARCHITECTURES  # which imports torch

    draw_plots(folder, record)
    settings, data, report = record["settings"], record["data"], Report(**record["reports"][headline_split(record)])
    design = ARCHITECTURES[settings["model"]]
    _render(
        folder,
        "card.md.jinja",
        {"plan": "holdout", **record},
        metadata=run_metadata(record, report, license or settings.get("license")).to_yaml(),
        report=report,
        linear=headline_report(record, "baseline"),
        alone=headline_report(record, "network"),
        before=headline_report(record, "starting_point"),
        listed=_listed_labels(data),
        design=design,
        papers=[_PAPERS[letter] for letter in design.papers],
        language=_language(data),
        example=_EXAMPLES.get(data["language"]),
        chosen=_chosen(record, design.reads),
        parent_is_builtin=settings["from_model"] == BUILTIN,
        from_builtin=_started_from_builtin(record),
        plots={Path(name).stem: name for name in (CONFUSION_PLOT, CURVES_PLOT) if (folder / name).exists()},
    )


def write_card_without_figures(folder: Path, earlier: Path | None) -> None:
    """For weights that nobody has scored. They keep the origin and the licence of the model in `earlier`."""
    card, from_builtin = None, bool(earlier and has_builtin_terms(earlier))
    if earlier and (earlier / CARD).exists():
        with loading(str(earlier / CARD), "Mend it, and save it as UTF-8."):
            card = ModelCard((earlier / CARD).read_text(encoding="utf-8-sig"), ignore_metadata_errors=True)
    config, metadata = read_config(folder), inherited_metadata(card).to_yaml()
    labels = Task.from_config({"id2label": {0: "LABEL_0", 1: "LABEL_1"}} | config).labels
    _render(folder, "unscored.md.jinja", config, metadata=metadata, labels=labels, from_builtin=from_builtin)


def has_builtin_terms(folder: Path) -> bool:
    """Whether the model is the built-in one, or descends from it. Weights that nobody has scored have only a card."""
    if record := read_record(folder):
        return _started_from_builtin(record) or record == read_record(BUILTIN_FOLDER)
    return (folder / CARD).exists() and _BUILTIN_TERMS.encode() in (folder / CARD).read_bytes()


def _started_from_builtin(record: TrainingRecord) -> bool:
    return record.get("from_builtin") or record["settings"]["from_model"] == BUILTIN


def draw_plots(folder: Path, record: TrainingRecord) -> None:
    """Those that the folder lacks, and that the record has the figures for."""
    report = Report(**record["reports"][headline_split(record)])
    if report.confusion and not (folder / CONFUSION_PLOT).exists():
        from hf_sentiment.evaluation.plots import plot_confusions  # matplotlib is slow to import

        plot_confusions({f"{report.split.capitalize()} reviews": report}, folder / CONFUSION_PLOT)
    # A run on corrections holds nothing out, so it has no validation curves.
    if record["history"] and record.get("plan") != "corrections" and not (folder / CURVES_PLOT).exists():
        from hf_sentiment.evaluation.plots import plot_curves

        history: Any = record["history"]
        plot_curves({record["settings"]["model"]: history}, folder / CURVES_PLOT, report.measure)


def card_for_repo(card_text: str, repo_id: str, license: str | None) -> ModelCard:
    """The card, with whatever its owner has edited, and with the repo's id in the usage snippet."""
    card = ModelCard(_MODEL_ID_LINE.sub(f'model_id = "{repo_id}"', card_text))
    card.data["model_name"] = repo_id.split("/")[-1]
    card.data["license"] = license or card.data["license"]
    return card


def _render(folder: Path, template: str, facts: Mapping[str, Any], **values: Any) -> None:
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"text": _as_text, "percent": "{:.1%}".format, "count": "{:,.0f}".format}
    templates.globals |= {"lowest_transformers": LOWEST_TRANSFORMERS, "builtin_terms": _BUILTIN_TERMS}
    (folder / CARD).write_text(templates.get_template(template).render(facts, **values), encoding="utf-8", newline="\n")


def _language(data: DataFacts) -> str | None:
    """Its name, or failing that its script's."""
    script = next(iter(data.get("scripts", [])), "None")
    return LANGUAGE_NAMES.get(data["language"]) or (None if script in ("None", "Other") else f"{script}-script")


def _listed_labels(data: DataFacts) -> dict[str, int]:
    """The commonest labels, with their ids."""
    counts = data["splits"]["train"]["labels"]
    commonest = sorted(counts, key=counts.__getitem__, reverse=True)[:_MOST_LISTED_LABELS]
    return {label: index for index, label in enumerate(data["labels"]) if label in commonest}


def _chosen(record: TrainingRecord, reads: str) -> dict[str, str]:
    """The settings that are on, and that had a part in this run."""
    settings, plan = record["settings"], record.get("plan", "holdout")
    unused = {name for name, readers in _MEANINGFUL_FOR.items() if reads not in readers} | {"license"}
    if settings["vectors"] or settings["from_model"]:
        unused.add("word2vec")
    if plan != "holdout":
        unused.add("patience")
    if plan == "corrections" or "validation" in record["data"].get("given_splits", []):
        unused.add("split_ratios")
    return {
        name: ":".join(f"{part:g}" for part in value) if isinstance(value, list | tuple) else str(value)
        for name, value in settings.items()
        if (value or name == "seed") and name not in unused
    }


def _as_text(value: object) -> str:
    """Character references are text in every dialect of Markdown, where a backslash can open a formula."""
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", one_line(str(value)))
