"""Writes a page that needs no other file. Users' text in it is escaped, or part of an image."""

import warnings
from base64 import b64encode
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING

from .. import __version__
from .._pipeline.store import PAGE_START, check_output, replacing
from .._util.extras import require
from .._util.types import AnyPath
from .sections import Picture, Section

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def check_page(path: Path, inputs: Iterable[AnyPath]) -> None:
    """Fail before the work, if the page could not be written after it."""
    check_output(path, inputs, (".html", ".htm"))
    require("jinja2", "plot")
    require("matplotlib", "plot").use("agg")


def picture(caption: str, figure: "Figure") -> Picture:
    """Store a figure, and close it."""
    pyplot = require("matplotlib.pyplot", "plot")
    image = BytesIO()
    # The browser sets an SVG's text, and has the letters that matplotlib's font lacks.
    with pyplot.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure.savefig(image, format="svg", dpi=120, metadata={"Date": None})
    pyplot.close(figure)
    return Picture(caption, f"data:image/svg+xml;base64,{b64encode(image.getvalue()).decode()}")


def write_page(
    path: Path,
    title: str,
    sections: Iterable[Section],
    template: str = "page.html.j2",
    **contents: object,
) -> None:
    """Write the page whole, or not at all. Another `template` may need further `contents`."""
    jinja = require("jinja2", "plot")
    loader = jinja.PackageLoader(__package__, ".")
    layout = jinja.Environment(loader=loader, autoescape=True, trim_blocks=True).get_template(
        template
    )
    parts = layout.generate(
        start=PAGE_START, title=title, sections=sections, version=__version__, **contents
    )
    with (
        replacing(path) as draft,
        draft.open("w", encoding="utf-8", errors="backslashreplace") as file,
    ):
        file.writelines(parts)
