"""The examples in the docs and docstrings run, and print what they show."""

import doctest
import re
from pathlib import Path

import pytest

import painfeat as pf

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [pf, pf.bow, pf.datasets, pf.fnirs]
PUBLIC = [getattr(module, name) for module in MODULES for name in module.__all__]


def assert_examples_pass(text, name):
    test = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert attempted > 0
    assert failed == 0


@pytest.mark.parametrize(
    "page", [p for p in PAGES if "```py" in p.read_text("utf-8")], ids=lambda p: p.name
)
def test_page_examples(page):
    blocks = re.findall(r"```py\w*\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    assert all(block.startswith(">>>") for block in blocks), "only a >>> example is run"
    assert_examples_pass("\n".join(blocks), page.name)


@pytest.mark.parametrize(
    "public", [p for p in PUBLIC if ">>>" in p.__doc__], ids=lambda p: p.__name__
)
def test_docstring_examples(public):
    assert_examples_pass(public.__doc__, public.__name__)


@pytest.mark.parametrize("feature_set", pf._catalogue.FAMILIES)
def test_the_catalogue_is_current(feature_set):
    rows = [f"| `{name}` | {unit} | {text} |\n" for name, unit, text in pf.describe(feature_set)]
    table = "".join(rows)
    assert table in (ROOT / "docs" / "features.md").read_text("utf-8"), f"it should hold:\n{table}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
