"""The tables of features that 0.1.0 wrote still open whole."""

import pytest

import painfeat as pf


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_table_stored_in_format_1_opens_whole(root, ending):
    table = pf.io.read_features(root / "tests" / "stored" / f"features-1.{ending}")
    assert table.iloc[:, :7].fillna(-1).to_numpy().tolist() == [
        ["007.npy", "007", 0, "ok", "=rest", 0, 5.5],
        ["007.npy", "007", 10, "gap", "heat", 4, -1],
    ]
    assert table.shape == (2, 44)
    assert table.attrs["painfeat"]["parameters"]["window"] == 10
