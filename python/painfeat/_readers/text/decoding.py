"""Gives a file's text piece by piece, so that no file is held whole."""

import bz2
import gzip
import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from io import IncrementalNewlineDecoder
from itertools import chain, groupby
from pathlib import Path
from typing import IO, Any

from ..._engine.views import stop_if_asked

OPENERS: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open}

# It would print a line of its own for bytes that fit no encoding, which become U+FFFD.
logging.getLogger("bs4.dammit").addHandler(logging.NullHandler())

_PIECE = 1 << 20
_LONGEST_LINE = 16 << 20
# Samples pack by a factor of 3 to 30. A small file may unpack to more, as that costs little.
_MOST_UNPACKED = 100
_ALWAYS_UNPACKED = 32 << 20

# Once glibc has freed a block this large, it reuses the pieces' memory, and no longer returns each
# to the system. That saves a fifth of the time for files of a few pieces.
bytes(8 * _PIECE)


def require_unpackable(unpacked: int, packed: int) -> None:
    """Refuse an archive that would take far more memory than its size lets one expect."""
    if unpacked > max(_ALWAYS_UNPACKED, _MOST_UNPACKED * packed):
        raise ValueError(
            f"it unpacks to over {_MOST_UNPACKED} times its size, which no recording does: if it "
            "is one, unpack it first"
        )


def decoded(
    data: bytes, encoding: str | None = None, earlier: str | None = None
) -> tuple[str, str | None]:
    """Give the text and its encoding: by its mark, or else UTF-8, the user's or Windows-1252."""
    # Text without a mark is mostly UTF-8, and a folder of trials need not wait for the detector.
    if data and data[0] < 128 and earlier in (None, "utf-8"):
        with suppress(UnicodeDecodeError):
            return data.decode(), "utf-8"
    from bs4 import UnicodeDammit  # Standard input's titles must not need it.

    found = UnicodeDammit(
        data, [earlier] if earlier else [], user_encodings=["utf-8", encoding or "utf-8", "cp1252"]
    )
    return found.unicode_markup or "", found.original_encoding


def _pieces(
    opener: Callable[[], IO[bytes]], encoding: str | None, packed: int | None
) -> Iterator[str]:
    """Give whole lines that end in a line feed, and then what follows the last one."""
    # Without its mark, UTF-16 would pass for UTF-8.
    earlier = encoding if (encoding or "").lower().endswith(("le", "be")) else None
    newlines, rest, total = IncrementalNewlineDecoder(None, True), "", 0
    with opener() as file:
        while data := file.read(_PIECE):
            # In all these encodings, a character ends at an even place after two ASCII bytes.
            while max(data[-2:]) > 127 and len(data) < _PIECE + 4096 and (more := file.read(2)):
                data += more
            total += len(data)
            require_unpackable(total, packed or total)
            text, earlier = decoded(data, encoding, earlier)
            if "\0" in text:
                raise ValueError(
                    _not_text(data) if total == len(data) else "it is damaged: it holds NUL bytes"
                )
            text = rest + newlines.decode(text)
            end = text.rfind("\n") + 1
            text, rest = text[:end], text[end:]
            if len(rest) > _LONGEST_LINE:
                raise ValueError(
                    f"a line may have {_LONGEST_LINE:,} characters: save a signal as a column"
                )
            yield from filter(None, [text])
            stop_if_asked()
    yield from filter(None, [rest + newlines.decode("", True)])


def _not_text(start: bytes) -> str:
    if start.startswith(b"PK"):
        return "it is a zip archive or an Excel workbook, and no text: unpack it, or name it .xlsx"
    if start.startswith(b"\x1f\x8b"):
        return "it is packed with gzip: add .gz to its name"
    return "it is not text in UTF-8, in Windows-1252 or in UTF-16 with its mark: save it as UTF-8"


class Text:
    """Text that is read once. Its start, of up to 1 MB, can be looked at first."""

    def __init__(self, pieces: Iterable[str]) -> None:
        self._rest = iter(pieces)
        self.start = next(self._rest, "")
        # A small file's last line comes apart if it has no end.
        if len(self.start) < _PIECE // 4:
            self.start += next(self._rest, "")

    @classmethod
    def of(cls, path: Path, encoding: str | None) -> "Text":
        """Read a file, which may be packed."""
        if opener := OPENERS.get(path.suffix.lower()):
            return cls.packed(partial(opener, path), path.stat().st_size, encoding)
        return cls(_pieces(lambda: path.open("rb"), encoding, None))

    @classmethod
    def packed(
        cls, opener: Callable[[], IO[bytes]], size: int | None, encoding: str | None
    ) -> "Text":
        """Read what `opener` unpacks from that many bytes."""
        return cls(_pieces(opener, encoding, size))

    @staticmethod
    def peek(path: Path) -> str:
        """Give the first lines of a file, for telling what it is."""
        with OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
            data = file.read(2048)
        # A character that the cut has split must not pass for another encoding.
        while len(data) > 1024 and max(data[-2:]) > 127:
            data = data[:-2]
        return "\n".join(decoded(data)[0].splitlines()) + "\n"

    def whole(self) -> str:
        """Give it all."""
        return "".join([self.start, *self._rest])

    def pieces(self, offset: int = 0) -> Iterator[tuple[str, bool]]:
        """Give whole lines from a place in its start on, and whether they are the last."""
        held = self.start[offset:]
        for piece in self._rest:
            # The last piece must be long enough to hold a footer, and rows to compare with.
            if len(piece) < _PIECE // 64:
                held += piece
            else:
                yield held, False
                held = piece
        yield held, True

    def changed(self, change: Callable[[str], str]) -> "Text":
        """Pass its lines through a function."""
        return Text(map(change, chain([self.start], self._rest)))

    def sections(self, opening: str) -> Iterator["Text"]:
        """Give each part that starts with a line that opens so."""

        def numbered() -> Iterator[tuple[int, str]]:
            number = 0
            for piece, _ in self.pieces():
                first, *others = piece.split(f"\n{opening}")
                number += first.startswith(opening)
                yield number, first + "\n" * bool(others)
                for place, other in enumerate(others, 1):
                    number += 1
                    yield number, opening + other + "\n" * (place < len(others))

        for _, parts in groupby(numbered(), lambda part: part[0]):
            yield Text(piece for _, piece in parts)
