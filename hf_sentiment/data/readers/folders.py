"""Folders whose names give the splits, the labels, or both."""

import logging
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from hf_sentiment.data.cells import without_surrogates
from hf_sentiment.data.labels import is_label_word
from hf_sentiment.data.readers.archives import ARCHIVE_SUFFIX, Scratch
from hf_sentiment.data.readers.decoding import find_decoder
from hf_sentiment.data.readers.files import TABLE_SUFFIXES, Request, read_table
from hf_sentiment.data.refusals import NoLabelsError, ReadError
from hf_sentiment.data.table import Chunk, Table, batched
from hf_sentiment.data.wording import listing

logger = logging.getLogger(__name__)

UNSPLIT = "all"
_SPLIT_WORDS = {
    "train": r"train(ing)?(set|data)?\d*|训练集?",
    "validation": r"(validation|valid|val|dev)(set|data)?\d*|验证集?",
    "test": r"test(ing)?(set|data)?\d*|测试集?",
}
SPLITS = tuple(_SPLIT_WORDS)
# Hidden files, Excel's lock files, and what aclImdb and the Hub keep beside the reviews. Only these go unmentioned.
_SIDE_FILES = re.compile(
    r"[.~].*|__.*|(readme|licen[cs]e)(\..*)?|thumbs\.db|desktop\.ini|dataset_infos?\.json"
    r"|urls_\w+\.txt|imdber\.txt|.*\.(feat|vocab)",
    re.IGNORECASE,
)
_OTHER_FILES = re.compile(r"unsup|.*\.(py|ipynb|pdf|docx?|pptx?|html?|png|jpe?g|gif|webp|svg|rar|7z)", re.IGNORECASE)


def split_of(name: str) -> str | None:
    """The split that a name such as `dev.tsv` or `train-00000-of-00002.parquet` stands for."""
    words = _words(name.lower())
    splits = [split for split, pattern in _SPLIT_WORDS.items() if any(re.fullmatch(pattern, word) for word in words)]
    return splits[0] if len(splits) == 1 else None


def innermost(path: Path, scratch: Scratch) -> Path:
    """Go down while there is only one way, as from an archive to the folder or the file that it holds."""
    while path.is_dir() and len(entries := _entries(path, scratch)) == 1:
        path = entries[0]
    return path


def read_folder(folder: Path, request: Request) -> dict[str, list[Table]]:
    scratch = request.scratch
    first, *others = entries = _entries(folder, scratch)
    if not others and first.is_dir() and not _is_telling(first):
        return read_folder(first, request)  # as an archive unpacks
    splits = {entry: split_of(entry.name) for entry in entries}
    if not any(splits.values()) or (not others and first.is_file()):
        return {UNSPLIT: _read_entries(folder, entries, request)}
    _leave_out(scratch.name(folder), [entry for entry in entries if not splits[entry]], "in no split")
    tables = {}
    for split in SPLITS:
        members = [entry for entry in entries if splits[entry] == split]
        if len(members) == 1 and members[0].is_dir():
            tables[split] = _read_entries(members[0], _entries(members[0], scratch), request)
        elif members:
            tables[split] = _read_entries(folder, members, request)
    return tables


def _is_telling(path: Path) -> bool:
    """Whether a name gives a split or a label."""
    return bool(split_of(path.name)) or is_label_word(path.stem)


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", name)


def _entries(folder: Path, scratch: Scratch) -> list[Path]:
    """What could hold reviews, with archives unpacked. One that holds a single file stands for that file."""
    name = scratch.name(folder)
    found = sorted((entry for entry in folder.iterdir() if not _SIDE_FILES.fullmatch(entry.name)), key=str)
    archives = [entry for entry in found if ARCHIVE_SUFFIX.search(entry.name)]
    others = {entry for entry in found if _OTHER_FILES.fullmatch(entry.name)}
    plain = set(found) - set(archives)
    names = {part for entry in plain for part in (entry.name, entry.stem)} if archives else set()
    copies = [archive for archive in archives if ARCHIVE_SUFFIX.sub("", archive.name) in names]
    _leave_out(name, sorted(others), "not labelled reviews")
    _leave_out(name, copies, "already unpacked")
    entries = [entry for entry in found if entry in plain and entry not in others]
    for archive in archives:
        if archive not in copies:
            unpacked = scratch.unpack(archive)
            inner = innermost(unpacked, scratch)
            entries.append(unpacked if _is_telling(unpacked) and not _is_telling(inner) else inner)
    if not entries:
        raise ReadError(f"{name} holds no files of reviews. Check the path.", "no_rows")
    return entries


def _leave_out(folder: str, entries: Sequence[Path], reason: str) -> None:
    if entries:
        logger.warning("Left out of %s, as %s: %s.", folder, reason, listing(entry.name for entry in entries))


def _read_entries(folder: Path, entries: list[Path], request: Request) -> list[Table]:
    """The tables of one split: a folder for each label, a file for each label, or files with labels of their own."""
    name, unlabelled = request.scratch.name(folder), replace(request, labelled=False)
    folders = [entry for entry in entries if entry.is_dir()]
    files = [entry for entry in entries if not entry.is_dir()]
    if len(folders) > 1 or not files:
        _leave_out(name, files, "in no label's folder")
        return _read_label_folders(name, folders, unlabelled)
    _leave_out(name, folders, "a folder among files")
    documents = [path for path in files if path.suffix.lower() == ".md" and not is_label_word(path.stem)]
    if len(documents) < len(files):
        _leave_out(name, documents, "not labelled reviews")
        files = [path for path in files if path not in documents]
    if not request.labelled or request.options.label_column:
        return [read_table(path, request) for path in files]

    labels = _labels_in_names(files)
    strangers = [label for label in labels.values() if not is_label_word(label)]
    if len(labels) - len(strangers) < 2:
        if tables := _read_labelled_files(files, request):
            return tables
    elif strangers:  # such as stopwords.txt beside pos.txt and neg.txt
        logger.warning("Also read as labels in %s: %s. Drop one with --labels NAME=.", name, listing(strangers))
    return [replace(read_table(path, unlabelled), label=label) for path, label in labels.items()]


def _read_labelled_files(paths: Sequence[Path], request: Request) -> list[Table]:
    """The files with their own labels, or nothing if all lack them, so that their names can serve."""
    tables, refusals = [], []
    for path in paths:
        try:
            tables.append(read_table(path, request))
        except NoLabelsError as refusal:
            refusals.append(refusal)
    if refusals and len(paths) == 1 and split_of(paths[0].name) == "test":
        return [read_table(paths[0], replace(request, labelled=False))]  # a competition withholds these labels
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


def _read_label_folders(parent: str, folders: Sequence[Path], request: Request) -> list[Table]:
    contents = {folder: _entries(folder, request.scratch) for folder in folders}
    paths = [path for paths in contents.values() for path in paths]
    if nested := next((path for path in paths if path.is_dir()), None):
        remedy = "Point at one dataset, laid out as [SPLIT/]LABEL/FILE."
        raise ReadError(f"Cannot tell what {request.scratch.name(nested)} holds. {remedy}", "several_files")
    if len(paths) == len(folders) or any(path.suffix.lower() in TABLE_SUFFIXES for path in paths):
        return [replace(read_table(path, request), label=each.name) for each in folders for path in contents[each]]

    decoder = find_decoder(parent, paths, request.options.encoding, request.options.flag("encoding"))

    def table(folder: Path) -> Table:
        def chunks() -> Iterator[Chunk]:
            for batch in batched(contents[folder], lambda path: path.stat().st_size):
                texts = ["".join(decoder.lines(path)).strip() for path in batch]
                names = [without_surrogates(path.name) for path in batch]
                yield Chunk({"file": names, "text": texts}, names)

        name, sample = request.scratch.name(folder), {"file": [""], "text": [""]}
        return Table(name, "a file a review", sample, chunks, "text", label=folder.name, encoding=decoder.encoding)

    return [table(folder) for folder in folders]
