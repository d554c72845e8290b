"""The `hf-sentiment` command. It calls the Python API and prints; each command imports only what it needs."""

import atexit
import gc
import inspect as introspection
import json
import logging
import os
import shlex
import sys
from collections.abc import Callable
from dataclasses import fields
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

import hf_sentiment
from hf_sentiment._utils.fields import flag
from hf_sentiment.comparison.arguments import CompareSettings
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.errors import UserError
from hf_sentiment.hub.push_options import PushOptions
from hf_sentiment.training.settings import Destination, Settings, Sizes

app = typer.Typer(
    help="Train, evaluate and publish Chinese or English review classifiers.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)

Data = Annotated[str, typer.Argument(help="A file, a folder or a Hub dataset id.")]
Model = Annotated[str, typer.Argument(help="A model's folder or Hub id, or builtin.")]
Revision = Annotated[str | None, typer.Option(help="Branch, tag or commit of a Hub model.")]
Device = Annotated[str, typer.Option(help="cpu, cuda, cuda:1 or mps. auto takes a GPU where that helps.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace the output if it exists.")]

_PANELS = {
    CompareSettings: "Comparison",
    Destination: "Output",
    Settings: "Training",
    Sizes: "Sizes",
    ReadOptions: "Reading the data",
}


def command(*groups: type, without: tuple[str, ...] = ()) -> Callable[[Callable[..., None]], Any]:
    """Register a command whose `**options` are the fields of some dataclasses."""

    def register(function: Callable[..., None]) -> Any:
        signature = introspection.signature(function)
        parameters = [each for each in signature.parameters.values() if each.kind is not each.VAR_KEYWORD]
        for group in groups:
            for field in fields(group):
                if field.name in (*without, *(each.name for each in parameters)) or "help" not in field.metadata:
                    continue
                # A setting that Python may also give as a list or a mapping is a string here.
                kind = str | None if str in get_args(field.type) else field.type
                name = flag(field.name)
                if kind == bool | None or field.default is True:
                    name += f"/--no-{name[2:]}"
                details = typer.Option(name, help=field.metadata["help"], rich_help_panel=_PANELS.get(group))
                parameters.append(
                    introspection.Parameter(
                        field.name,
                        introspection.Parameter.KEYWORD_ONLY,
                        default=field.default,
                        annotation=Annotated[kind, details],
                    )
                )
        function.__signature__ = signature.replace(parameters=parameters)  # type: ignore[attr-defined]
        function.__annotations__ = {each.name: each.annotation for each in parameters}
        return app.command()(function)

    return register


def _show(result: Any, as_json: bool) -> None:
    print(json.dumps(result.to_dict(), ensure_ascii=False, indent=2) if as_json else result)


def _is_first_process() -> bool:
    return os.environ.get("RANK", "0") == "0"


@command(ReadOptions)
def inspect(data: Data, as_json: AsJson = False, **options: Any) -> None:
    """Show how a file is understood, before you wait for training."""
    _show(hf_sentiment.inspect(data, **options), as_json)


@command(Destination, Settings, Sizes, ReadOptions)
def train(data: Data, **options: Any) -> None:
    """Train a classifier, save it, and report on the test split."""
    from hf_sentiment.evaluation.summary import summarise

    record = hf_sentiment.train(data, **options).record
    if record and _is_first_process():
        print(summarise(record))


@command(ReadOptions)
def evaluate(
    model: Model,
    data: Data,
    split: Annotated[
        str | None, typer.Option(help="The split to score, where there are splits: test by default.")
    ] = None,
    by: Annotated[str | None, typer.Option(help="Break the figures down by this column, or by 'length'.")] = None,
    mistakes: Annotated[Path | None, typer.Option(help="Write the wrong predictions here, the surest first.")] = None,
    overwrite: Overwrite = False,
    revision: Revision = None,
    device: Device = "auto",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Score a model on labelled reviews."""
    classifier = hf_sentiment.load(model, revision, device)
    _show(classifier.evaluate(data, split=split, by=by, mistakes=mistakes, overwrite=overwrite, **options), as_json)


@command(ReadOptions, without=("label_column", "labels"))
def predict(
    model: Model,
    texts: Annotated[list[str] | None, typer.Argument(help="Reviews to label.", metavar="[TEXT]...")] = None,
    source: Annotated[str | None, typer.Option("--input", help="A file of reviews, or - for stdin.")] = None,
    output: Annotated[Path | None, typer.Option(help="A .csv, .tsv, .jsonl, .parquet or .xlsx file to write.")] = None,
    min_score: Annotated[float, typer.Option(help="Leave the label blank where its score is lower.")] = 0.0,
    explain: Annotated[bool, typer.Option("--explain", help="Add the words that weighed most.")] = False,
    overwrite: Overwrite = False,
    revision: Revision = None,
    device: Device = "auto",
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Label reviews: those given here, a file's, or those on stdin."""
    if texts and (source or output):
        raise UserError("--input and --output are for files. Give those, or reviews on the command line.")
    if not texts and (as_json or (not source and sys.stdin.isatty())):
        raise UserError("Give reviews on the command line, or a file with --input; for JSON, with --output x.jsonl.")
    classifier = hf_sentiment.load(model, revision, device)
    if not texts:
        classifier.predict_file(
            source or "-", output, min_score=min_score, explain=explain, overwrite=overwrite, **options
        )
        return
    from hf_sentiment.inference.printing import print_predictions

    print_predictions(classifier.backend, texts, classifier.can_read(texts), min_score, explain, as_json)


@command(ReadOptions, without=("label_column", "labels"))
def report(
    data: Data,
    model: Annotated[str, typer.Option(help="A model's folder or Hub id.")] = "builtin",
    by: Annotated[list[str] | None, typer.Option(help="Compare the groups of this column. May be repeated.")] = None,
    date_column: Annotated[str | None, typer.Option(help="Column of dates, if it is not found; or 'none'.")] = None,
    date_order: Annotated[str | None, typer.Option(help="How to read 03/04/2024: dmy, mdy or ymd.")] = None,
    period: Annotated[str | None, typer.Option(help="day, week or month. Chosen by the dates by default.")] = None,
    rating_column: Annotated[str | None, typer.Option(help="Column of stars, if it is not found; or 'none'.")] = None,
    topics: Annotated[
        Path | None, typer.Option(help="Your own topics, one a line: 'delivery: courier, parcel'.")
    ] = None,
    language: Annotated[str | None, typer.Option(help="en or zh. That of the reviews by default.")] = None,
    output: Annotated[
        list[Path] | None,
        typer.Option(help="An .html, .xlsx or .json file. May be repeated. report.html by default, unless --json."),
    ] = None,
    overwrite: Overwrite = False,
    revision: Revision = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Say what reviews complain about and praise, in one page that can be sent."""
    options |= {"date_column": date_column, "date_order": date_order, "period": period, "rating_column": rating_column}
    options |= {"by": by, "topics": topics, "language": language, "overwrite": overwrite, "revision": revision}
    _show(hf_sentiment.report(data, model, output=output or (None if as_json else "report.html"), **options), as_json)


@command(CompareSettings, Destination, Settings, Sizes, ReadOptions, without=("model", "resume"))
def compare(
    data: Data,
    variant: Annotated[
        list[str] | None,
        typer.Option(help="A model with options of its own, as 'wide=textcnn --filters 256'. May be repeated."),
    ] = None,
    as_json: AsJson = False,
    **options: Any,
) -> None:
    """Train several models and the linear baselines on the same splits, and rank them."""
    if variant:
        plain = [name.strip() for name in (options["models"] or "").split(",") if name.strip()]
        models = [*((name, {}) for name in plain), *map(_read_variant, variant)]
        options["models"] = dict(models)
        if len(options["models"]) < len(models):
            raise UserError("Two models have the same name. Give each --variant its own, as 'wide=textcnn'.")
    _show(hf_sentiment.compare(data, **options), as_json)


def _read_variant(text: str) -> tuple[str, dict[str, Any]]:
    """Its name, and its options as `train` reads them."""
    try:
        head, *words = shlex.split(text.replace("\\", "\\\\"))  # so that Windows paths stay whole
    except ValueError:
        raise UserError(f"--variant takes NAME=ARCHITECTURE and options of train, not {text!r}.") from None
    name, _, architecture = head.partition("=")
    parser = typer.main.get_group(app).commands["train"]
    context = parser.make_context("hf-sentiment train", ["DATA", "--model", architecture or name, *words])
    given = [key for key in context.params if getattr(context.get_parameter_source(key), "name", "") == "COMMANDLINE"]
    return name, {key: context.params[key] for key in given if key != "data"}


@command()
def export(
    model: Model,
    output: Annotated[Path, typer.Option(help="Folder for the ONNX model.")],
    overwrite: Overwrite = False,
    revision: Revision = None,
) -> None:
    """Write a model as ONNX, which runs without torch."""
    print(hf_sentiment.load(model, revision, device="cpu").export(output, overwrite=overwrite))


@command(PushOptions, without=("token",))  # which would stay in the shell's history
def push(
    model: Model,
    repo_id: Annotated[str, typer.Argument(help="The repository to write, as user/name.")],
    revision: Revision = None,
    **options: Any,
) -> None:
    """Publish a model and its card to the Hugging Face Hub."""
    print(hf_sentiment.load(model, revision, device="cpu").push_to_hub(repo_id, **options))


@command()
def demo(
    models: Annotated[
        list[str] | None,
        typer.Argument(help="Folders or Hub ids of the models. The built-in one by default.", metavar="[MODEL]..."),
    ] = None,
    port: Annotated[int | None, typer.Option(help="Port on this machine.", min=1, max=65535)] = None,
    revision: Revision = None,
) -> None:
    """Try models in the browser."""
    from hf_sentiment.demo import launch

    launch(models or ["builtin"], port=port, revision=revision)


@command()
def serve(
    model: Model = "builtin",
    host: Annotated[str, typer.Option(help="Address to listen on. 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="Port to listen on; 0 for any that is free.", min=0, max=65535)] = 8000,
    revision: Revision = None,
    device: Device = "auto",
) -> None:
    """Answer HTTP requests, in the Hub's text-classification protocol."""
    from hf_sentiment import server

    server.serve(hf_sentiment.load(model, revision, device), host, port)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):  # Windows would encode a pipe in a code page with no Chinese
        stream.reconfigure(encoding="utf-8", errors="replace")  # type: ignore[union-attr]
    logger = logging.getLogger("hf_sentiment")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO if _is_first_process() else logging.ERROR)
    logger.propagate = False
    # Collecting among torch's millions of objects takes seconds, while they are imported and again at exit.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        app(prog_name="hf-sentiment", windows_expand_args=False)  # or ~, $ and * in a review would be expanded
    except (UserError, OSError) as error:
        logger.error("Error: %s", error)
        sys.exit(1)
