"""A loaded model, and everything that can be done with one."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, overload

import numpy as np

from hf_sentiment._utils.fields import distribute
from hf_sentiment.data.limits import MAX_TEXT_CHARACTERS
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError
from hf_sentiment.inference.backend import Backend, softmax
from hf_sentiment.inference.explaining import Explanation, explain
from hf_sentiment.inference.loading import open_model
from hf_sentiment.saved.layout import RECORD, read_json

if TYPE_CHECKING:
    from hf_sentiment.data.annotate import Annotated
    from hf_sentiment.evaluation.report import Report


class Prediction(NamedTuple):
    label: str
    score: float
    scores: dict[str, float]


def load(model: str | Path, revision: str | None = None, device: str | None = None) -> "Classifier":
    """Open a folder or a Hub id: one of our models, its ONNX export, or any other text classifier."""
    return Classifier(*open_model(model, revision, device))


class Classifier:
    """Made by `train` and `load`. Several threads may use one at once."""

    def __init__(self, backend: Backend, folder: Path) -> None:
        self.backend, self.folder, self.labels = backend, folder, backend.labels

    def __repr__(self) -> str:
        return f"Classifier({str(self.folder)!r}, labels={self.labels})"

    @property
    def model(self) -> Any:
        """The `PreTrainedModel`."""
        return self._from_torch("model")

    @property
    def tokenizer(self) -> Any:
        """The transformers tokenizer."""
        return self._from_torch("pretrained_tokenizer")

    @cached_property
    def record(self) -> dict[str, Any] | None:
        """The settings, history and reports of the run that trained the model, if `train` did."""
        return read_json(self.folder / RECORD) if (self.folder / RECORD).exists() else None

    def probabilities(self, texts: Iterable[str]) -> np.ndarray:
        """[texts, labels], with the columns in the order of `labels`."""
        return softmax(self.backend.text_logits(_checked([texts] if isinstance(texts, str) else texts)))

    @overload
    def predict(self, texts: str) -> Prediction: ...  # type: ignore[overload-overlap]
    @overload
    def predict(self, texts: Iterable[str]) -> list[Prediction]: ...
    def predict(self, texts: str | Iterable[str]) -> Prediction | list[Prediction]:
        if isinstance(texts, str):
            return self.predict([texts])[0]
        probabilities, labels = self.probabilities(texts), self.labels
        rows = zip(*probabilities.T.tolist(), strict=True)  # a list for each row would set off the garbage collector
        return [
            Prediction(labels[best], row[best], dict(zip(labels, row, strict=True)))
            for best, row in zip(probabilities.argmax(1).tolist(), rows, strict=True)
        ]

    def explain(self, text: str) -> Explanation:
        """The prediction, with a signed weight for each word of the text."""
        return explain(self.backend, _checked([text])[0])

    def predict_file(
        self,
        source: str | Path,
        output: str | Path | None = None,
        *,
        explain: bool = False,
        overwrite: bool = False,
        **reading: Any,
    ) -> "Annotated":
        """Copy a file's rows to `output`, or to stdout, with `predicted_label` and `predicted_score` added."""
        from hf_sentiment.inference.files import predict_file

        return predict_file(self, source, output, distribute(reading, ReadOptions)[0], explain, overwrite)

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
        """Score labelled data: all of it, or the test split if it has splits. `by` is a column's name or "length"."""
        from hf_sentiment.evaluation.evaluating import evaluate

        return evaluate(self, data, distribute(reading, ReadOptions)[0], split, by, mistakes, overwrite)

    def export(self, output: str | Path, *, overwrite: bool = False) -> Path:
        """Write the model as ONNX, checked against PyTorch."""
        from hf_sentiment.inference.exporting import export

        return export(self, Path(output), overwrite)

    def push_to_hub(self, repo_id: str, **options: Any) -> Any:
        """Publish the model and its card, privately unless `public=True`. The keywords are those of `push`."""
        from hf_sentiment.hub.push import push

        return push(self, repo_id, **options)

    def _from_torch(self, name: str) -> Any:
        if not hasattr(self.backend, name):
            raise UserError(f"{self.folder} is an ONNX export. Use the folder that `train` wrote for this.")
        return getattr(self.backend, name)


def _checked(texts: Iterable[str]) -> list[str]:
    checked = list(texts)
    for index, text in enumerate(checked):
        if not isinstance(text, str):
            raise UserError(f"Text {index + 1} is {text!r:.40}, not a string. Drop or fill the missing values.")
        if len(text) > MAX_TEXT_CHARACTERS:
            raise UserError(
                f"Text {index + 1} has {len(text):,} characters, over the limit of {MAX_TEXT_CHARACTERS:,}."
            )
        try:
            text.encode()
        except UnicodeEncodeError:  # half an emoji, which the tokenizer would refuse
            checked[index] = text.encode(errors="replace").decode()
    return checked
