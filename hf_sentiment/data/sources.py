"""Whatever a user gives as data, as the tables of each split."""

import logging
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from hf_sentiment._utils.hub_ids import hub_id
from hf_sentiment.data.columns import Request
from hf_sentiment.data.options import ReadOptions
from hf_sentiment.data.readers.arrow import read_data_frame, read_dataset
from hf_sentiment.data.readers.files import open_table
from hf_sentiment.data.readers.folders import SPLITS, UNSPLIT, read_folder, split_of
from hf_sentiment.data.table import Table
from hf_sentiment.data.wording import counted, listing
from hf_sentiment.errors import UserError

logger = logging.getLogger(__name__)

Source = Any  # a path, a Hub dataset id, a Dataset, a DatasetDict or a DataFrame


def open_source(source: Source, request: Request) -> dict[str, list[Table]]:
    if dataset_id := hub_id(source):
        return _read_datasets(dataset_id, _download(dataset_id, request.options), request)
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source).expanduser(), request)
    if hasattr(source, "iloc"):
        return {UNSPLIT: [read_data_frame(source, request)]}
    return _read_datasets("the dataset", source, request)


def _read_path(path: Path, request: Request) -> dict[str, list[Table]]:
    if not path.exists():
        raise UserError(f"There is no file or folder {path}. Check the path. A Hub dataset's id is OWNER/NAME.")
    if not path.is_dir():
        return {UNSPLIT: [open_table(path, request)]}
    if (path / "dataset_dict.json").exists() or ((path / "state.json").exists() and any(path.glob("*.arrow"))):
        import datasets

        try:
            saved = datasets.load_from_disk(str(path))
        except (OSError, ValueError, KeyError) as error:
            raise UserError(f"Cannot load the saved dataset {path} ({error}). Save or copy it again.") from error
        return _read_datasets(str(path), saved, request)
    return read_folder(path, request)


def _download(dataset_id: str, options: ReadOptions) -> Any:
    import datasets

    try:
        return datasets.load_dataset(dataset_id, options.dataset_config)
    except Exception as error:  # the Hub's client, its transport and each builder raise their own kinds
        raise UserError(
            f"{dataset_id} is not a local path, and did not load from the Hub: {error}\n"
            "Check the id and the connection. A private dataset needs `hf auth login`, "
            f"and one with several configurations needs {options.flag('dataset_config')}."
        ) from error


def _read_datasets(name: str, data: Any, request: Request) -> dict[str, list[Table]]:
    import datasets

    parts = data if isinstance(data, Mapping) else {UNSPLIT: data}
    if not parts or not all(isinstance(part, datasets.Dataset) for part in parts.values()):
        raise UserError(
            f"Cannot read reviews from this {type(data).__name__}. "
            "Give a path, a Hub dataset id, a Dataset, a DatasetDict or a pandas DataFrame."
        )
    # The Hub files an unsplit dataset under "train".
    if len(parts) == 1 and split_of(str(*parts)) in ("train", None):
        return {UNSPLIT: [read_dataset(name, next(iter(parts.values())), request)]}
    tables: dict[str, list[Table]] = {}
    for key, part in parts.items():
        if split := split_of(str(key)) or (not request.labelled and str(key)):
            tables.setdefault(split, []).append(read_dataset(f"{name} ({key})", part, request))
        else:
            logger.warning("Left out the split '%s' of %s, with %s.", key, name, counted(len(part), "row"))
    if not tables:
        raise UserError(f"The splits of {name} are {listing(map(str, parts))}. Name them train, validation and test.")
    return {split: tables[split] for split in [*SPLITS, *tables] if split in tables}
