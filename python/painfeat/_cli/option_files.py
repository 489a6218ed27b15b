"""Reads the options that a study keeps in a file, which the command takes as ``@FILE``."""

import re
import shlex
from collections.abc import Sequence
from pathlib import Path


def with_option_files(words: Sequence[str]) -> list[str]:
    """Replace each ``@FILE`` by its options, unless a recording has that very name."""
    expanded = []
    for word in words:
        if word.startswith("@") and not Path(word).exists():
            # argparse would read it in the system's encoding, and not in the one that it has.
            from .._readers.text.decoding import Text

            for line in Text.of(Path(word[1:]), None).whole().splitlines():
                expanded += _words(line.strip())
        else:
            expanded.append(word)
    return expanded


def _words(line: str) -> list[str]:
    """Split a line as a shell does if it has quotes. Without them, a value may hold spaces."""
    if not line or line.startswith("#"):
        return []
    if re.search(r"""(?:^|[\s=])["']""", line):
        lexer = shlex.shlex(line, posix=True)
        # A backslash belongs to a path on Windows.
        lexer.whitespace_split, lexer.escape, lexer.commenters = True, "", ""
        return list(lexer)
    words: list[str] = []
    for part in re.split(r"\s+(?=--[a-z]|-o\s)", line):
        option = re.fullmatch(r"(--?[a-z-]+)\s+(.*)", part)
        words += option.groups() if option else [part]
    return words
