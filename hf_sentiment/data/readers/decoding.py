"""Bytes to text."""

import codecs
import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import filterfalse, islice, repeat
from pathlib import Path

import chardet

from hf_sentiment.data.refusals import ReadError, not_a_table
from hf_sentiment.data.wording import counted

logger = logging.getLogger(__name__)

ENCODINGS = ("utf-8", "gb18030", "big5", "utf-16", "cp1252", "mac-roman", "cp949", "cp932", "cp1251")
_CANDIDATES = (*ENCODINGS, "ascii", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32")
_EXAMINED_BYTES = 32_000_000
_ASCII_LINES = 15  # enough to show the language around a lone £
_MIN_CONFIDENCE = 0.01  # damaged GBK comes back under another name, with next to none
_SUPERSETS = {"ascii": "utf-8", "utf-8-sig": "utf-8", "gb2312": "gb18030", "gbk": "gb18030", "big5": "cp950"}


@dataclass(frozen=True)
class Decoder:
    encoding: str
    errors: str
    refusal: ReadError

    def lines(self, path: Path) -> Iterator[str]:
        """Each line with its own line end, which a quoted cell keeps. Joined files have a BOM on later lines too."""
        try:
            with path.open(encoding=self.encoding, errors=self.errors, newline="") as file:
                yield from map(str.removeprefix, file, repeat("\ufeff"))
        except UnicodeError as error:
            raise self.refusal from error


def read_text(path: str | os.PathLike[str]) -> str:
    """The whole of a small text file, such as a list of stop words."""
    path = Path(path).expanduser()
    return "".join(find_decoder(str(path), [path]).lines(path))


def find_decoder(source: str, paths: Sequence[Path], encoding: str | None = None, flag: str = "") -> Decoder:
    """One decoder for all of `paths`, since a file of one review is too short to tell its encoding."""
    content = bytearray()
    for path in paths:
        with path.open("rb") as file:
            content += file.read(_EXAMINED_BYTES + 1 - len(content))
    detected, media_type = detect(bytes(content))
    if flag and media_type and media_type != "application/octet-stream":
        raise not_a_table(source, f"a file of type {media_type}")
    remedy = f"Name its encoding with {flag}, such as utf-8, gbk or big5. Damaged bytes then cost only themselves."
    problem = f"Cannot tell the encoding of {source}: it is damaged, or is not text."
    refusal = ReadError(f"{problem} {remedy if flag else 'Save it as UTF-8.'}", "encoding", "encoding", ENCODINGS)
    if encoding is None:
        if detected is None:
            raise refusal
        return Decoder(detected, "strict", refusal)
    try:
        decoder = Decoder(_codec(encoding), "replace", refusal)
    except LookupError:
        problem = f"{flag} {encoding} is unknown. Try one of {', '.join(ENCODINGS)}."
        raise ReadError(problem, "encoding", "encoding", ENCODINGS) from None
    if damaged := sum(line.count("\ufffd") for path in paths for line in decoder.lines(path)):
        logger.warning("%s has %s, read as '\ufffd'.", source, counted(damaged, "damaged character"))
    return decoder


def detect(content: bytes) -> tuple[str | None, str | None]:
    """The codec of text, or the media type of anything else."""
    # chardet weighs only the start, where ASCII would drown the lines that can tell. UTF-16 cannot be cut as bytes.
    lines = [content] if content.isascii() or b"\0" in content else content.splitlines(keepends=True)
    lines[1:-1] = [*filterfalse(bytes.isascii, lines[1:-1]), *islice(filter(bytes.isascii, lines[1:-1]), _ASCII_LINES)]
    sample = b"".join(lines).replace(b"\xa3\xe1", b"\xa4\xe1")  # chardet's Big5 lacks cp950's euro sign
    found = chardet.detect(
        sample, max_bytes=_EXAMINED_BYTES, include_encodings=_CANDIDATES, no_match_encoding=None, compat_names=False
    )
    if found["encoding"] is None:
        return None, found["mime_type"]
    return _codec(found["encoding"].removesuffix("hkscs")) if found["confidence"] >= _MIN_CONFIDENCE else None, None


def _codec(encoding: str) -> str:
    "".encode(encoding)  # refuses codecs such as base64 too
    name = codecs.lookup(encoding).name
    return _SUPERSETS.get(name, name)
