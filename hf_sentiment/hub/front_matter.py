"""The metadata at the top of a model card, which the Hub indexes."""

from typing import Any

from huggingface_hub import EvalResult, ModelCard, ModelCardData

from hf_sentiment.data.language import LANGUAGE_NAMES
from hf_sentiment.evaluation.report import Report
from hf_sentiment.saved.record import TrainingRecord

_KIND: dict[str, Any] = {"library_name": "transformers", "pipeline_tag": "text-classification"}
_ORIGIN = ("language", "license", "license_name", "license_link", "tags", "base_model", "datasets")


def inherited_metadata(earlier: ModelCard | None) -> ModelCardData:
    """What stays true of a model whose weights were changed."""
    return ModelCardData(**{key: earlier.data.get(key) for key in _ORIGIN} if earlier else {}, **_KIND)


def run_metadata(record: TrainingRecord, report: Report, license: str | None) -> ModelCardData:
    settings, data = record["settings"], record["data"]
    base = settings["from_model"] or settings["encoder"] or ""
    return ModelCardData(
        language=data["language"] if data["language"] in LANGUAGE_NAMES else None,
        license=license,
        tags=["sentiment-analysis", "hf-sentiment", settings["model"]],
        base_model=base if "/" in base else None,  # a bare name is a local folder's, or the built-in model's
        datasets=[data["dataset_id"]] if data["dataset_id"] else None,
        model_name=settings["model"],
        # Corrections are scored on the very rows that were learnt.
        eval_results=None if record.get("plan") == "corrections" else _results(record, report),
        **_KIND,
    )


def _results(record: TrainingRecord, report: Report) -> list[EvalResult]:
    data = record["data"]
    name, split = data["dataset_id"] or "The author's own reviews", report.split
    is_cross_validated = record.get("plan") == "folds" and split == "validation"
    is_datasets_own = split in data.get("given_splits", []) and not is_cross_validated
    # The Hub takes a split's name to mean the dataset's own split of that name.
    is_misleading = is_cross_validated or (data["dataset_id"] and not is_datasets_own)
    if is_misleading:
        name += " (cross-validated)" if is_cross_validated else " (held-out rows)"
    metrics = [("agreement", report.measure.capitalize(), report.accuracy)]
    if report.measure == "accuracy":
        metrics = [("accuracy", "Accuracy", report.accuracy), ("f1", "Macro-F1", report.macro_f1)]
    return [
        EvalResult(
            task_type="text-classification",
            dataset_type=data["dataset_id"] or "custom",
            dataset_name=name,
            dataset_config=data.get("dataset_config"),
            dataset_split=None if is_misleading else split,
            metric_type=kind,
            metric_name=metric,
            metric_value=round(float(value), 4),  # a NumPy float would corrupt the YAML
        )
        for kind, metric, value in metrics
    ]
