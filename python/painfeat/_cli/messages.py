"""What the command says on standard error, and its exit statuses."""

import re
import sys

FAILED = 1
#: argparse's own.
MISUSED = 2
SOME_FILES_FAILED = 3

# The library's messages name its keywords, which are options here.
_KEYWORD = re.compile(
    r"(?:(?<=\bgive )|(?<=\bset )|(?<=time_unit or ))"
    r"(fs|time_unit|time|decimal|empty_rows|encoding|window|signal|baseline|subject_from)\b"
)


def say(message: str) -> None:
    """Print one line, clear of the progress bar."""
    line = _KEYWORD.sub(lambda found: f"--{found[0].replace('_', '-')}", " ".join(message.split()))
    write = sys.modules["tqdm"].tqdm.write if "tqdm" in sys.modules else print
    write(f"painfeat: {line}", file=sys.stderr)


def cause(error: Exception) -> str:
    """Word an error for a person."""
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error) or type(error).__name__
