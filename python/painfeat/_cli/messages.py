"""What the command says on standard error, and its exit statuses."""

import sys

FAILED = 1
#: This is the status that argparse gives for a wrong option.
MISUSED = 2
SOME_FILES_FAILED = 3
UNCHECKED = "motion could not be checked in {:,} window(s) without usable acceleration"


def say(message: str) -> None:
    """Print one line, clear of the progress bar."""
    line = " ".join(message.splitlines())
    write = sys.modules["tqdm"].tqdm.write if "tqdm" in sys.modules else print
    write(f"painfeat: {line}", file=sys.stderr)


def error_message(error: Exception) -> str:
    """Give an error's message as a user should read it."""
    if isinstance(error, OSError) and error.strerror and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return "there is not enough memory: read fewer signals, or split the file"
    return str(error) or type(error).__name__
