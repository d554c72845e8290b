"""Output folders that appear whole or not at all, and that never cost the user a file of their own."""

import logging
import os
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path

from filelock import FileLock, Timeout

from hf_sentiment.errors import UserError
from hf_sentiment.saved.layout import read_json, write_json

logger = logging.getLogger(__name__)

MANIFEST = ".hf-sentiment-files.json"  # the digest of each file that we wrote in a folder, and so may replace


def work_folder(output: Path) -> Path:
    """Beside the output, and so on its disk, where a rename is atomic."""
    return output.with_name(output.name + ".partial")


@contextmanager
def claim(output: Path, overwrite: bool) -> Iterator[Path]:
    """Check that `output` can be written, and hold its work folder. That stays only if it has `keep-*` files."""
    work = work_folder(output)
    lock = FileLock(work / "lock")
    try:
        if work.exists() and any(work.iterdir()) and not (work / MANIFEST).exists():
            raise UserError(f"{work} is in the way, and we did not write it. Move it, or choose another --output.")
        work.mkdir(parents=True, exist_ok=True)
        (work / MANIFEST).touch()
        lock.acquire(blocking=False)
    except Timeout as error:
        raise UserError(f"Another run is writing {output}. Wait for it, or choose another --output.") from error
    except OSError as error:
        raise UserError(f"Cannot write in {output.parent}: {error.strerror}. Choose another --output.") from error
    finished = False
    try:
        _settle(output)
        _check_replaceable(output, overwrite)
        yield work
        finished = True
    finally:
        lock.release()
        if not (work / "previous").exists() and (finished or not is_interrupted(work)):
            with suppress(OSError):
                clear(work)  # the manifest goes last, so that whatever stays is still known as ours
                shutil.rmtree(work)


@contextmanager
def staging(output: Path, overwrite: bool) -> Iterator[Path]:
    """An empty folder to fill and `publish`, for work that is never resumed."""
    with claim(output, overwrite) as work:
        if is_interrupted(work):
            raise UserError(f"{work} holds an interrupted training run. Choose another --output.")
        clear(work)
        (work / "finished").mkdir()
        yield work / "finished"


def is_interrupted(work: Path) -> bool:
    """Whether it holds work that a resumed run would be spared."""
    return any(work.glob("keep-*"))


def clear(work: Path) -> None:
    for entry in work.iterdir():
        if entry.name not in (MANIFEST, "lock"):
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()


def publish(finished: Path, output: Path, users_files: Collection[str] = ()) -> None:
    """Put a finished folder, which lies in the work folder, in the place of `output`."""
    ours = [file for file in sorted(finished.iterdir()) if file.name not in users_files]
    write_json(finished / MANIFEST, {file.name: _digest(file) for file in ours})
    for file in finished.iterdir():
        shutil.copymode(finished / MANIFEST, file)  # safetensors writes files that only their owner can read
        with file.open("r+b") as handle:
            os.fsync(handle.fileno())  # or a power cut could leave the new name on empty files
    try:
        if output.exists():
            output.rename(work_folder(output) / "previous")
        finished.rename(output)
    finally:
        _settle(output)


def is_as_written(file: Path) -> bool:
    """Whether we wrote this file, and nobody has changed it since."""
    digest = _manifest(file.parent).get(file.name)
    return digest is not None and file.is_file() and digest == _digest(file)


def was_edited(file: Path) -> bool:
    """Whether we wrote this file, and it is known to have changed."""
    return _manifest(file.parent).get(file.name) is not None and not is_as_written(file)


def _manifest(folder: Path) -> dict[str, str | None]:
    """Release 0.1.0 listed names without digests. A damaged manifest vouches for nothing."""
    try:
        listed = read_json(folder / MANIFEST)
        return listed if isinstance(listed, dict) else dict.fromkeys(listed)
    except (OSError, ValueError, TypeError):
        return {}


def _digest(file: Path) -> str:
    with file.open("rb") as content:
        return file_digest(content, "sha256").hexdigest()


def _settle(output: Path) -> None:
    """Finish a replacement, or undo it if it stopped between its two renames."""
    previous = work_folder(output) / "previous"
    if not previous.exists():
        return
    if not output.exists():
        previous.rename(output)
        return
    manifest = _manifest(previous)
    for entry in sorted(previous.iterdir()):
        if entry.name not in (MANIFEST, *manifest):
            _keep(entry, output / entry.name)
        elif was_edited(entry):
            _keep(entry, output / f"previous-{entry.name}")
    if None in manifest.values():  # any of its files may have been edited
        _keep(previous, output / "previous-model")
    else:
        shutil.rmtree(previous.rename(previous.with_name("discarded")))


def _keep(entry: Path, target: Path) -> None:
    while os.path.lexists(target):
        target = target.with_name(f"previous-{target.name}")
    entry.rename(target)
    if target.name != entry.name:
        logger.warning("Kept %s, which may hold changes of yours. Delete it if you do not need it.", target)


def _check_replaceable(output: Path, overwrite: bool) -> None:
    if not output.exists():
        return
    if not output.is_dir() or (any(output.iterdir()) and not (output / MANIFEST).exists()):
        raise UserError(f"{output} already exists, and we did not write it. Choose another --output.")
    if os.path.ismount(output) or Path.cwd().is_relative_to(output):
        raise UserError(f"{output} is a mount point or holds the current folder. Give --output a folder inside it.")
    if not os.access(output, os.W_OK):
        raise UserError(f"{output} is read-only. Choose another --output.")
    if not overwrite:
        refuse_finished(output)


def refuse_finished(output: Path) -> None:
    if (output / MANIFEST).exists():
        raise UserError(f"{output} already holds a finished model. Add --overwrite, or choose another --output.")
