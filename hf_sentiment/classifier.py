"""A loaded model, and everything that can be done with one."""

import threading
from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from hf_sentiment._utils.fields import distribute
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.hub.push_options import PushOptions, takes_push_options
from hf_sentiment.inference.backend import Backend
from hf_sentiment.inference.explaining import Explanation, explain
from hf_sentiment.inference.opening import open_model
from hf_sentiment.inference.readability import Readability
from hf_sentiment.inference.scoring import OnProgress, checked_texts, score, score_all
from hf_sentiment.saved.locating import BUILTIN_FOLDER
from hf_sentiment.saved.record import TrainingRecord
from hf_sentiment.saved.saved_model import read_record, read_seen_texts
from hf_sentiment.saved.task import Prediction

if TYPE_CHECKING:
    from hf_sentiment.evaluation.report import Report
    from hf_sentiment.hub.push import Pushed
    from hf_sentiment.hub.snapshot import Snapshot
    from hf_sentiment.inference.labelling import Labelled

_switching_backend = threading.Lock()


def load(model: str | Path | None = None, revision: str | None = None, device: str | None = None) -> "Classifier":
    """Open the built-in model, a folder or a Hub id: one of our models, its ONNX export, or any text classifier.

    >>> hf_sentiment.load().predict("Not bad at all.").label
    'positive'
    """
    return Classifier(*open_model(BUILTIN_FOLDER if model is None else model, revision, device))


class Classifier:
    """Made by `train` and `load`. Several threads may use one at once, and it pickles with its weights.

    >>> classifier = hf_sentiment.load("my-model")
    >>> classifier.predict(["房间很干净", "Never again."])
    """

    def __init__(self, backend: Backend, folder: Path) -> None:
        self.backend, self.folder, self.labels = backend, folder, backend.labels

    def __repr__(self) -> str:
        return f"Classifier({str(self.folder)!r}, labels={self.labels})"

    def __reduce__(self) -> tuple[type, tuple[Backend, Path]]:
        return Classifier, (self.backend, self.folder)

    @property
    def model(self) -> Any:
        """The `PreTrainedModel`. From now on it gives the predictions, so that changes to it count."""
        with _switching_backend:
            self.backend = self.backend.in_torch()
        return self.backend.model

    @cached_property
    def tokenizer(self) -> Any:
        """The transformers tokenizer."""
        return self.backend.in_torch().pretrained_tokenizer

    @cached_property
    def record(self) -> TrainingRecord | None:
        """The settings, history and reports of the run that trained the model, if `train` did."""
        return read_record(self.folder)

    @cached_property
    def readability(self) -> Readability:
        return Readability(self.backend)

    @property
    def scripts(self) -> list[str]:
        """The scripts that the model learned, such as Han and Latin. Empty where that is not known."""
        return self.readability.scripts

    def probabilities(self, texts: Iterable[str], on_progress: OnProgress | None = None) -> np.ndarray:
        """[texts, labels], with the columns in the order of `labels`.

        >>> classifier.probabilities(frame["review"])[:, classifier.labels.index("negative")]
        """
        return score_all(self.backend, checked_texts([texts] if isinstance(texts, str) else texts), on_progress)

    @overload
    def predict(self, texts: str) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[str]) -> list[Prediction]: ...
    def predict(self, texts: str | Iterable[str]) -> Prediction | list[Prediction]:
        """A prediction for a string, and a list of them for a list. Any string gets one: see `can_read`.

        >>> label, score, scores = classifier.predict("房间很干净")
        """
        predictions: list[Prediction] = []
        for probabilities in score(self.backend, checked_texts([texts] if isinstance(texts, str) else texts)):
            predictions += self.backend.task.predictions(probabilities)
        return predictions[0] if isinstance(texts, str) else predictions

    @overload
    def can_read(self, texts: str) -> bool: ...  # type: ignore[overload-overlap]
    @overload
    def can_read(self, texts: Iterable[str]) -> np.ndarray: ...
    def can_read(self, texts: str | Iterable[str]) -> bool | np.ndarray:
        """Whether a text is in a script that the model learned, and has a word that it knows.

        >>> hf_sentiment.load().can_read(["Lovely.", "Прекрасно."])
        array([ True, False])
        """
        if isinstance(texts, str):
            return bool(self.can_read([texts])[0])
        return self.readability(checked_texts(texts))

    def explain(self, text: str) -> Explanation:
        """The prediction, with a signed weight for each part of the text.

        >>> classifier.explain("Clean but noisy.").strongest(2)
        """
        return explain(self.backend, checked_texts([text])[0])

    def predict_file(
        self,
        source: str | Path,
        output: str | Path | None = None,
        *,
        min_score: float = 0.0,
        explain: bool = False,
        overwrite: bool = False,
        **reading: Any,
    ) -> "Labelled":
        """Copy a file's rows to `output`, or to stdout, with `predicted_label` and `predicted_score` added.

        They stay blank where the model cannot read the text, or its score is under `min_score`.

        >>> classifier.predict_file("new.xlsx", "labelled.xlsx", min_score=0.8)
        """
        from hf_sentiment.inference.labelling import label_file

        (options,) = distribute(reading, ReadOptions)
        choices: dict[str, Any] = {"min_score": min_score, "explain": explain, "overwrite": overwrite}
        return label_file(self.backend, self.readability, source, output, options, **choices)

    def evaluate(
        self,
        data: Any,
        *,
        split: str | None = None,
        by: str | None = None,
        mistakes: str | Path | None = None,
        overwrite: bool = False,
        **reading: Any,
    ) -> "Report":
        """Score labelled data: all of it, or the test split if it has splits. `by` is a column's name or "length".

        >>> classifier.evaluate("held-out.csv", by="shop").accuracy
        """
        from hf_sentiment.inference.evaluating import evaluate

        (options,) = distribute(reading, ReadOptions)
        choices: dict[str, Any] = {"split": split, "by": by, "mistakes": mistakes, "overwrite": overwrite}
        return evaluate(self.backend, self.readability, read_seen_texts(self.folder), data, options, **choices)

    def export(self, output: str | Path, *, overwrite: bool = False) -> Path:
        """Write the model as ONNX, checked against PyTorch.

        >>> hf_sentiment.load(classifier.export("my-onnx"))
        """
        from hf_sentiment.inference.exporting import export

        return export(self.backend.in_torch(), self.folder, Path(output), overwrite)

    def save_pretrained(self, folder: str | Path, *, overwrite: bool = False) -> Path:
        """Write a folder that `load` and the stock `pipeline` open. If `model` was changed, its card gives no figures.

        >>> hf_sentiment.load().save_pretrained("my-copy")
        """
        return self._snapshot().save(Path(folder), overwrite)

    @takes_push_options(PushOptions)
    def push_to_hub(self, repo_id: str, **options: Any) -> "Pushed":
        """Publish what `save_pretrained` would write, privately unless `public=True`.

        >>> classifier.push_to_hub("me/hotel-reviews", license="apache-2.0", space=True).commit
        """
        from hf_sentiment.hub.push import push

        return push(self._snapshot(), repo_id, *distribute(options, PushOptions))

    def _snapshot(self) -> "Snapshot":
        from hf_sentiment.hub.snapshot import Snapshot

        return Snapshot(self.backend, self.folder, vars(self).get("tokenizer"))
