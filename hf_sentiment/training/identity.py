"""What makes two runs the same run, for --resume and for the finished runs of a comparison."""

from dataclasses import asdict
from hashlib import file_digest, sha256
from pathlib import Path

import pyarrow as pa

from hf_sentiment._utils.fields import flag
from hf_sentiment.data.corpus import Corpus
from hf_sentiment.errors import UserError
from hf_sentiment.saved.layout import IDENTITY, WEIGHTS, read_json, write_json
from hf_sentiment.saved.locating import BUILTIN, BUILTIN_FOLDER
from hf_sentiment.saved.output import clear, is_interrupted, refuse_finished, work_folder
from hf_sentiment.training.settings import Destination, Settings, Sizes

Identity = dict[str, str]

_ROWS_AT_ONCE = 10_000


def identify(settings: Settings, sizes: Sizes, corpus: Corpus, unlabelled: pa.Table) -> Identity:
    """The settings as given, and digests of all that they name, since a name alone does not tell two files apart."""
    identity = {flag(name): repr(value) for name, value in (settings.published() | asdict(sizes)).items()}
    identity["the data"] = _table_digest(*corpus.splits.values())
    identity["the unlabelled texts"] = _table_digest(corpus.unlabelled, unlabelled)
    for name in ("vectors", "stop_words", "encoder", "from_model", "teacher"):
        if source := getattr(settings, name) or (name == "from_model" and BUILTIN):
            path = Path(source).expanduser()
            path = BUILTIN_FOLDER if source == BUILTIN and not path.exists() else path
            if name in ("vectors", "stop_words") and not path.is_file():
                raise UserError(f"There is no file {source}. Check {flag(name)}.")
            weights = (path / WEIGHTS, path / "pytorch_model.bin")
            if file := next((each for each in (path, *weights) if each.is_file()), None):
                with file.open("rb") as content:
                    identity[f"the content of {flag(name)}"] = file_digest(content, "sha256").hexdigest()
    return identity


def first_change(before: Identity, now: Identity) -> str | None:
    if any(key[0] == "-" for key in before.keys() ^ now.keys()):  # a setting came or went
        return "the version of hf-sentiment changed"
    for key in sorted(before.keys() | now.keys()):
        if before.get(key) != now.get(key):
            return f"{key} was {before.get(key)} and is now {now.get(key)}" if key[0] == "-" else f"{key} changed"
    return None


def has_finished(output: Path, identity: Identity) -> bool:
    saved = output / IDENTITY
    return not is_interrupted(work_folder(output)) and saved.exists() and read_json(saved) == identity


def begin_or_resume(output: Path, identity: Identity, to: Destination) -> None:
    """Start afresh in the work folder, or check that the run to resume is this same run."""
    work = work_folder(output)
    if not to.overwrite:
        refuse_finished(output)
    if is_interrupted(work) and to.resume:
        if change := first_change(read_json(work / IDENTITY), identity):
            raise UserError(f"Cannot resume: {change}. Undo that, or start again with --overwrite and no --resume.")
        return
    if is_interrupted(work) and not to.overwrite:
        raise UserError(f"{work} holds an interrupted run. Add --resume to go on, or --overwrite to start again.")
    clear(work)
    write_json(work / IDENTITY, identity)


def _table_digest(*tables: pa.Table) -> str:
    hashed = sha256()
    for table in tables:
        for column in table.columns:
            for start in range(0, len(column), _ROWS_AT_ONCE):
                hashed.update("\0".join(column.slice(start, _ROWS_AT_ONCE).to_pylist()).encode() + b"\1")
    return hashed.hexdigest()
