"""The examples in the docs and docstrings run, and print what they show."""

import re
import runpy
import sys

import matplotlib.pyplot as plt
import pytest

import painfeat as pf
from painfeat._features.sets import SETS
from support import examples
from support.examples import PAGES, ROOT

EXAMPLES = examples.on_pages() | examples.in_docstrings()


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example(name, tmp_path):
    examples.assert_passes(name, EXAMPLES[name], tmp_path)


def test_every_block_of_python_is_an_example_that_runs():
    blocks = [block for page in PAGES for block in examples.python_blocks(page)]
    assert {block[:3] for block in blocks} == {">>>"}


def test_the_readmes_picture_can_be_drawn_again(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["", "eda.png"])
    runpy.run_path(str(ROOT / "examples" / "readme_picture.py"))
    plt.close("all")
    assert plt.imread("eda.png").shape == plt.imread(ROOT / "docs" / "eda.png").shape


@pytest.mark.parametrize("feature_set", sorted(set(SETS) - {"combined"}))
def test_the_catalogue_is_current(feature_set):
    features = pf.describe(feature_set)
    if feature_set == "autonomic":  # The page lists each measure once, and not its three columns.
        features = [
            (name.removeprefix("b_"), unit, text.removeprefix("In the baseline. "))
            for name, unit, text in features[::3]
        ]
    rows = [f"| `{name}` | {unit} | {text} |\n" for name, unit, text in features]
    table = "".join(rows)
    assert table in (ROOT / "docs" / "features.md").read_text("utf-8"), f"it should hold:\n{table}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
