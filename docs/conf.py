"""The settings of the site, which scripts/site builds."""

from sphinx.application import Sphinx

import painfeat

project = "painfeat"
copyright = "2026 The painfeat contributors"
version = release = painfeat.__version__

extensions = [
    "myst_parser",
    "numpydoc",
    "sphinx.ext.autodoc",
    "sphinx.ext.autosummary",
    "sphinx_copybutton",
    "sphinxarg.ext",
]
myst_heading_anchors = 3
smartquotes = False  # They would turn an option's two hyphens into a dash.

# A name in single backticks is a link if it is a function or a class, and else plain code.
default_role = "py:obj"
templates_path = exclude_patterns = ["templates"]
autosummary_ignore_module_all = False
autodoc_typehints = "none"  # The docstrings give the types in words.
numpydoc_show_class_members = False
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_title = f"painfeat {version}"
html_copy_source = False
html_static_path = ["templates/wrap.css"]
html_css_files = ["wrap.css"]
copybutton_exclude = ".gp, .go"  # Prompts and output.


def setup(app: Sphinx) -> None:
    """Leave out the fields of named tuples, which have no text of their own."""

    def is_field(_app: Sphinx, _what: str, _name: str, member: object, *_: object) -> bool | None:
        return str(getattr(member, "__doc__", "")).startswith("Alias for field") or None

    app.connect("autodoc-skip-member", is_field)
