"""A stored table holds the values that `pf.io.extract` gives, whichever way they lie in memory."""

from pathlib import Path

import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from painfeat._cli import main
from support.layouts import write_wristband


@pytest.mark.parametrize("ending", ["csv", "parquet"])
@pytest.mark.parametrize("features", ["EDA:scr", "EDA:combined", "BVP:ppg", "ACC:motion"])
def test_each_value_is_in_its_own_cell(tmp_path, monkeypatch, features, ending):
    monkeypatch.chdir(tmp_path)
    write_wristband(Path("S1"))
    assert main(f"extract S1 --window 30 --features {features} -o t.{ending}".split()) == 0
    expected = pf.io.extract("S1", window=30, features=features)
    assert_array_equal(pf.io.read_features(f"t.{ending}").iloc[:, 5:], expected.iloc[:, 5:])
