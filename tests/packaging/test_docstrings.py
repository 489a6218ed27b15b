"""Each public docstring stands alone."""

import inspect
import pydoc
import re

import pytest
from numpydoc.docscrape import NumpyDocString

import painfeat as pf
from support.examples import MODULES
from support.processes import run_python

PUBLIC = {
    f"{module.__name__}.{name}": getattr(module, name)
    for module in MODULES
    for name in module.__all__
    if callable(getattr(module, name))
}
METHODS = {
    f"{title}.{name}": getattr(owner, name)
    for title, owner in PUBLIC.items()
    if inspect.isclass(owner)
    for name, member in vars(owner).items()
    if not name.startswith("_") and isinstance(member, classmethod | staticmethod | type(pf.hcf))
}
EVERY = PUBLIC | METHODS


def described(docstring, section):
    entries = NumpyDocString(docstring)[section]
    assert all(entry.desc or entry.name == "y" for entry in entries)
    return [name for entry in entries for name in re.findall(r"\w+", entry.name)]


@pytest.mark.parametrize("name", EVERY)
def test_no_docstring_sends_the_reader_elsewhere(name):
    pointer = r"(?i)\b(as for `|likewise|(keywords|parameters|settings) (are those )?of `)"
    assert not re.search(pointer, " ".join(inspect.getdoc(EVERY[name]).split()))


@pytest.mark.parametrize("name", EVERY)
def test_each_parameter_is_described_once(name):
    documented, docstring = EVERY[name], inspect.getdoc(EVERY[name])
    found = described(docstring, "Parameters")
    if found or (name in PUBLIC and inspect.isfunction(documented)):
        assert sorted(found) == sorted(set(inspect.signature(documented).parameters) - {"self"})


def test_shared_text_reaches_functions_and_transformers():
    for documented in (pf.scr_peaks, pf.hcf, pf.combined, pf.HCF, pf.Combined):
        assert "The smallest response that is kept, in µS." in documented.__doc__
    for documented in (pf.hcf, pf.hrv, pf.ppg, pf.combined):
        assert "makes the result of its window NaN" in documented.__doc__
    assert "that channel's columns" in pf.Combined.__doc__
    assert "channel" not in pf.combined.__doc__


@pytest.mark.parametrize("name", EVERY)
def test_help_shows_types_by_their_short_names(name):
    assert "numpy._typing" not in "".join(pydoc.render_doc(EVERY[name]).splitlines()[:5])


def test_python_without_docstrings_works():
    code = "import painfeat as pf; print(pf.HCF(fs=4).fit_transform([[5.0] * 10]).shape)"
    assert run_python(code, PYTHONOPTIMIZE="2").strip() == "(1, 38)"
