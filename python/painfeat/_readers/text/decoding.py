"""Gives a file's text piece by piece, so that no file is held whole."""

import bz2
import gzip
import logging
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from io import FileIO, IncrementalNewlineDecoder
from pathlib import Path
from typing import IO, Any, NamedTuple

from ..._engine.views import stop_if_asked

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}

# Beautiful Soup would print a warning for empty text, and for bytes that fit no encoding.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

_BLOCK_BYTES = 1 << 20
_PEEKED_BYTES = 4096
_LONGEST_LINE = 16 << 20
# Samples pack by a factor of 3 to 30. A small file may unpack to more, as that costs little.
_MOST_UNPACKED = 100
_ALWAYS_UNPACKED = 32 << 20


def require_unpackable(unpacked: int, packed: int) -> None:
    """Refuse an archive that would take far more memory than its size lets one expect."""
    if unpacked > max(_ALWAYS_UNPACKED, _MOST_UNPACKED * packed):
        raise ValueError(
            f"it unpacks to over {_MOST_UNPACKED} times its size, which no recording does: if it "
            "is one, unpack it first"
        )


class Decoded(NamedTuple):
    """Text, and the encoding that it had."""

    text: str
    encoding: str | None


def decoded(data: bytes, encoding: str | None = None, known: str | None = None) -> Decoded:
    """Try the `known` encoding, that of a byte order mark, UTF-8, the user's and Windows-1252."""
    from bs4 import UnicodeDammit  # Predicting from standard input must work without it.

    # A statistical detector can misread a file whose only letter beyond ASCII is one µ.
    result = UnicodeDammit(
        data, [known] if known else [], user_encodings=["utf-8", encoding or "utf-8", "cp1252"]
    )
    return Decoded(result.unicode_markup or "", result.original_encoding)


def _last_line_end(data: bytes) -> int:
    """Give a place to cut at, which splits no letter."""
    if b"\0" not in data:
        return max(data.rfind(b"\n"), data.rfind(b"\r")) + 1 or len(data)
    # In UTF-16 and UTF-32 a line end has 2 or 4 bytes, and other letters can hold its first.
    end = max(data.rfind(b"\n\0"), data.rfind(b"\r\0")) + 1 or len(data)
    return end + -end % (4 if b"\0\0\0" in data else 2)


def _byte_blocks(file: IO[bytes], size: int) -> Iterator[bytes]:
    """Give a file in blocks of about that size, each cut at its last line end."""
    rest = b""
    while more := file.read(size):
        data = rest + more
        end = _last_line_end(data) if len(more) == size else len(data)
        rest = data[end:]
        yield data[:end]
    if rest:
        yield rest


def _decoded_lines(
    opener: Callable[[], IO[bytes]], encoding: str | None, packed_size: int | None
) -> Iterator[str]:
    """Give whole lines that end in a line feed, and then what follows the last one."""
    # UTF-16 without its mark is also valid UTF-8, so the user's "utf-16le" or "utf-16be" is first.
    known = encoding if (encoding or "").lower().endswith(("le", "be")) else None
    newlines = IncrementalNewlineDecoder(None, translate=True)
    unfinished_line = ""
    size = 0
    with opener() as file:
        for data in _byte_blocks(file, _BLOCK_BYTES):
            size += len(data)
            require_unpackable(size, packed_size or size)
            # The last block's encoding is tried first, but a late µ can still change it.
            text, known = decoded(data, encoding, known)
            if "\0" in text:
                raise ValueError(
                    _not_text(data) if size == len(data) else "it is damaged: it holds NUL bytes"
                )
            text = unfinished_line + newlines.decode(text)
            end = text.rfind("\n") + 1
            unfinished_line = text[end:]
            if len(unfinished_line) > _LONGEST_LINE:
                raise ValueError(
                    f"a line may have {_LONGEST_LINE:,} characters: save a signal as a column"
                )
            if end:
                yield text[:end]
            stop_if_asked()
    if last_line := unfinished_line + newlines.decode("", final=True):
        yield last_line


def _not_text(start: bytes) -> str:
    if start.startswith(b"PK"):
        return "it is a zip archive or an Excel workbook, and no text: unpack it, or name it .xlsx"
    if start.startswith(b"\x1f\x8b"):
        return "it is packed with gzip: add .gz to its name"
    return "it is not text in UTF-8, in Windows-1252 or in UTF-16 with its mark: save it as UTF-8"


def first_bytes(path: Path) -> bytes:
    """Give the start of a file, which may be packed, up to a line's end."""
    with OPENERS.get(path.suffix.lower(), FileIO)(path, "rb") as file:
        data: bytes = file.read(_PEEKED_BYTES)
    return data[: _last_line_end(data)] if len(data) == _PEEKED_BYTES else data


def first_lines(data: bytes) -> str:
    """Give the lines at the start of some bytes, for telling what they are."""
    return "\n".join(decoded(data).text[:2048].splitlines()) + "\n"


class Text:
    """Text that is read once. Its start, of up to 1 MB, can be looked at first."""

    def __init__(self, pieces: Iterable[str]) -> None:
        #: The pieces that follow its start.
        self.rest = iter(pieces)
        self.start = ""
        # A small file's start is all of it, although its last lines can be separate pieces.
        while len(self.start) < _BLOCK_BYTES // 4 and (lines := next(self.rest, "")):
            self.start += lines

    @classmethod
    def of(cls, path: Path, encoding: str | None) -> "Text":
        """Read a file, which may be packed."""
        if opener := OPENERS.get(path.suffix.lower()):
            return cls.packed(partial(opener, path), path.stat().st_size, encoding)
        return cls(_decoded_lines(lambda: path.open("rb"), encoding, None))

    @classmethod
    def packed(
        cls, opener: Callable[[], IO[bytes]], size: int | None, encoding: str | None
    ) -> "Text":
        """Read what `opener` unpacks from that many bytes."""
        return cls(_decoded_lines(opener, encoding, size))

    @staticmethod
    def peek(path: Path) -> str:
        """Give the first lines of a file, for telling what it is."""
        return first_lines(first_bytes(path))

    def whole(self) -> str:
        """Give the whole text."""
        return "".join([self.start, *self.rest])
