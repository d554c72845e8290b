"""What a training run reports, from its record."""

from hf_sentiment.evaluation.report import Report
from hf_sentiment.saved.record import TrainingRecord


def headline_split(record: TrainingRecord) -> str:
    """test if that was scored, or else validation, or corrected for a run on corrections."""
    return "test" if "test" in record["reports"] else next(iter(record["reports"]))


def headline_report(record: TrainingRecord, kind: str = "reports") -> Report | None:
    """Of the model, or of its `baseline`, its `network` alone or its `starting_point`, if the run has that."""
    figures = record.get(kind, {}).get(headline_split(record))  # type: ignore[attr-defined]
    return Report(**figures) if figures else None


def summarise(record: TrainingRecord) -> str:
    report, start = Report(**record["reports"][headline_split(record)]), headline_report(record, "starting_point")
    if record.get("plan") == "corrections" and start:
        return (
            f"The model now gets {round(report.accuracy * report.rows):,} of the {report.rows:,} corrections right, "
            f"and got {round(start.accuracy * start.rows):,} before. `evaluate` shows how it does on other reviews."
        )
    beside = {"Before training": start, "A linear n-gram baseline": headline_report(record, "baseline")}
    lines = [f"{name}: {x.measure} {x.accuracy:.1%}, macro-F1 {x.macro_f1:.1%}." for name, x in beside.items() if x]
    if record.get("plan") == "folds":
        after, before = record["reports"]["validation"], record["starting_point"]["validation"]
        lines.append(
            f"Cross-validated on the {after['rows']:,} training reviews: {after['accuracy']:.1%}, "
            f"and {before['accuracy']:.1%} before training."
        )
    return f"{report}\n\n" + "\n".join(lines)
