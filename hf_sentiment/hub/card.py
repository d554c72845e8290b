"""The model card, made from the record of a training run."""

import re
from pathlib import Path
from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData
from jinja2 import Environment, PackageLoader, StrictUndefined

from hf_sentiment._utils.terminal import one_line
from hf_sentiment.evaluation.report import Report
from hf_sentiment.evaluation.summary import headline_report
from hf_sentiment.models.architectures import ARCHITECTURES
from hf_sentiment.saved.layout import CARD, CONFUSION_PLOT, CURVES_PLOT

LOWEST_TRANSFORMERS = "5.27"

_PAPERS = {
    "A": "深度学习在电影评论分类中的应用研究, an article on classifying film reviews",
    "B": "徐逸舟, 林晓, 陆黎明: 基于分层式CNN的长文本情感分类模型",
    "C": "Classification of Commodity Reviews Based on Attention-CLSTM Model, doi:10.11907/rjdk.191506",
    "D": "李井辉, 孙丽娜, 李晶: a comparison of an LSTM with a CNN on IMDB reviews",
    "E": "陶贻勇, 别春洋: 基于注意力机制的ALBERT-BiLSTM-CNN评论情感分类",
}
_LANGUAGES = {"zh": ("Chinese", "质量很好，下次还会再来。"), "en": ("English", "Well worth the money.")}

# Settings that have a value in every run, and a meaning only for some of the things that a model can read.
_MEANINGFUL_FOR = {
    "word2vec": ("words", "sentences"),
    "segmentation": ("words", "sentences"),
    "boundaries": ("sentences",),
    "encoder_learning_rate": ("transformer",),
}
_MARKUP = re.compile(r"[\\`*_\[\]<>|&$~@]|:(?=[^\s\d])|(?<=www)\.")
_MODEL_ID_LINE = re.compile(r'^model_id = ".*"$', re.MULTILINE)


def write_card(folder: Path, record: Any, license: str | None = None) -> None:
    """Write README.md and its two plots."""
    from hf_sentiment.evaluation.plots import plot_confusions, plot_curves  # pushing needs no matplotlib

    settings, (report, baseline) = record["settings"], headline_reports(record)
    design = ARCHITECTURES[settings["model"]]
    plot_confusions({f"{report.split.capitalize()} split": report}, folder / CONFUSION_PLOT)
    plot_curves({settings["model"]: record["history"]}, folder / CURVES_PLOT, report.measure)

    templates = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    templates.filters |= {"text": _as_text, "percent": "{:.1%}".format, "count": "{:,.0f}".format}
    language, example = _LANGUAGES[record["data"]["language"]]
    card = templates.get_template("card.md.jinja").render(
        record,
        metadata=_metadata(record, report, license or settings.get("license")).to_yaml(),
        report=report,
        linear=baseline,
        design=design,
        papers=[_PAPERS[letter] for letter in design.papers],
        language=language,
        example=example,
        chosen=_chosen(settings, design.reads),
        lowest_transformers=LOWEST_TRANSFORMERS,
        confusion_plot=CONFUSION_PLOT,
        curves_plot=CURVES_PLOT,
    )
    (folder / CARD).write_text(card, encoding="utf-8", newline="\n")


def headline_reports(record: Any) -> tuple[Any, Any]:
    return headline_report(record), headline_report(record, "baseline") or headline_report(record, "starting_point")


def card_for_repo(card_text: str, repo_id: str, license: str | None) -> ModelCard:
    """The card, with whatever its owner has edited, and with the repo's id in the usage snippet."""
    card = ModelCard(_MODEL_ID_LINE.sub(f'model_id = "{repo_id}"', card_text))
    card.data["model_name"] = repo_id.split("/")[-1]
    card.data["license"] = license or card.data["license"]
    return card


def _metadata(record: dict[str, Any], report: Report, license: str | None) -> ModelCardData:
    settings, dataset_id = record["settings"], record["data"]["dataset_id"]
    base = settings["from_model"] or settings["encoder"] or ""
    if report.measure == "accuracy":
        metrics = [("accuracy", "Accuracy", report.accuracy), ("f1", "Macro-F1", report.macro_f1)]
    else:
        metrics = [("agreement", report.measure.capitalize(), report.accuracy)]
    return ModelCardData(
        language=record["data"]["language"],
        license=license,
        library_name="transformers",
        pipeline_tag="text-classification",
        tags=["sentiment-analysis", "hf-sentiment", settings["model"]],
        base_model=base if "/" in base else None,  # a bare name is a local folder's
        datasets=[dataset_id] if dataset_id else None,
        model_name=settings["model"],
        eval_results=[
            EvalResult(
                task_type="text-classification",
                dataset_type=dataset_id or "custom",
                dataset_name=dataset_id or "The author's own reviews",
                dataset_split=report.split,
                metric_type=kind,
                metric_name=name,
                metric_value=round(float(value), 4),  # a NumPy float would corrupt the YAML
            )
            for kind, name, value in metrics
        ],
    )


def _chosen(settings: dict[str, Any], reads: str) -> dict[str, str]:
    """The settings that are on, and that mean something to this architecture."""
    return {
        name: ":".join(f"{part:g}" for part in value) if isinstance(value, list | tuple) else str(value)
        for name, value in settings.items()
        if (value or name == "seed") and name != "license" and reads in _MEANINGFUL_FOR.get(name, (reads,))
    }


def _as_text(value: object) -> str:
    """Character references are text in every dialect of Markdown, where a backslash can open a formula."""
    return _MARKUP.sub(lambda mark: f"&#{ord(mark[0])};", one_line(str(value)))
