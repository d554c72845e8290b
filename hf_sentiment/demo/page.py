"""The demo's three tabs, and its API."""

import tempfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

import gradio as gr

from hf_sentiment.classifier import Classifier
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.writers import WRITERS
from hf_sentiment.demo.digest import digest_file
from hf_sentiment.demo.limits import FILE_MINUTES, MAX_CHARACTERS, MAX_UPLOAD_MB, QUEUE_LENGTH
from hf_sentiment.demo.views import render
from hf_sentiment.demo.wording import EXAMPLES, say, translated
from hf_sentiment.errors import UserError

Classifiers = Mapping[str, Classifier]  # by the names that visitors see

_SWEEP_SECONDS = 300
_REVIEWS_AT_ONCE = 4


def build_page(classifiers: Classifiers) -> gr.Blocks:
    sweep = (_SWEEP_SECONDS, FILE_MINUTES * 60)
    with gr.Blocks(title=" · ".join(classifiers), analytics_enabled=False, delete_cache=sweep) as page:
        _panel(render("header"))
        with gr.Tab(translated("review_tab")):
            _review_tab(classifiers)
        with gr.Tab(translated("file_tab")):
            _file_tab(classifiers)
        with gr.Tab(translated("model_tab")):
            _panel(render("figures", classifiers))
        _api(classifiers)
    return page.queue(max_size=QUEUE_LENGTH, default_concurrency_limit=_REVIEWS_AT_ONCE, api_open=False)


def _panel(html: str) -> gr.HTML:
    return gr.HTML(html, js_on_load=None, elem_classes="flush")


def _review_tab(classifiers: Classifiers) -> None:
    hint = render("hint", say("review_hint"))

    def classify(text: str | None) -> str:
        if not text or text.isspace():
            return hint
        if len(text) > MAX_CHARACTERS:
            return render("refusal", say("too_long", MAX_CHARACTERS))
        return render("verdicts", {name: classifier.explain(text) for name, classifier in classifiers.items()})

    with gr.Row() if len(classifiers) == 1 else gr.Column():  # several results need the whole width
        with gr.Column():
            review = gr.Textbox(label=translated("review"), lines=4, max_lines=12)
            button = gr.Button(translated("classify"), variant="primary")
            examples = gr.Examples(
                _examples(classifiers),
                review,
                label=translated("examples"),
                cache_examples=False,
                api_visibility="private",
            )
        with gr.Column():
            result = _panel(hint)
    for listen in (button.click, review.submit, examples.load_input_event.then):
        listen(classify, review, result, api_visibility="private", show_progress="minimal", concurrency_id="review")


def _examples(classifiers: Classifiers) -> list[str]:
    """In the languages that the models were trained on, or in both where that is not known."""
    known = {each.record["data"]["language"] if each.record else None for each in classifiers.values()}
    return [text for language, texts in EXAMPLES.items() if known & {language, None} for text in texts]


def _file_tab(classifiers: Classifiers) -> None:
    hint, no_download = render("hint", say("file_hint", MAX_UPLOAD_MB)), gr.update(value=None, visible=False)

    def label_file(upload: str | None, model: str, text_column: str, encoding: str) -> Iterator[tuple[str, Any]]:
        if not upload:
            yield hint, no_download
            return
        source, progress = Path(upload), gr.Progress()
        options = ReadOptions(text_column=text_column or None, encoding=encoding or None)
        with tempfile.TemporaryDirectory() as scratch:  # Gradio has taken its copy by the time that `yield` returns
            suffix = source.suffix if source.suffix.lower() in WRITERS else ".csv"
            output = Path(scratch, f"{source.stem[:60]}-labelled{suffix}")
            try:
                if source.stat().st_size > MAX_UPLOAD_MB * 2**20:  # Gradio does not measure a file given by its URL
                    raise UserError(f"{source.name} is over the limit of {MAX_UPLOAD_MB} MB.")
                digest = digest_file(classifiers[model], source, output, options, lambda *rows: progress(rows))
            except UserError as error:
                message = str(error).replace(str(source), source.name).replace(str(output), output.name)
                yield render("refusal", say("file_refused"), message), no_download
            else:
                yield render("digest", digest), gr.update(value=str(output), visible=True)

    with gr.Row():
        with gr.Column(scale=2):
            upload = gr.File(label=translated("reviews_file"), height=180)
            names = list(classifiers)
            model = gr.Radio(names, value=names[0], label=translated("model"), visible=len(names) > 1)
            with gr.Accordion(translated("options"), open=False):
                options = [gr.Textbox(label=translated(name), max_lines=1) for name in ("text_column", "encoding")]
            button = gr.Button(translated("label_file"), variant="primary")
            download = gr.DownloadButton(translated("download"), visible=False)
        with gr.Column(scale=3):
            result = _panel(hint)
    triggers, inputs = [upload.upload, upload.clear, button.click], [upload, model, *options]
    gr.on(
        triggers,
        label_file,
        inputs,
        [result, download],
        api_visibility="private",
        concurrency_limit=1,
        show_progress_on=result,
        trigger_mode="always_last",
    )


def _api(classifiers: Classifiers) -> None:
    first = next(iter(classifiers))

    def checked(text: str, model: str) -> Classifier:
        # Gradio shows these messages as HTML, so they repeat nothing that the caller sent.
        if not isinstance(text, str) or len(text) > MAX_CHARACTERS:
            raise gr.Error(f"Send one text of at most {MAX_CHARACTERS:,} characters.", print_exception=False)
        if model not in list(classifiers):
            raise gr.Error("There is no such model. Use a name that the page shows.", print_exception=False)
        return classifiers[model]

    def predict(text: str, model: str = first) -> dict:
        """The label of a review, its score, and the scores of all labels."""
        return checked(text, model).predict(text)._asdict()

    def explain(text: str, model: str = first) -> dict:
        """The same, with a signed weight for each span of the review."""
        return checked(text, model).explain(text).to_dict()

    gr.api(predict, api_name="predict")
    gr.api(explain, api_name="explain")
