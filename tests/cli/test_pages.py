"""The page of ``evaluate --report``, and pictures of signals."""

import sys
from base64 import b64decode
from pathlib import Path
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

import painfeat as pf
from painfeat._cli import main
from support import signals
from support.layouts import write_biovid
from support.studies import SUBJECTS, X, Y

HOSTILE = '<script>alert("$x^$")</script>&amp;{{ 7*7 }}痛'


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def page():
    soup = BeautifulSoup(Path("page.html").read_text("utf-8"), "html.parser")
    assert not soup.select("script, link, iframe, [href], [src]:not([src^='data:image/'])")
    assert not plt.get_fignums()
    return soup


def section(soup, title):
    return next(heading.parent for heading in soup.find_all("h2") if heading.text.startswith(title))


def stored(image):
    return b64decode(image["src"].partition(",")[2])


def test_the_report_holds_the_scores_and_what_qualifies_them(capsys):
    write_biovid(Path("PartA"), n_subjects=3, n_trials=2)
    sets = ["--features", "hcf,catch22"]
    cutting = ["PartA", "--signal", "gsr", "--set", "catch22.edition=0.4"]
    assert main(["extract", *cutting, *sets, "-o", "t.csv"]) == 0
    options = ["--model", "knn", "--tune", "--repeats", "1", "--seed", "7", "--jobs", "1"]
    outputs = ["--test", "t", "--report", "page.html", "--predictions", "p.csv"]
    assert main(["evaluate", "t.csv", *sets, *options, *outputs]) == 0
    soup, printed = page(), " ".join(capsys.readouterr().out.split())
    for title in ("Scores", "Against chance", "Paired t-tests", "Tuning"):
        for row in section(soup, title).select("tbody tr"):
            assert " ".join(row.get_text(" ").split()) in printed
    pictures = {"Scores": 4, "Confusion": 8, "Top features": 2}
    assert {title: len(section(soup, title).select("img")) for title in pictures} == pictures
    assert b"mean over subjects" in stored(section(soup, "Scores").img)
    methods = section(soup, "Methods").text
    for words in ("edition = 0.4", "min_amplitude = 0.05", "[1, 3, 5, 7, 9]", "seeds from 7"):
        assert words in methods
    references = section(soup, "References").text
    assert ("Lubba" in references, "Holm" in references, "Greco" in references) == (
        True,
        True,
        False,
    )

    rows = pd.read_csv("p.csv").query("features == 'hcf' and level == 4")
    assert all(
        f"-{'BL1' if truth == 0 else 'PA4'}-" in name
        for name, truth in rows[["source", "truth"]].values
    )
    accuracy = (rows["truth"] == rows["prediction"]).mean()
    assert f"hcf knn 4 3 12 {accuracy:.3f}" in printed


@pytest.mark.filterwarnings("ignore:subject")
@pytest.mark.parametrize("protocol", ["levels", "classifiers"])
def test_users_text_stays_text_in_a_report(protocol):
    names = {"subject": np.where(SUBJECTS == "a", HOSTILE, SUBJECTS), "quality": "ok"}
    table = pd.DataFrame(names | {HOSTILE: np.where(Y > 0, HOSTILE, "rest"), "<i>": X[:, 0]})
    table.loc[table["subject"] == "f", ["<i>", "quality"]] = np.nan, "<b>"
    table.to_csv("t.csv", index=False)
    options = ["--features", "<i>", "--model", "lda", "--protocol", protocol, "--jobs", "1"]
    assert main(["evaluate", "t.csv", *options, "--report", "page.html"]) == 0
    soup = page()
    assert not soup.select("i, b")
    assert HOSTILE in soup.h1.text
    left_out = section(soup, "Flags")
    assert "No usable window: f." in left_out.text
    assert [cell.text for cell in left_out.select("td")] == [
        *("<b>", "36", "36", "24", "12"),
        *("ok", "180", "0", "120", "60"),
    ]
    drawing = ElementTree.fromstring(stored(section(soup, "Confusion").img))
    assert HOSTILE in drawing.itertext()


def test_the_report_counts_each_flag_also_where_the_window_is_scored():
    quality = np.tile(["ok", "eda_repaired", "eda_repaired+bvp_no_beats", "bvp_no_beats"], 54)
    table = pd.DataFrame({"subject": SUBJECTS, "quality": quality, "level": Y > 0, "x": X[:, 0]})
    table.assign(x=table["x"].mask(quality == "bvp_no_beats")).to_csv("t.csv", index=False)
    assert (
        main(["evaluate", "t.csv", "--features", "x", "--jobs", "1", "--report", "page.html"]) == 0
    )
    rows = [row.get_text(" ").split() for row in section(page(), "Flags").select("tbody tr")]
    assert rows == [
        ["bvp_no_beats", "108", "54", "36", "72"],
        ["eda_repaired", "108", "0", "36", "72"],
        ["ok", "54", "0", "18", "36"],
    ]


def test_a_regression_has_a_report_too():
    pd.DataFrame(X, columns=list("xyz")).assign(subject=SUBJECTS, level=Y).to_csv(
        "t.csv", index=False
    )
    options = "--features x+y+z --protocol independent --model linear --top 1,3 --jobs 1"
    assert main(["evaluate", "t.csv", *options.split(), "--report", "page.html"]) == 0
    soup = page()
    assert section(soup, "Scores").figcaption.text == "By the number of features"
    assert "no record" in section(soup, "Methods").text


def test_a_missing_extra_is_named_before_the_work(monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "jinja2", None)
    assert main(["evaluate", "absent.csv", "--report", "page.html"]) == 1
    assert '".[plot]"' in capsys.readouterr().err


@pytest.mark.parametrize("name", ["EDA", "ECG", "other"])
def test_rejected_windows_are_shaded(name):
    x = signals.ecg(60_000, 1000) if name == "ECG" else signals.eda(60_000, 1000)
    x[[21_000, 39_000]] = np.nan
    figure = pf.plot.signal(pf.io.Signal(x, fs=1000, name=name), start=25)
    (shade,) = (area for area in figure.axes[0].collections if area.get_label() == "flagged window")
    assert [outline.get_extents().intervalx.tolist() for outline in shade.get_paths()] == [[25, 40]]
    plt.close(figure)


def test_a_long_line_keeps_its_extremes():
    x = np.random.default_rng(0).normal(size=1_000_000)
    figure = pf.plot.signal(pf.io.Signal(x, fs=1000, name="other"))
    drawn = figure.axes[0].lines[0].get_ydata()
    assert (len(drawn), drawn.min(), drawn.max()) == (8000, x.min(), x.max())
    plt.close(figure)


def test_the_methods_count_what_was_repaired_and_left_out():
    assert main(["simulate", "study"]) == 0
    cutting = "study/recordings --labels study/labels.csv --signal EDA --window 10"
    assert main(["extract", *cutting.split(), "--features", "tvsymp", "-o", "t.csv"]) == 0
    assert (
        main(["evaluate", "t.csv", "--repeats", "1", "--jobs", "1", "--report", "page.html"]) == 0
    )
    soup = page()
    for words in (
        "Windows lasted 10 s.",
        "Of 320 windows, 16 were left out",
        "In 8 of the windows",
    ):
        assert words in section(soup, "Methods").text
    assert "10.1152/ajpregu.00180.2016" in section(soup, "References").text
