"""The tables of features that each release wrote still open whole."""

import re

import pytest

import painfeat as pf
from painfeat._cli import main


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_table_stored_in_format_1_opens_whole(root, ending):
    table = pf.io.read_features(root / "tests" / "stored" / f"features-1.{ending}")
    assert table.iloc[:, :7].fillna(-1).to_numpy().tolist() == [
        ["007.npy", "007", 0, "ok", "=rest", 0, 5.5],
        ["007.npy", "007", 10, "gap", "heat", 4, -1],
    ]
    assert table.shape == (2, 44)
    assert table.attrs["painfeat"]["parameters"]["window"] == 10


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_two_sets_that_share_column_names_open_whole(root, ending):
    table = pf.io.read_features(root / "tests" / "stored" / f"two-sets-1.{ending}")
    assert table.shape == (8, 5 + 38 + 24)
    assert table.attrs["painfeat"]["parameters"]["features"] == ["hcf", "catch24"]
    assert table["subject"].tolist() == ["a"] * 4 + ["b"] * 4
    for column in ("mean", "catch24__mean"):
        assert table[column].tolist() == pytest.approx([5, 5.25, 6, 6.25] * 2)
    assert table.columns[-2:].tolist() == ["catch24__mean", "catch24__std"]


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_each_of_those_sets_can_be_evaluated(root, ending, capsys):
    path = root / "tests" / "stored" / f"two-sets-1.{ending}"
    options = "--target pain --features hcf,catch24 --model svm --jobs 1"
    assert main(["evaluate", str(path), *options.split()]) == 0
    assert re.findall(r"(?m)^ *(\w+) +svm +1 +2 +8 ", capsys.readouterr().out) == ["hcf", "catch24"]


def test_a_table_of_0_2_0_opens_whole(root):
    path = root / "tests" / "stored" / "responses-2.csv"
    table = pf.io.read_features(path)
    assert ",".join(table) == path.read_text("utf-8").splitlines()[0]
    assert (len(table), table.attrs["painfeat"]["painfeat"]) == (12, "0.2.0")


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_corrected_table_of_0_3_0_opens_whole(root, ending):
    table = pf.io.read_features(root / "tests" / "stored" / f"corrected-0.3.0.{ending}")
    assert table.shape == (10, 10)
    assert table["quality"][:3].tolist() == ["ok", "EDA_rejected", "ok"]
    assert table["BVP__hr"][:2].tolist() == pytest.approx([64.08, 62.92], abs=0.01)
    record = table.attrs["painfeat"]
    assert (record["painfeat"], record["corrections"]["count"]) == ("0.3.0", 1)
