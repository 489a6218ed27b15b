"""From files to a table of features, in Python. tests/cli has the command."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from support.layouts import write_study

HCF = pf.feature_names("hcf")


@pytest.fixture
def eda(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return write_study(Path("study"))


def test_every_feature_set_comes_by_name_with_columns_of_its_own(eda):
    table = pf.io.extract("study/b.csv", signal="EDA", fs=8, window=50, features=["hcf", "catch24"])
    assert table.columns.is_unique
    assert table["catch24__std"][0] == pytest.approx(eda["b"].std(ddof=1))


def test_short_and_overlapping_spans_are_reported(eda):
    Path("study/b.csv").rename("S01.csv")
    spans = pd.DataFrame({"subject": "s1", "start_s": [0, 15], "end_s": [20, 22]})
    with pytest.warns(UserWarning, match="shorter than a window|overlap") as caught:
        pf.io.extract("S01.csv", signal="EDA", fs=8, window=10, labels=spans)
    assert len(caught) == 2


def test_without_a_length_each_span_is_a_window(eda):
    spans = pd.DataFrame({"subject": "b", "start_s": [1, 20], "end_s": [6, 50]})
    table = pf.io.extract("study/b.csv", signal="EDA", fs=8, labels=spans)
    assert_array_equal(table[HCF], pf.hcf([eda["b"][8:48], eda["b"][160:]], fs=8))


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        ("subject,from,to\nb,0,9\n", "no header with the columns subject, start_s and end_s"),
        ("subject,start_s,end_s\nb,9,0\n", "line 2 needs a subject, and a start_s before"),
        ("subject,start_s,end_s\nb,0,9\nb,10,soon\n", "line 3, column 'end_s': 'soon'"),
        ("subject,start_s,end_s\nb,0,9,5\n", "line 2 has more cells"),
        ('subject,start_s,end_s\nb,0,"1,200"\n', "decimals or thousands"),
        ("subject;start_s;end_s\nb;0;900\nb;1;1.200\n", "point could mark thousands"),
        ("subject,start_s,end_s,mean\nb,0,20,1\n", "label 'mean' has the name of another column"),
        ("subject,start_s,end_s\nS01,0,20\n", "such as 'S01', match none"),
    ],
)
def test_bad_labels_are_refused(eda, labels, cause):
    Path("labels.csv").write_text(labels)
    with pytest.raises(ValueError, match=cause):
        pf.io.extract("study", signal="EDA", fs=8, window=10, labels="labels.csv")


def test_labels_cannot_mean_two_recordings(eda):
    np.save("study/b.npy", eda["b"])
    spans = pd.DataFrame({"subject": ["b"], "start_s": 0, "end_s": 20})
    files = ["study/b.csv", "study/b.npy"]
    with pytest.raises(ValueError, match="are both subject 'b'"):
        pf.io.extract(files, signal="EDA", fs=8, labels=spans, subject_from="name")
