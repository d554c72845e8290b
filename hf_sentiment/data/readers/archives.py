"""Zip and tar archives, and files packed with gzip, bzip2 or xz."""

import bz2
import gzip
import lzma
import re
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any

from hf_sentiment.data.limits import MAX_ARCHIVE_BYTES, MAX_ARCHIVE_DEPTH, MAX_ARCHIVE_FILES, MAX_ARCHIVE_GROWTH
from hf_sentiment.data.readers.decoding import detect
from hf_sentiment.data.refusals import ReadError, too_large

ARCHIVE_SUFFIX = re.compile(r"(\.tar)?\.(zip|tar|tgz|gz|bz2|xz)$", re.IGNORECASE)

_REMEDY = "If you trust it, unpack it yourself."
_DOCUMENT_PARTS = {"[Content_Types].xml", "mimetype"}  # a workbook is a zip too
_OPENERS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh91AY": bz2.open, b"\xfd7zX": lzma.open}
_DAMAGE = OSError, EOFError, RuntimeError, ValueError, zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError


class Scratch(ExitStack):
    """Temporary copies, which last until the block ends. Archives within archives share one allowance."""

    def __init__(self) -> None:
        super().__init__()
        self.origins: dict[Path, str] = {}
        self.packed = self.unpacked = self.files = 0

    def new_path(self, name: str, origin: str) -> Path:
        path = Path(self.enter_context(tempfile.TemporaryDirectory(ignore_cleanup_errors=True)), name)
        self.origins[path] = origin
        return path

    def name(self, path: Path) -> str:
        """What the user calls a path, which may lie inside an archive."""
        root = next((root for root in (path, *path.parents) if root in self.origins), None)
        return str(Path(self.origins[root], path.relative_to(root)) if root else path)

    def unpack(self, path: Path) -> Path:
        """The file or the folder that `path` holds, or `path` itself if it is no archive."""
        if not path.is_file() or (members := _members(path)) is None:
            return path
        source = self.name(path)
        if sum(bool(ARCHIVE_SUFFIX.search(part)) for part in Path(source).parts) > MAX_ARCHIVE_DEPTH:
            raise too_large(source, "archives within one another", MAX_ARCHIVE_DEPTH, _REMEDY)
        self.packed += path.stat().st_size if source == str(path) or not self.packed else 0
        root = self.new_path(ARCHIVE_SUFFIX.sub("", path.name) or "unpacked", source)
        try:
            for name, member in members:
                self._copy(source, member, root.joinpath(*_safe_parts(name)))
        except ReadError:
            raise
        except _DAMAGE as error:
            raise ReadError(f"Cannot unpack {source} ({error}). Copy it again, or unpack it.", "damaged") from error
        if not root.exists():
            raise ReadError(f"{source} is an empty archive. Check that it was packed in full.", "no_rows")
        return root

    def _copy(self, source: str, member: IO[bytes], target: Path) -> None:
        self.files += 1
        if self.files > MAX_ARCHIVE_FILES:
            raise too_large(source, "files in an archive", MAX_ARCHIVE_FILES, _REMEDY)
        limit = min(MAX_ARCHIVE_GROWTH * max(self.packed, 1_000_000), MAX_ARCHIVE_BYTES)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("xb") as file:
            while block := member.read(1 << 20):
                self.unpacked += file.write(block)
                if self.unpacked > limit:
                    raise too_large(source, "unpacked bytes for an archive of its size", limit, _REMEDY)


def _safe_parts(name: str) -> list[str]:
    """Whatever a member's name says, it stays under the root."""
    return [part.replace(":", "_") for part in re.split(r"[/\\]", name) if part.strip(". ")]


def _members(path: Path) -> Iterator[tuple[str, IO[bytes]]] | None:
    with path.open("rb") as file:
        start = file.read(512)
    if start.startswith(b"PK"):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if not _DOCUMENT_PARTS & set(archive.namelist()):
                return _zip_members(path, archive.infolist())
    opener = next((opener for signature, opener in _OPENERS.items() if start.startswith(signature)), None)
    return _stream_members(path, opener or open) if opener or _is_tar(start) else None


def _is_tar(start: bytes) -> bool:
    return start[257:263] in (b"ustar\0", b"ustar ") and b"\0" in start[:100]


def _zip_members(path: Path, items: list[zipfile.ZipInfo]) -> Iterator[tuple[str, IO[bytes]]]:
    # Windows writes names in its own code page, without the flag for UTF-8.
    names = "\n".join(item.filename for item in items if not item.flag_bits & 0x800)
    with zipfile.ZipFile(path, metadata_encoding=detect(names.encode("cp437", "replace"))[0]) as archive:
        for item in archive.infolist():
            if not item.is_dir():
                with archive.open(item) as member:
                    yield item.filename, member


def _stream_members(path: Path, opener: Callable[..., Any]) -> Iterator[tuple[str, IO[bytes]]]:
    with opener(path, "rb") as stream:
        is_tar = _is_tar(stream.read(512))
        stream.seek(0)
        if not is_tar:
            yield "", stream
            return
        with tarfile.open(fileobj=stream, mode="r|") as archive:
            for item in archive:
                if item.isfile() and (member := archive.extractfile(item)):
                    yield item.name, member
