"""A table as people save it gives the samples of a clean one, or a message that names the cause."""

import gzip
import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal

import painfeat as pf

EDA = (5 + np.random.default_rng(0).random(60)).round(4)
ROWS = [f"{i / 100:.2f},{value},-0.5\n" for i, value in enumerate(EDA)]
BODY = "".join(ROWS)
CLEAN = "time,EDA,ECG\n" + BODY
COLUMN = "".join(f"{value}\n" for value in EDA)


@pytest.fixture
def read(tmp_path):
    def read(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return pf.io.read(tmp_path / name, **options)

    return read


def timed(times, title="time"):
    return f"{title},EDA\n" + "".join(f"{time},{5 + i}\n" for i, time in enumerate(times))


SAVED = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "quoted decimal commas": re.sub(r"(-?\d+)\.(\d+)", r'"\1,\2"', CLEAN),
    "tabs": CLEAN.replace(",", "\t"),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "spaces": "# " + CLEAN.replace(",", "  "),
    "bars": CLEAN.replace(",", "|"),
    "BOM": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN[:-1],
    "letter case": "TIME,eda,Ecg\n" + BODY,
    "another name": "t,GSR,EKG\n" + BODY,
    "blank rows": "\n" + CLEAN.replace("\n0.1", "\n\n  \n,,\n0.1") + ",,\n\n",
    "title": "Heat study, 12 May 2024\n\n" + CLEAN,
    "padded title": "Subject,7,\nRate,100,\n,,\n" + CLEAN,
    "title and a setting": "Pain study,,\nRate,100,Hz\n" + CLEAN,
    "spaces and units": "Time (s) EDA (uS) ECG\n" + BODY.replace(",", " "),
    "group names": ",Left hand,Chest\n" + CLEAN,
    "units row": "time,EDA,ECG\ns,µS,mV\n" + BODY,
    "units in titles": "Time (s),EDA [uS],ECG (mV)\n" + BODY,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "all quoted, with spaces": re.sub(r"[^,\n]+", r' "\g<0>"', CLEAN),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "row numbers": "," + "time,EDA,ECG\n" + "".join(f"{i},{row}" for i, row in enumerate(ROWS)),
    "a column of text": "note,time,EDA,ECG\n" + "".join(f'"a, b",{row}' for row in ROWS),
    "typographic minus": CLEAN.replace("-", "−"),
}


@pytest.mark.parametrize("form", SAVED)
def test_as_people_save_it(read, form):
    recording = read(SAVED[form])
    assert len(recording.signals) == 2
    assert recording["EDA"].fs == 100
    assert_array_equal(recording["EDA"].values, EDA)
    assert_array_equal(recording["ECG"].values, np.full(60, -0.5))


@pytest.mark.parametrize(
    "content",
    [
        COLUMN,
        "EDA\n" + COLUMN + "\n\n",
        "EDA\n" + COLUMN.replace(".", ","),
        'Study\n""\nEDA\nµS\n' + COLUMN,
    ],
)
def test_one_column(read, content):
    assert_array_equal(read(content, fs=4, signals="EDA")["EDA"].values, EDA)


def test_compressed_and_other_encodings(read):
    assert_array_equal(read(gzip.compress(CLEAN.encode()), "t.CSV.gz")["EDA"].values, EDA)
    windows = SAVED["units row"].encode("cp1252")
    assert read(windows, encoding="cp1252")["EDA"].unit == "µS"
    assert read(windows)["EDA"].unit == "µS"


@pytest.mark.parametrize("columns", [["EDA"], ["EDA", "ECG"], [0, 1]])
@pytest.mark.parametrize("missing", [0, 7, 59])
def test_what_pandas_writes_for_a_missing_sample_is_a_gap(read, columns, missing):
    table = pd.DataFrame(dict.fromkeys(columns, EDA))
    table.iloc[missing, 0] = np.nan
    recording = read(table.to_csv(index=False), fs=4)
    assert_array_equal(recording[str(columns[0])].values, table.iloc[:, 0])


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=30))
def test_every_float_keeps_its_bits(tmp_path_factory, values):
    path = tmp_path_factory.getbasetemp() / "floats.csv"
    path.write_text("x;y\n" + "".join(f"{value!r};0\n".replace(".", ",") for value in values))
    assert pf.io.read(path, fs=1)["x"].values.tolist() == values


@pytest.mark.parametrize(
    ("title", "values", "expected"),
    [
        ("EDA (nS)", 5000, 5),
        ("EDA [S]", 5e-6, 5),
        ("GSR (mS)", 0.005, 5),
        ("EDA_uS", 5, 5),
        ("EDA (nanosiemens)", 5000, 5),
        ("EDA (millisiemens)", 0.005, 5),
        ("EDA..kOhm.", 200, 5),
        ("GSR-kiloohms", 200, 5),
        ("EDA (megohm)", 0.2, 5),
        ("left hand (µS)", 5, 5),
        ("GSR CAL (kOhms)", 200, 5),
        ("GSR CAL (µSiemens)", 5, 5),
        ("EDA (Ω)", 500_000, 2),
    ],
)
def test_eda_is_converted_to_microsiemens(read, title, values, expected):
    signal = read(f"{title},ECG\n" + f"{values},0\n" * 3, fs=4)["EDA"]
    assert (signal.unit, signal.values[0]) == ("µS", pytest.approx(expected))


REFUSED = {
    "": "it is empty",
    "time,EDA\n": "no rows of numbers",
    "EDA,ECG\n5.1,0.5\n": "no sampling rate and no known time column: give fs",
    CLEAN.replace(f",{EDA[0]},", ",about 5,"): "line 2, column 'EDA': 'about 5' is not a number",
    CLEAN.replace(f",{EDA[9]},", ",#DIV/0!,").replace("\n", "\r\n"): "line 11, column 'EDA'",
    CLEAN + "\n\nMean,5.5,0\n": "line 64, column 'time'",
    CLEAN.replace(".", ","): "both between cells and as the decimal mark",
    CLEAN.replace("0.50,", "0.50,1,"): "line 52 has more cells",
    CLEAN.replace("0.50,", '"0.50,'): "a quote",
    "time;EDA\n0,5;1.234\n1,0;1.235\n": "one decimal mark and no thousands separators",
    "EDA\tECG\n1,234\t998\n1,235\t999\n": "could mark decimals or thousands",
    "5,12\n5,13\n5,14\n": "two columns or one with a decimal comma",
    "EDA\n5.1\n\n5.2\n": "line 3 is an empty row",
    "EDA,ECG\n5.1,0\n,\n5.2,0\n": "line 3 is an empty row",
    CLEAN.replace("0.30,", "0.10,"): "time runs backwards at line 32",
    CLEAN.replace("0.30,", ","): "line 32 has no time",
    CLEAN.replace("0.30,", "0.29,"): "uneven: 0 at line 32",
    CLEAN.replace("0.59,", "1e9,"): "time jumps by 1e\\+09 s at line 61",
    timed([0, 0.5, 1]): "steps of 0.5 and no unit",
    "time,EDA\nticks,uS\n0,5\n0.1,5\n": "unknown unit 'ticks'",
    timed(range(0, 500, 10)): "steps of 10 and no unit",
    timed(np.cumsum([0.1] * 100 + [0.125] * 100)): "rate is not steady",
    timed(["01/02/2024 10:00:00", "01/02/2024 10:00:01"]): "an ISO date or hh:mm:ss",
    timed(["10:00:00 PM", "10:00:01 PM"]): "'10:00:00 PM' is not a number",
    timed(["1:00:00", "5h 1:00:01"]): "'5h 1:00:01' is not a number",
}


@pytest.mark.parametrize("content", REFUSED, ids=REFUSED.values())
def test_what_is_wrong_or_ambiguous_is_named(read, content):
    with pytest.raises(ValueError, match=f"table.csv: .*{REFUSED[content]}"):
        read(content)


def test_the_user_settles_what_is_ambiguous(read):
    def values(content, **options):
        return next(iter(read(content, fs=4, **options).signals.values())).values

    assert_array_equal(values("EDA\n1\n\n2\n", empty_rows="skip"), [1, 2])
    assert_array_equal(values("EDA\n1\n\n2\n", empty_rows="gap"), [1, np.nan, 2])
    assert_array_equal(values("5,12\n5,13\n", decimal=","), [5.12, 5.13])
    assert_array_equal(values("5,12\n5,13\n", decimal="."), [5, 5])
    assert_array_equal(values("EDA\tECG\n1,234\t9\n1,235\t9\n", decimal=","), [1.234, 1.235])
    assert read(timed([0, 0.25, 0.5], "uhr"), time="uhr")["EDA"].fs == 4
    assert read(timed([0, 10, 20]), time_unit="ms")["EDA"].fs == 100
    assert read(timed([3, 2, 1]), time="", fs=4)["EDA"].fs == 4


def test_a_fault_in_another_column_does_not_matter(read):
    content = CLEAN.replace("-0.5", "loose", 1)
    assert_array_equal(read(content, signals="EDA")["EDA"].values, EDA)


def test_a_name_must_mean_one_signal(read):
    recording = read("Eda_E4,Eda_RB,EDA_Phasic,x,x\n1,2,3,4,5\n", fs=4)
    assert recording["eda_rb"].values == [2]
    assert "ECG" not in recording
    with pytest.raises(LookupError, match=r"could be any of \['Eda_E4', 'Eda_RB'\]"):
        recording["EDA"]
    with pytest.raises(LookupError, match=r"no signal 'x', only .*'x.1', 'x.2'"):
        recording["x"]


class TestRate:
    @pytest.mark.parametrize("fs", [4, 51.2, 100, 20.03, 512, 2048])
    @pytest.mark.parametrize(
        ("title", "write"),
        [
            ("time", lambda t: t.round(6)),
            ("Seconds", lambda t: t + 17),
            ("time_ms", lambda t: t * 1000),
            ("Time (us)", lambda t: (t * 1e6).astype(int)),
            ("Time(msecs)", lambda t: t * 1000),
            ("Time..s.", lambda t: t),
            ("LocalTimestamp", lambda t: t),
            ("time_elapsed (h)", lambda t: t / 3600),
            ("", lambda t: t + 0.5),
            ("", lambda t: pd.Timestamp("2024-05-12") + pd.to_timedelta(t, "s")),
            ("time [min]", lambda t: t / 60),
            ("timestamp", lambda t: 1.7e9 + t),
            ("timestamp", lambda t: 1.7e12 + t * 1000),
            ("time", lambda t: pd.Timestamp("2024-05-12 23:59:59") + pd.to_timedelta(t, "s")),
            (
                "time [hh:mm:ss]",
                lambda t: (pd.Timestamp(-(10**8)) + pd.to_timedelta(t, "s")).strftime("%T.%f"),
            ),
        ],
    )
    def test_comes_from_the_time_column(self, read, fs, title, write):
        assert read(timed(write(np.arange(1000) / fs), title))["EDA"].fs == fs

    @pytest.mark.parametrize("times", [np.arange(50) / 100, np.arange(50), 10 * np.arange(50)])
    def test_the_users_rate_tells_the_unit(self, read, times):
        assert read(timed(times), fs=100)["EDA"].fs == 100

    @pytest.mark.parametrize("fs", [50, 101, 200])
    def test_the_users_rate_must_agree(self, read, fs):
        with pytest.raises(
            ValueError, match=f"fs is {fs} Hz, but its time column has steps of 0.01"
        ):
            read(CLEAN, fs=fs)

    @pytest.mark.parametrize("fs", [None, 100])
    @pytest.mark.parametrize("lost", [[1], [998], [300, 302], range(200, 700), range(5, 990, 20)])
    def test_gaps_stay_open(self, read, fs, lost):
        kept = np.delete(np.arange(1000), lost)
        recording = read(timed(kept / 100), fs=fs)
        assert recording["EDA"].fs == 100
        assert_array_equal(np.flatnonzero(np.isnan(recording["EDA"].values)), lost)
        assert recording.notes[0].startswith(f"{len(lost)} missing sample(s)")

    @pytest.mark.parametrize(
        ("fs", "stamp"),
        [
            (512, lambda t: t.round(3)),
            (700, lambda t: t.round(3)),
            (256, lambda t: t.round(2)),
            (64, lambda t: np.ceil(t * 4 + 1e-9) / 4),
            (50, lambda t: np.sort(t + np.random.default_rng(0).exponential(0.01, len(t)))),
        ],
        ids=["rounded", "coarsely", "repeating", "by packet", "jittered"],
    )
    @pytest.mark.parametrize("lost", [range(0), range(1024, 1152)])
    def test_a_rough_clock_shows_true_gaps_only(self, read, fs, stamp, lost):
        times = np.delete(stamp(np.arange(4096) / fs), lost)
        values = read(timed(times), fs=fs)["EDA"].values
        assert np.isnan(values).sum() == pytest.approx(len(lost), abs=2 if lost else 0)
        assert np.isfinite(values[:1000]).all()
        assert np.isfinite(values[1200:]).all()

    @pytest.mark.parametrize(("fs", "packet"), [(130, 73), (128, 128), (500, 100)])
    def test_a_long_packet_that_is_lost_leaves_a_gap_of_its_size(self, read, fs, packet):
        packets = np.arange(200 * packet) // packet
        is_lost = packets % 40 == 30
        values = read(timed((packets / fs * packet)[~is_lost]), fs=fs)["EDA"].values
        assert_array_equal(np.isnan(values), is_lost)

    def test_a_rounded_period_does_not_overrule_the_rate(self, read):
        assert read(timed(np.arange(100_000) * 0.0078), fs=128)["EDA"].fs == 128

    @pytest.mark.parametrize(("start", "jitter"), [(0, 0.025), (0, 0.002), (1.7e9, 0)])
    def test_a_device_that_is_a_little_slow_does_not_drift_from_the_clock(
        self, read, start, jitter
    ):
        times = start + np.arange(20_000) / 31.88
        times += np.random.default_rng(0).uniform(0, jitter, 20_000)
        recording = read(timed(times), fs=32)
        assert recording["EDA"].duration == pytest.approx(20_000 / 31.88, abs=0.06)
        assert "31.88 Hz, which is used, and not 32 Hz" in recording.notes[0]

    @pytest.mark.parametrize(
        ("title", "seconds"), [("Zeit in Minuten", 60), ("Millisekunden", 1e-3), ("horas", 3600)]
    )
    def test_a_unit_in_another_language_is_not_seconds(self, read, title, seconds):
        assert read(timed(np.arange(60) / 4 / seconds, title))["EDA"].fs == 4


@pytest.mark.parametrize("top", [16, 256])
def test_a_counter_that_wraps_shows_lost_rows(read, top):
    rows = np.delete(np.arange(1000), [300, 301, 512])
    values = read(timed(rows % top, "counter"), fs=32)["EDA"].values
    assert np.flatnonzero(np.isnan(values)).tolist() == [300, 301, 512]


def test_a_space_may_follow_the_comma_after_a_whole_number(read):
    content = "n, EDA\n" + "".join(f"{row}, {value}\n" for row, value in enumerate(EDA))
    assert_array_equal(read(content, fs=4)["EDA"].values, EDA)


def test_pandas_index_shows_dropped_rows(read):
    content = pd.DataFrame({"EDA": EDA}).drop([3, 4]).to_csv()
    assert_array_equal(np.flatnonzero(np.isnan(read(content, fs=4)["EDA"].values)), [3, 4])


def test_resistance_without_a_unit_does_not_pass_for_microsiemens(read):
    assert "resistance" in read("GSR_Resistance\n57.1\n57.2\n", fs=4)["EDA"].unit


def test_acqknowledges_row_of_counts_is_no_sample(read):
    signal = read("a.acq\nsec\tCH1\t\n\t3\t\n0\t5.5\t\n0.1\t5.6\t\n0.2\t5.7\t\n")["CH1"]
    assert (signal.fs, signal.values.tolist()) == (10, [5.5, 5.6, 5.7])


def test_a_marker_column_gives_events(read):
    marks = ["0", "NA", "2", "2", "False", "heat", "", "2.0"]
    content = "EDA,Marker\n" + "".join(f"5.5,{mark}\n" for mark in marks)
    assert read(content, fs=2).events.tolist() == [(1.0, "2"), (2.5, "heat"), (3.5, "2")]
