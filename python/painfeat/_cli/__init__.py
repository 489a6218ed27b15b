"""The ``painfeat`` command."""

import errno
import glob
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from functools import cache
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path

from .._util.arg_names import AS_OPTIONS
from .._util.process import RUNS_AS_COMMAND
from .arguments import parser
from .messages import FAILED, error_message, say
from .option_files import with_option_files

#: What a shell reports for SIGPIPE, which Windows lacks.
_PIPE_CLOSED = 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status."""
    try:
        words = with_option_files(sys.argv[1:] if argv is None else argv)
    except (OSError, ValueError) as error:
        parser().error(error_message(error))
    command_parser = parser(words)
    arguments, unknown = command_parser.parse_known_args(words)
    if unknown:
        command_parser.prog += f" {arguments.command or ''}".rstrip()  # Its help has the options.
        command_parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    if arguments.command is None:
        command_parser.print_help()
        return 0
    token = AS_OPTIONS.set(True)
    try:
        if "inputs" in arguments:
            arguments.inputs = [path for word in arguments.inputs for path in _expanded(word)]
        with warnings.catch_warnings():
            say_once = cache(say)  # Each fold of a model can give the same warning.
            warnings.showwarning = lambda message, *_: say_once(f"warning: {message}")
            # A command is imported only now, so that it loads no library that it does not need.
            status: int = import_module(f".{arguments.command}", __name__).run(arguments)
            return status
    except (ValueError, TypeError, LookupError, OSError, ImportError, MemoryError) as error:
        if _is_closed_pipe(error):  # As after `| head`. Python would complain again when it exits.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return _PIPE_CLOSED
        say(error_message(error))
        return FAILED
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    finally:
        AS_OPTIONS.reset(token)


def _expanded(word: str) -> list[str]:
    """Give the paths that ``*`` and ``?`` stand for, which Windows' shells leave to the program."""
    if Path(word).exists():
        return [word]
    # There, brackets are part of a name. Path.glob would take hidden files, and no absolute path.
    return sorted(glob.glob(word.replace("[", "[[]"))) or [word]  # noqa: PTH207


def _is_closed_pipe(error: Exception) -> bool:
    if os.name == "nt" and isinstance(error, OSError) and error.errno == errno.EINVAL:
        return error.filename is None
    return isinstance(error, BrokenPipeError)


def console() -> int:
    """Run the command as a process of its own, which tidies up when it is told to stop."""
    for name in ("SIGTERM", "SIGHUP", "SIGBREAK"):
        # Under nohup a hang-up is ignored, and must stay so.
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
            signal.signal(getattr(signal, name), lambda number, _: sys.exit(128 + number))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, TextIOWrapper):
            # Windows would give a pipe or a file its code page. A terminal keeps its encoding, and
            # if that lacks a unit's letters it must still get the rest.
            encoding = stream.encoding if stream.isatty() else "utf-8"
            stream.reconfigure(encoding=encoding, errors="backslashreplace")
    RUNS_AS_COMMAND.set(True)
    return main()
