"""Completes docstrings, so that each stands alone while their shared text is written once."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])

_SECTIONS = ["", "Parameters", "Returns", "Yields", "Raises", "Attributes", "Examples"]
_HEADING = re.compile(r"(?m)^(\w+)\n-{3,}\n")
_ENTRY = re.compile(r"(?m)^\S.*(?:\n +.*)*")

COMMON = """
Parameters
----------
features : list of str, optional
    The columns to give, in this order. By default they are the set's usual ones, which
    `painfeat.describe` lists and defines.
axis : int
    The time axis.
nan_policy : {"raise", "propagate"}
    Whether NaN or infinity raises a ``ValueError``, or makes the result of its window NaN.
n_jobs : int, optional
    The most threads to use. The default is all cores, capped by ``OMP_NUM_THREADS``.
"""


def documented(*sources: str | Callable[..., object]) -> Callable[[F], F]:
    """Describe each parameter that a docstring leaves out, from the first source that has it.

    A source is another function, or a text in the form of a docstring. A text also adds its
    opening paragraphs, and the sections that the docstring lacks. The last source is `COMMON`.
    """

    def complete(target: F) -> F:
        if not target.__doc__:  # Under python -OO.
            return target
        own = _sections(target.__doc__)
        entries = _ENTRY.findall(own.get("Parameters", ""))
        # A class's signature ends with its rate, which a reader needs first.
        names = sorted(
            inspect.signature(target).parameters,
            key=lambda name: not (name == "fs" and inspect.isclass(target)),
        )
        lacking = set(names).difference(*map(_names, entries))
        for source in (*sources, COMMON):
            other = _sections(source if isinstance(source, str) else source.__doc__ or "")
            for entry in _ENTRY.findall(other.get("Parameters", "")):
                if lacking.issuperset(_names(entry)):
                    entries.append(entry)
                    lacking.difference_update(_names(entry))
            if isinstance(source, str):
                own = other | own | {"": f"{own['']}\n\n{other['']}".strip()}
        entries.sort(key=lambda entry: names.index(_names(entry)[0]))
        own["Parameters"] = "\n".join(entries)
        target.__doc__ = "\n\n".join(
            f"{title}\n{'-' * len(title)}\n{own[title]}".lstrip()
            for title in sorted(own, key=_SECTIONS.index)
        )
        return target

    return complete


def _sections(docstring: str) -> dict[str, str]:
    parts = ["", *_HEADING.split(inspect.cleandoc(docstring))]
    return {title: text.strip() for title, text in zip(parts[::2], parts[1::2], strict=True)}


def _names(entry: str) -> list[str]:
    return re.findall(r"\w+", entry.splitlines()[0].partition(":")[0])
