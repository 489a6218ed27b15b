"""Lets a message name a setting as its reader would type it."""

from contextvars import ContextVar

#: Whether messages are for the command line.
AS_OPTIONS = ContextVar("AS_OPTIONS", default=False)


def arg_name(keyword: str) -> str:
    """Give ``time_unit`` in Python, and ``--time-unit`` on the command line."""
    return f"--{keyword.replace('_', '-')}" if AS_OPTIONS.get() else keyword
