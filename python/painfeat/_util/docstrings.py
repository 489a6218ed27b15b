"""Completes docstrings, so that each stands alone while their shared text is written once."""

import inspect
import re
from collections.abc import Callable
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])

_SECTIONS = ["", "Parameters", "Returns", "Yields", "Raises", "Attributes", "Examples"]
_HEADING = re.compile(r"(?m)^(\w+)\n-{3,}\n")
_PARAMETER_ENTRY = re.compile(r"(?m)^\S.*(?:\n +.*)*")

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
        sections = _sections(target.__doc__)
        entries = _PARAMETER_ENTRY.findall(sections.get("Parameters", ""))
        names = list(inspect.signature(target).parameters)
        if inspect.isclass(target):  # Its signature ends with `fs`, which a reader needs first.
            names.sort(key=lambda name: name != "fs")
        undescribed = set(names).difference(*map(_parameters_of, entries))
        for source in (*sources, COMMON):
            source_sections = _sections(source if isinstance(source, str) else source.__doc__ or "")
            for entry in _PARAMETER_ENTRY.findall(source_sections.get("Parameters", "")):
                if undescribed.issuperset(_parameters_of(entry)):
                    entries.append(entry)
                    undescribed.difference_update(_parameters_of(entry))
            if isinstance(source, str):
                opening = f"{sections['']}\n\n{source_sections['']}".strip()
                sections = source_sections | sections | {"": opening}
        entries.sort(key=lambda entry: names.index(_parameters_of(entry)[0]))
        sections["Parameters"] = "\n".join(entries)
        target.__doc__ = "\n\n".join(
            f"{title}\n{'-' * len(title)}\n{sections[title]}".lstrip()
            for title in sorted(sections, key=_SECTIONS.index)
        )
        return target

    return complete


def _sections(docstring: str) -> dict[str, str]:
    """Give the text under each heading. The opening paragraphs have an empty heading."""
    parts = ["", *_HEADING.split(inspect.cleandoc(docstring))]
    return {title: text.strip() for title, text in zip(parts[::2], parts[1::2], strict=True)}


def _parameters_of(entry: str) -> list[str]:
    return re.findall(r"\w+", entry.splitlines()[0].partition(":")[0])
