"""The content of training.json."""

from typing import Any, NotRequired, TypedDict


class Epoch(TypedDict):
    epoch: int
    train_loss: float
    validation_loss: float
    validation_accuracy: float
    validation_macro_f1: float
    seconds: float


class Split(TypedDict):
    rows: int
    labels: dict[str, int]
    median_characters: float


class DataFacts(TypedDict):
    dataset_id: str | None
    language: str  # zh, en, ja or ko, and und for any other
    labels: list[str]
    splits: dict[str, Split]
    unlabelled_rows: int
    skipped: dict[str, int]
    dataset_config: NotRequired[str | None]
    given_splits: NotRequired[list[str]]  # the source's own; we cut the others
    scripts: NotRequired[list[str]]


class Calibration(TypedDict):
    temperature: float
    shortcut_weight: float | None
    class_bias: list[float] | None


Reports = dict[str, dict[str, Any]]  # by split, the fields of a `Report`


class TrainingRecord(TypedDict):
    """The keys that are not required came with format 2."""

    settings: dict[str, Any]
    sizes: dict[str, Any]
    parameters: int
    data: DataFacts
    history: list[Epoch]
    best_epoch: int
    calibration: Calibration
    reports: Reports
    baseline: Reports  # of a linear model over n-grams
    seconds: dict[str, float]
    device: str
    versions: dict[str, str]
    plan: NotRequired[str]  # holdout, folds or corrections
    from_builtin: NotRequired[bool]  # it, or a model that it came from, started from the built-in one
    network: NotRequired[Reports]  # without its n-gram shortcut
    starting_point: NotRequired[Reports]  # the model of --from, before training
