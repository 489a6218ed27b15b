"""Writes a page that needs no other file. Users' text in it is escaped, or part of an image."""

import warnings
from base64 import b64encode
from collections.abc import Iterable
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Literal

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


def picture(caption: str, figure: "Figure", kind: Literal["svg", "png"] = "svg") -> Picture:
    """Store a figure, and close it. A signal's many points are smaller as PNG."""
    pyplot = require("matplotlib.pyplot", "plot")
    image = BytesIO()
    # The browser sets an SVG's text, and has the letters that matplotlib's font lacks.
    with pyplot.rc_context({"svg.fonttype": "none", "svg.hashsalt": ""}), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|constrained_layout not applied")
        figure.savefig(image, format=kind, dpi=120, metadata={"Date": None})
    pyplot.close(figure)
    media = "svg+xml" if kind == "svg" else kind
    return Picture(caption, f"data:image/{media};base64,{b64encode(image.getvalue()).decode()}")


def write_page(path: Path, title: str, sections: Iterable[Section]) -> None:
    """Write the page whole, or not at all."""
    source = files(__package__).joinpath("page.html.j2").read_text("utf-8")
    template = require("jinja2", "plot").Template(source, autoescape=True, trim_blocks=True)
    page = template.render(start=PAGE_START, title=title, sections=sections, version=__version__)
    with replacing(path) as draft:
        draft.write_text(page, "utf-8", "backslashreplace")
