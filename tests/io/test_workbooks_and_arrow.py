"""Recordings in Excel, Parquet and Feather files."""

import zipfile
from datetime import datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf

EDA = np.linspace(1, 2, 80).round(3)
SECONDS = np.arange(80) / 4
START = datetime(2024, 3, 1, 23, 59, 50)
MOMENTS = [START + timedelta(seconds=second) for second in SECONDS]


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


class TestWorkbook:
    @pytest.mark.parametrize(
        "times",
        [
            SECONDS,
            MOMENTS,
            [moment.time() for moment in MOMENTS],
            [moment - START for moment in MOMENTS],
        ],
        ids=["seconds", "dates", "times of day", "durations"],
    )
    def test_each_kind_of_time_cell(self, tmp_path, times):
        path = workbook(tmp_path / "x.xlsx", data=[["Time", "EDA"], *zip(times, EDA, strict=True)])
        recording = pf.io.read(path)
        assert_array_equal(recording["EDA"].values, EDA)
        assert recording["EDA"].fs == 4
        assert (recording.start_time == START) == (times is MOMENTS)

    def test_a_sheet_as_people_lay_it_out(self, tmp_path):
        rows = [[None, time, 1000 / eda, None] for time, eda in zip(SECONDS, EDA, strict=True)]
        rows[20][2], rows[21][2], rows[30][3] = "#N/A", None, "hot, left"
        head = [[], [None, "Session 1"], [], [None, "Time (s)", "GSR\n(kOhm)", "Marker"]]
        path = workbook(tmp_path / "x.xlsx", notes=[["Age", 31]], empty=[], data=head + rows)
        recording = pf.io.read(path)
        assert_allclose(recording["GSR"].values, np.r_[EDA[:20], np.nan, np.nan, EDA[22:]])
        assert recording.events.tolist() == [(7.5, "hot, left")]

    def test_one_of_several_tables_must_be_named(self, tmp_path):
        rest, heat = ([["EDA"], *([sample] for sample in values)] for values in (EDA, 2 * EDA))
        path = workbook(tmp_path / "x.xlsx", rest=rest, heat=heat)
        with pytest.raises(ValueError, match=r"\['rest', 'heat'\]: name one as sheet"):
            pf.io.read(path, fs=4)
        with pytest.raises(ValueError, match="no sheet 'cold'"):
            pf.io.read(path, fs=4, sheet="cold")
        assert_array_equal(pf.io.read(path, fs=4, sheet="heat")["EDA"].values, 2 * EDA)

    def test_another_zip_is_no_workbook(self, tmp_path):
        with zipfile.ZipFile(tmp_path / "x.xlsx", "w") as archive:
            archive.writestr("x.csv", "1")
        with pytest.raises(ValueError, match=r"x\.xlsx: it is no Excel workbook"):
            pf.io.read(tmp_path / "x.xlsx")


@pytest.fixture(params=["parquet", "feather"])
def saved(request, tmp_path):
    def save(table):
        path = tmp_path / f"x.{request.param}"
        if isinstance(table, pl.DataFrame):
            (table.write_parquet if request.param == "parquet" else table.write_ipc)(path)
        else:
            getattr(table, f"to_{request.param}")(path)
        return path

    return save


class TestArrow:
    @pytest.mark.parametrize("name", ["time", None])
    @pytest.mark.parametrize(
        "index",
        [
            pd.Index(SECONDS),
            pd.to_timedelta(SECONDS, "s"),
            pd.DatetimeIndex(MOMENTS),
            pd.DatetimeIndex(MOMENTS, tz="Europe/Berlin"),
        ],
        ids=["seconds", "durations", "dates", "zoned"],
    )
    def test_an_index_is_a_clock_and_keeps_its_gap(self, saved, index, name):
        table = pd.DataFrame({"EDA (nS)": 1000 * EDA}, index.rename(name)).drop(index[40:44])
        recording = pf.io.read(saved(table))
        assert_allclose(recording["EDA"].values, np.r_[EDA[:40], [np.nan] * 4, EDA[44:]])
        assert recording["EDA"].fs == 4
        assert recording.start_time == (index[0] if isinstance(index[0], datetime) else None)

    @pytest.mark.parametrize(
        ("zone", "hours"), [("Europe/Berlin", 1), ("UTC", 0), ("-03:30", -3.5)]
    )
    def test_a_clock_keeps_its_zone_and_runs_on_into_summer_time(self, saved, zone, hours):
        times = pd.date_range("2024-03-31 00:59:50Z", periods=len(EDA), freq="250ms")
        recording = pf.io.read(saved(pd.DataFrame({"time": times.tz_convert(zone), "EDA": EDA})))
        assert_allclose(recording["EDA"].values, EDA)
        assert recording.start_time == times[0]
        assert recording.start_time.utcoffset().total_seconds() == 3600 * hours

    def test_rows_that_pandas_dropped_are_a_gap(self, saved):
        table = pd.DataFrame({"EDA": EDA}).drop([40, 41])
        values = pf.io.read(saved(table), fs=4)["EDA"].values
        assert_array_equal(values, np.r_[EDA[:40], np.nan, np.nan, EDA[42:]])

    def test_polars_nulls_categories_and_lists(self, saved):
        table = pl.DataFrame(
            {
                "time_ms": (1000 * SECONDS).astype(int),
                "EDA": [None, *EDA[1:]],
                "event": pl.Series([None] * 8 + ["hot"] + [None] * 71, dtype=pl.Categorical),
                "extras": [[1]] * 80,
                "bytes": [b"\xff"] * 80,
            }
        )
        recording = pf.io.read(saved(table))
        assert_array_equal(recording["EDA"].values, np.r_[np.nan, EDA[1:]])
        assert (list(recording.signals), recording.events.tolist()) == (["EDA"], [(2, "hot")])

    def test_subjects_are_recordings(self, saved):
        columns = {"subject": np.repeat([7, 8], 80), "time": np.tile(SECONDS, 2)}
        path = saved(pd.DataFrame(columns | {"EDA": np.r_[EDA, 2 * EDA]}))
        assert_array_equal(pf.io.read(path, subject="8")["EDA"].values, 2 * EDA)

    @pytest.mark.parametrize("kept", [slice(-30), np.r_[:12, [0] * 300, -900:0]])
    def test_a_damaged_file(self, saved, kept):
        path = saved(pd.DataFrame({"time": SECONDS, "EDA": EDA}))
        path.write_bytes(np.frombuffer(path.read_bytes(), np.uint8)[kept].tobytes())
        with pytest.raises(ValueError, match=r"x\.\w+: it is no \w+ file, or it is [^(]*$"):
            pf.io.read(path)


def test_a_folder_of_mixed_formats(tmp_path):
    table = pd.DataFrame({"time": SECONDS, "EDA": EDA})
    table.to_csv(tmp_path / "S0.csv", index=False)
    table.to_parquet(tmp_path / "S1.parquet")
    table.to_feather(tmp_path / "S2.feather")
    table.to_excel(tmp_path / "S3.xlsx", index=False)
    (tmp_path / "~$S3.xlsx").write_bytes(b"Excel's lock")
    features = pf.io.extract(tmp_path, signal="EDA", window=20, keep_flagged=True)
    assert features["subject"].tolist() == ["S0", "S1", "S2", "S3"]
    assert_array_equal(features[pf.feature_names("hcf")], pf.hcf(np.tile(EDA, (4, 1)), fs=4))


def test_an_e4_file_in_a_workbook_is_no_column_of_samples(tmp_path):
    path = workbook(tmp_path / "x.xlsx", data=[[1644227574], [4], *([sample] for sample in EDA)])
    with pytest.raises(ValueError, match="Empatica E4 file that was saved as a workbook"):
        pf.io.read(path, fs=4, signals="EDA")
