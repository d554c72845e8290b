"""What a model says about one review, on the page and through its API."""

from collections.abc import Iterator
from dataclasses import fields

import gradio as gr

from hf_sentiment.classifier import Classifier
from hf_sentiment.demo.profiles import Classifiers
from hf_sentiment.demo.quotas import MAX_CHARACTERS
from hf_sentiment.inference.explaining import Explanation
from hf_sentiment.saved.task import Prediction

_FULL_SHADE = 0.5  # in log-odds: a review with no weight this strong is shaded lightly all over


def answer(classifier: Classifier, text: str) -> Explanation | None:
    """None for a text that the model cannot read, as an empty one is."""
    if not classifier.can_read(text):
        return None
    if classifier.backend.tokenizer is None:  # it does not say where its tokens lie
        return Explanation(text, *classifier.predict(text), spans=[])
    return classifier.explain(text)


def shaded(explanation: Explanation) -> Iterator[tuple[str, float]]:
    """The whole text in order, each piece with its shade from -1 (against the label) to 1."""
    strongest, done = max([_FULL_SHADE, *(abs(span.weight) for span in explanation.spans)]), 0
    for span in explanation.spans:
        yield explanation.text[done : span.start], 0
        yield span.text, span.weight / strongest
        done = span.end
    yield explanation.text[done:], 0


def add_api(classifiers: Classifiers) -> None:
    first = next(iter(classifiers))

    def checked(text: str, model: str) -> Classifier:
        # Gradio shows these messages as HTML, so they repeat nothing that the caller sent.
        if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
            raise gr.Error(f"Send one text of at most {MAX_CHARACTERS:,} characters.", print_exception=False)
        if model not in list(classifiers):
            raise gr.Error("There is no such model. Use a name that the page shows.", print_exception=False)
        return classifiers[model]

    def predict(text: str, model: str = first) -> dict:
        """The label of a review, its score, and the scores of all labels. Null if the model cannot read it."""
        classifier = checked(text, model)
        return classifier.predict(text)._asdict() if classifier.can_read(text) else dict.fromkeys(Prediction._fields)

    def explain(text: str, model: str = first) -> dict:
        """The same, with a signed weight for each phrase of the review."""
        if found := answer(checked(text, model), text):
            return found.to_dict()
        return {field.name: None for field in fields(Explanation)} | {
            "text": text.encode(errors="replace").decode(),
            "spans": [],
        }

    gr.api(predict, api_name="predict")
    gr.api(explain, api_name="explain")
