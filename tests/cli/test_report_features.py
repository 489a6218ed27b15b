"""The report's picture of each feature by class."""

from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from numpy.testing import assert_array_equal

from painfeat._cli import main
from painfeat._cli.evaluate import report
from painfeat.plot._results import features_by_class

LEVELS = np.tile([0, 1], 12)
NOISE = np.random.default_rng(0).normal(size=(2, 24))


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def section_on(columns, options):
    """Give the section's words, and those in its picture."""
    pd.DataFrame({"subject": np.repeat(["a", "b"], 12)} | columns).to_csv("t.csv", index=False)
    assert main(["evaluate", "t.csv", *options.split(), "--jobs", "1", "--report", "p.html"]) == 0
    soup = BeautifulSoup(Path("p.html").read_text("utf-8"), "html.parser")
    section = soup.find("h2", string="Features by level").parent
    drawing = ElementTree.fromstring(b64decode(section.img["src"].partition(",")[2]))
    return section.text, [text.text for text in drawing.iterfind(".//{*}text")]


def test_each_subject_has_a_line_of_medians():
    subjects, classes = pd.Series(list("aaaaabbc")), pd.Series([10, 10, 10, 2, 5, 2, 10, 5])
    features = pd.DataFrame({"x": [1, 2, 9, 4, np.nan, 6, 8, 7]})
    (axes,) = features_by_class(features, classes, subjects).axes
    plt.close("all")
    lines, alone, middle = (line.get_xydata().T for line in axes.lines)
    assert [label.get_text() for label in axes.get_xticklabels()] == ["2", "5", "10"]
    assert_array_equal(lines, [[0, 2, np.nan, 0, 2, np.nan, 1], [4, 2, np.nan, 6, 8, np.nan, 7]])
    assert_array_equal(alone, [[1], [7]])
    assert_array_equal(middle, [[0, 1, 2], [5, 7, 5]])


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_most_important_come_first_and_the_others_are_counted(monkeypatch):
    monkeypatch.setattr(report, "_MOST_FEATURES", 2)
    columns = {"flat": 1.0, "weak": NOISE[0], "$x^$": LEVELS + NOISE[1] / 10}
    columns["level"] = np.where(LEVELS, "$_^$痛", "rest")
    # Its only number is in a window without a label.
    columns["empty"], columns["level"][0] = [1] + [np.nan] * 23, ""
    options = "--features flat+empty+weak+$x^$ --protocol classifiers --model lda"
    words, drawn = section_on(columns, options)
    assert [text for text in drawn if text in columns] == ["$x^$", "weak"]
    assert {"$_^$痛", "rest"} <= set(drawn)
    assert "Without any value: empty." in words
    assert "Not drawn: the 1 least important." in words


def test_a_continuous_target_is_drawn_in_ranges():
    columns = {"level": np.arange(24) + 0.5, "x": NOISE[0]}
    words, drawn = section_on(columns, "--features x --protocol independent --model linear")
    assert "5 equally wide ranges" in words
    starts = [text.split()[0] for text in drawn if " to " in text]
    assert starts == ["0.5", "5.5", "10.5", "14.5", "19.5"]
