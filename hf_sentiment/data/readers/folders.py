"""Folders whose names give the splits, the labels, or both."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hf_sentiment.data.columns import NoLabelsError, Request
from hf_sentiment.data.labels import is_label_word
from hf_sentiment.data.readers.decoding import find_decoder
from hf_sentiment.data.readers.files import TABLE_SUFFIXES, open_table
from hf_sentiment.data.table import Chunk, Table, batched
from hf_sentiment.data.wording import listing
from hf_sentiment.errors import UserError

logger = logging.getLogger(__name__)

UNSPLIT = "all"
_SPLIT_WORDS = {
    "train": r"train(ing)?(set|data)?\d*|训练集?",
    "validation": r"(validation|valid|val|dev)(set|data)?\d*|验证集?",
    "test": r"test(ing)?(set|data)?\d*|测试集?",
}
SPLITS = tuple(_SPLIT_WORDS)
# Hidden files, Excel's lock files, documents, and what aclImdb and the Hub keep beside the reviews.
_SIDE_FILES = re.compile(
    r"[.~].*|__.*|(readme|licen[cs]e)(\..*)?|thumbs\.db|desktop\.ini|dataset_infos?\.json"
    r"|unsup|urls_\w+\.txt|imdber\.txt|.*\.(feat|vocab|md|py|ipynb|pdf|docx?|png|jpe?g|zip|gz|rar)",
    re.IGNORECASE,
)


def split_of(name: str) -> str | None:
    """The split that a name such as `dev.tsv` or `train-00000-of-00002.parquet` stands for."""
    words = _words(name.lower())
    splits = [split for split, pattern in _SPLIT_WORDS.items() if any(re.fullmatch(pattern, word) for word in words)]
    return splits[0] if len(splits) == 1 else None


def read_folder(folder: Path, request: Request) -> dict[str, list[Table]]:
    entries = _entries(folder)
    first, *others = entries
    if not others and first.is_dir() and not split_of(first.name) and not is_label_word(first.name):
        return read_folder(first, request)  # as an archive unpacks
    splits = {entry: split_of(entry.name) for entry in entries}
    if not any(splits.values()):
        return {UNSPLIT: _read_entries(folder, entries, request)}
    _leave_out(folder, [entry for entry in entries if not splits[entry]], "in no split")
    tables = {}
    for split in SPLITS:
        members = [entry for entry in entries if splits[entry] == split]
        if len(members) == 1 and members[0].is_dir():
            tables[split] = _read_entries(members[0], _entries(members[0]), request)
        elif members:
            tables[split] = _read_entries(folder, members, request)
    return tables


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)


def _entries(folder: Path) -> list[Path]:
    entries = sorted((entry for entry in folder.iterdir() if not _SIDE_FILES.fullmatch(entry.name)), key=str)
    if not entries:
        raise UserError(f"{folder} holds no files of reviews. Check the path, and unpack any archive in it.")
    return entries


def _leave_out(folder: Path, entries: Sequence[Path], reason: str) -> None:
    if entries:
        logger.warning("Left out of %s, as %s: %s.", folder, reason, listing(entry.name for entry in entries))


def _read_entries(folder: Path, entries: list[Path], request: Request) -> list[Table]:
    """The tables of one split: a folder for each label, a file for each label, or files with labels of their own."""
    unlabelled = replace(request, labelled=False)
    folders = [entry for entry in entries if entry.is_dir()]
    files = [entry for entry in entries if not entry.is_dir()]
    if len(folders) > 1 or not files:
        _leave_out(folder, files, "in no label's folder")
        return _read_label_folders(folder, folders, unlabelled)
    _leave_out(folder, folders, "a folder among files")
    if not request.labelled or request.options.label_column:
        return [open_table(path, request) for path in files]

    labels = _labels_in_names(files)
    strangers = [label for label in labels.values() if not is_label_word(label)]
    if len(labels) - len(strangers) < 2:
        if tables := _read_labelled_files(files, request):
            return tables
    elif strangers:  # such as stopwords.txt beside pos.txt and neg.txt
        logger.warning("Also read as labels in %s: %s. Drop one with --labels NAME=.", folder, listing(strangers))
    return [replace(open_table(path, unlabelled), label=label) for path, label in labels.items()]


def _read_labelled_files(paths: Sequence[Path], request: Request) -> list[Table]:
    """The files with their own labels, or nothing if all lack them, so that their names can serve."""
    tables, refusals = [], []
    for path in paths:
        try:
            tables.append(open_table(path, request))
        except NoLabelsError as refusal:
            refusals.append(refusal)
    if refusals and len(paths) == 1 and split_of(paths[0].name) == "test":
        return [open_table(paths[0], replace(request, labelled=False))]  # a competition withholds these labels
    if refusals and (tables or len(paths) == 1):
        raise refusals[0]
    return tables


def _labels_in_names(paths: Sequence[Path]) -> dict[Path, str]:
    """What sets each name apart: `pos` in `pos.txt`, `reviews.pos` and `train_pos.csv`."""
    names = {path: path.stem if path.suffix.lower() in (".txt", *TABLE_SUFFIXES) else path.name for path in paths}
    shared = set.intersection(*(set(_words(name)) for name in names.values()))
    if not shared:
        return names
    return {path: "_".join(word for word in _words(name) if word not in shared) or name for path, name in names.items()}


def _read_label_folders(parent: Path, folders: Sequence[Path], request: Request) -> list[Table]:
    contents = {folder: _entries(folder) for folder in folders}
    paths = [path for paths in contents.values() for path in paths]
    if nested := next((path for path in paths if path.is_dir()), None):
        raise UserError(f"Cannot tell what {nested} holds. Point at one dataset, laid out as [SPLIT/]LABEL/FILE.")
    if len(paths) == len(folders) or any(path.suffix.lower() in TABLE_SUFFIXES for path in paths):
        return [replace(open_table(path, request), label=path.parent.name) for path in paths]

    decoder = find_decoder(str(parent), paths, request.options.encoding)

    def table(folder: Path) -> Table:
        def chunks() -> Iterator[Chunk]:
            for batch in batched(contents[folder]):
                texts = ["".join(decoder.lines(path)).strip() for path in batch]
                names = [path.name for path in batch]
                yield Chunk({"file": names, "text": texts}, names)

        columns = ["file", "text"]
        return Table(str(folder), "a file a review", columns, "text", None, chunks, decoder.encoding, label=folder.name)

    return [table(folder) for folder in folders]
