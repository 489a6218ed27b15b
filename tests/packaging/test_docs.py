"""The examples in the docs and docstrings run, and print what they show."""

import doctest
import re
import runpy
import shlex
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pytest

import painfeat as pf
from painfeat._cli import main
from painfeat._features.autonomic import MEASURES
from painfeat._features.sets import SETS
from support import signals
from support.layouts import write_biovid

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [pf, pf.bow, pf.datasets, pf.evaluate, pf.face, pf.fnirs, pf.io, pf.learned, pf.plot]
PUBLIC = [getattr(module, name) for module in MODULES for name in module.__all__]
COMMAND = re.compile(r"(?m)^painfeat ((?:extract|evaluate|compare) .*)")


@pytest.fixture(autouse=True)
def folder_with_a_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    spans = "subject,start_s,end_s,stage,pain\n"
    for seed in range(3):
        np.savez(f"study/S0{seed}.npz", eda=signals.eda(1200, 8, seed), eda_fs=8)
        spans += f"S0{seed},0,60,rest,0\nS0{seed},75.5,135.5,heat,1\n"
    Path("spans.csv").write_text(spans)
    yield
    plt.close("all")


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


@pytest.mark.parametrize(
    "page", [p for p in PAGES if COMMAND.search(p.read_text("utf-8"))], ids=lambda p: p.name
)
def test_page_commands(page):
    write_biovid(Path("PartA"), n_trials=2)
    for command in COMMAND.findall(page.read_text("utf-8").replace("\\\n", "")):
        # The networks would train for minutes here, and have tests of their own.
        short = command.replace(",mlp,cnn,convlstm,autoencoder", " --repeats 1 --jobs 1")
        assert main(shlex.split(short)) == 0, command


def test_the_readmes_picture_can_be_drawn_again(monkeypatch):
    monkeypatch.setattr(sys, "argv", ["", "eda.png"])
    runpy.run_path(str(ROOT / "examples" / "readme_picture.py"))
    assert plt.imread("eda.png").shape == plt.imread(ROOT / "docs" / "eda.png").shape


@pytest.mark.parametrize("feature_set", sorted(set(SETS) - {"combined"}))
def test_the_catalogue_is_current(feature_set):
    features = MEASURES if feature_set == "autonomic" else pf.describe(feature_set)
    rows = [f"| `{name}` | {unit} | {text} |\n" for name, unit, text in features]
    table = "".join(rows)
    assert table in (ROOT / "docs" / "features.md").read_text("utf-8"), f"it should hold:\n{table}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []
