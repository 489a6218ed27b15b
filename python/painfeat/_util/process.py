"""Tells whether painfeat runs as the command, or as a library within another program."""

from contextvars import ContextVar

#: Only the command forks its process, as another program's may not be safe to fork.
RUNS_AS_COMMAND = ContextVar("RUNS_AS_COMMAND", default=False)
