"""Whatever a user gives as data, as the tables of each split."""

import logging
import os
import shutil
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from hf_sentiment._utils.hub_ids import hub_id
from hf_sentiment.data.columns import choose_columns
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.readers.archives import Scratch
from hf_sentiment.data.readers.arrow import read_data_frame, read_dataset
from hf_sentiment.data.readers.files import Request, open_table, read_table
from hf_sentiment.data.readers.folders import SPLITS, UNSPLIT, innermost, read_folder, split_of
from hf_sentiment.data.refusals import ReadError
from hf_sentiment.data.table import Table
from hf_sentiment.data.wording import counted, listing

logger = logging.getLogger(__name__)

Source = Any  # a path, a Hub dataset id, a Dataset, a DatasetDict or a DataFrame
PathLike = str | os.PathLike[str]

STDIN = "-"


@contextmanager
def open_source(source: Source, options: ReadOptions, labelled: bool) -> Iterator[dict[str, list[Table]]]:
    """The tables can be read until the block ends."""
    with _requesting(options, labelled) as request:
        if dataset_id := hub_id(source):
            yield _read_datasets(dataset_id, _download(dataset_id, options), request)
        elif isinstance(source, str | os.PathLike):
            yield _read_path(_unpacked(Path(source).expanduser(), request.scratch), request)
        elif hasattr(source, "iloc"):
            yield {UNSPLIT: [choose_columns(read_data_frame(source), options, labelled)]}
        else:
            yield _read_datasets("the dataset", source, request)


@contextmanager
def open_file(source: PathLike, options: ReadOptions, labelled: bool) -> Iterator[Table]:
    """One file, or the only one in an archive, before its columns have roles."""
    with _requesting(options, labelled) as request:
        path = innermost(_unpacked(_rereadable(source, request.scratch), request.scratch), request.scratch)
        if path.is_dir():
            raise ReadError(f"{source} holds several files. Give one file of reviews.", "several_files")
        yield open_table(path, request)


@contextmanager
def _requesting(options: ReadOptions, labelled: bool) -> Iterator[Request]:
    try:
        with Scratch() as scratch:
            yield Request(options, labelled, scratch)
    except OSError as error:
        if error.filename is None:  # such as a closed pipe on stdout
            raise
        remedy = "Check the path, and close programs that use it."
        raise ReadError(f"Cannot read {error.filename}: {error.strerror}. {remedy}") from error


def _rereadable(source: PathLike, scratch: Scratch) -> Path:
    path, from_stdin = Path(source).expanduser(), os.fspath(source) == STDIN
    if from_stdin or path.is_fifo():  # a pipe can be read only once, and a table is read several times
        with nullcontext(sys.stdin.buffer) if from_stdin else path.open("rb") as pipe:
            path = scratch.new_path("piped", "the input")
            with path.open("wb") as file:
                shutil.copyfileobj(pipe, file)
    return path


def _unpacked(path: Path, scratch: Scratch) -> Path:
    if not (path.is_file() or path.is_dir()):
        raise ReadError(f"There is no file or folder {path}. Check the path. A Hub dataset's id is OWNER/NAME.")
    return scratch.unpack(path)


def _read_path(path: Path, request: Request) -> dict[str, list[Table]]:
    if not path.is_dir():
        return {UNSPLIT: [read_table(path, request)]}
    if not ((path / "dataset_dict.json").exists() or ((path / "state.json").exists() and any(path.glob("*.arrow")))):
        return read_folder(path, request)
    import datasets

    try:
        saved = datasets.load_from_disk(str(path))
    except (OSError, ValueError, KeyError) as error:
        raise ReadError(f"Cannot load the saved dataset {path} ({error}). Save or copy it again.") from error
    return _read_datasets(str(path), saved, request)


def _download(dataset_id: str, options: ReadOptions) -> Any:
    import datasets

    try:
        return datasets.load_dataset(dataset_id, options.dataset_config)
    except Exception as error:  # the Hub's client, its transport and each builder raise their own kinds
        raise ReadError(
            f"{dataset_id} is not a local path, and did not load from the Hub: {error}\n"
            "Check the id and the connection. A private dataset needs `hf auth login`, "
            f"and one with several configurations needs {options.flag('dataset_config')}."
        ) from error


def _read_datasets(name: str, data: Any, request: Request) -> dict[str, list[Table]]:
    import datasets

    parts = data if isinstance(data, Mapping) else {UNSPLIT: data}
    if not parts or not all(isinstance(part, datasets.Dataset) for part in parts.values()):
        raise ReadError(
            f"Cannot read reviews from this {type(data).__name__}. "
            "Give a path, a Hub dataset id, a Dataset, a DatasetDict or a pandas DataFrame."
        )

    def read(title: str, part: Any) -> Table:
        return choose_columns(read_dataset(title, part), request.options, request.labelled)

    # The Hub files an unsplit dataset under "train".
    if len(parts) == 1 and split_of(str(*parts)) in ("train", None):
        return {UNSPLIT: [read(name, *parts.values())]}
    tables: dict[str, list[Table]] = {}
    for key, part in parts.items():
        if split := split_of(str(key)) or (not request.labelled and str(key)):
            tables.setdefault(split, []).append(read(f"{name} ({key})", part))
        else:
            logger.warning("Left out the split '%s' of %s, with %s.", key, name, counted(len(part), "row"))
    if not tables:
        raise ReadError(f"The splits of {name} are {listing(map(str, parts))}. Name them train, validation and test.")
    return {split: tables[split] for split in [*SPLITS, *tables] if split in tables}
