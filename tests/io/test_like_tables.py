"""A folder's like tables go from bytes to rows in the core, and give what each gives alone."""

import warnings
from io import StringIO
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal

import painfeat as pf
from painfeat._pipeline import scheduling, worker
from support import signals
from support.layouts import write_biovid


@pytest.fixture(autouse=True)
def _in_one_batch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(scheduling, "_batches", lambda sources, _: [sources])
    Path("study").mkdir()


def text_of(seed, title="EDA", fs=4, samples=160, start=0.0, scale=1.0):
    values = scale * signals.eda(samples, fs, seed)
    return f"time,{title}\n" + "".join(f"{start + k / fs},{x:.5f}\n" for k, x in enumerate(values))


def write(texts):
    for number, text in enumerate(texts):
        Path(f"study/P{number:02}.csv").write_bytes(text.encode() if type(text) is str else text)


def assert_as_one_by_one(monkeypatch, **settings):
    """Give the table, and the number of files that Python read."""
    read, report_on = [], worker._report_on
    monkeypatch.setattr(worker, "_report_on", lambda *given: read.append(1) or report_on(*given))

    def extracted():
        with warnings.catch_warnings(record=True, action="always") as caught:
            table = pf.io.extract("study", errors="warn", n_jobs=1, **settings)
        return table, table.attrs, sorted({str(note.message) for note in caught})

    table, *said = extracted()
    count = len(read)
    monkeypatch.setattr(worker, "_ATTEMPTS", 0)
    expected, *expected_said = extracted()
    pd.testing.assert_frame_equal(table, expected, check_exact=True)
    assert said == expected_said
    return table, count


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"hop": 0.7, "signal": "gsr", "fs": 4},
        {"features": ["hcf", "scr", "catch22"], "keep_flagged": True},
        {"features": "auto"},
        {"features": {"tvsymp": {"per_sample": True}}, "resample": 8},
    ],
)
@pytest.mark.parametrize(("title", "scale"), [("EDA", 1), ("GSR (kOhm)", 30), ("EDA (nS)", 1000)])
def test_like_tables(monkeypatch, settings, title, scale):
    write(text_of(seed, title, samples=100 + 7 * seed, scale=scale) for seed in range(6))
    table, read = assert_as_one_by_one(monkeypatch, window=10, **settings)
    assert table["subject"].nunique() == 6
    assert read < 6


def with_more_signals(seed, titles):
    table = pd.read_csv(StringIO(text_of(seed, "EDA (kOhm)", scale=30)))
    table.loc[20 * seed : 20 * seed + 9, "EDA (kOhm)"] = np.nan
    more = np.random.default_rng(seed).normal(33, 0.01, (len(table), len(titles)))
    return pd.concat([table, pd.DataFrame(more, columns=titles)], axis=1).to_csv(index=False)


@pytest.mark.parametrize(
    ("titles", "settings", "read"),
    [
        (["TEMP", "other"], {"features": "auto"}, 1),
        (["TEMP", "other"], {"features": "temperature"}, 1),
        (["TEMP", "other"], {"features": ["TEMP:temperature", "EDA:hcf", "EDA:catch22"]}, 1),
        (["TEMP", "other"], {"features": ["other:hcf", "EDA:hcf"], "resample": {"other": 8}}, 1),
        (["x (nS)", "y"], {"signal": "y,x"}, 4),
        (["ACC_x", "ACC_y", "ACC_z"], {"features": ["EDA:hcf", "ACC:catch22"]}, 4),
    ],
)
def test_several_signals(monkeypatch, titles, settings, read):
    write(with_more_signals(seed, titles) for seed in range(4))
    labels = labels_with([(20, 50), (1, 12)])
    table, count = assert_as_one_by_one(monkeypatch, window=10, labels=labels, **settings)
    assert (len(table), count) == (15, read)


#: The spans of the third file, which lasts 40 s. Each other file has one from 0 to 40 s.
SPANS = {
    "whole": [(0, 40)],
    "out of order": [(20.1, 35), (0.3, 12)],
    "outside": [(-5, 15), (15, 25), (25, 60), (70, 90)],
    "overlapping": [(0, 20), (10, 30), (0, 20)],
    "short": [(0, 3), (5, 25)],
    "as minutes": [("0:05", "0:25")],
    "no window": [(50, 70)],
    "no sample": [(1, 1.01), (5, 25)],
    "no row": [],
    "clock times": [("2024-05-01 10:00:00", "2024-05-01 10:00:20")],
}


def labels_with(spans):
    rows = [(f"P{number:02}", 0, 40) for number in (0, 1, 3, 4, 5, 77)]
    rows += [("P02", start, end) for start, end in spans]
    labels = pd.DataFrame(rows, columns=["subject", "start", "end"])
    return labels.assign(level=range(len(rows)))


@pytest.mark.parametrize("settings", [{}, {"window": 10, "hop": 2.1}])
@pytest.mark.parametrize("name", SPANS)
def test_labels(monkeypatch, name, settings):
    write(text_of(seed) for seed in range(6))
    _, read = assert_as_one_by_one(monkeypatch, labels=labels_with(SPANS[name]), **settings)
    goes_the_whole_way = name in ("no window", "clock times") or (name, settings) == (
        "no sample",
        {},
    )
    assert read == (3 if goes_the_whole_way else 1)


@pytest.mark.parametrize("features", ["auto", {"tvsymp": {"per_sample": True}}])
def test_spans_whose_length_decides_the_columns(monkeypatch, features):
    write(text_of(seed) for seed in range(6))
    assert_as_one_by_one(monkeypatch, labels=labels_with([(0, 2)]), features=features)


def test_trials_that_are_for_everyone(monkeypatch):
    write(text_of(seed) for seed in range(4))
    labels = pd.DataFrame({"onset": [20, -3, 5], "duration": 10, "level": [7, 8, 9]})
    table, read = assert_as_one_by_one(monkeypatch, labels=labels)
    assert (table["trial"].tolist(), read) == ([3, 2] * 4, 1)


@pytest.mark.parametrize("subject_from", ["name", "parent"])
def test_dated_labels(monkeypatch, subject_from):
    write(text_of(number, start=1.7e9 + 100 * number) for number in range(4))
    starts = pd.to_datetime([1.7e9 + 100 * number + 5 for number in range(4)], unit="s", utc=True)
    subjects = "study" if subject_from == "parent" else [f"P0{number}" for number in range(4)]
    labels = pd.DataFrame({"subject": subjects, "start": starts, "duration": 20})
    table, _ = assert_as_one_by_one(monkeypatch, labels=labels, subject_from=subject_from)
    assert table["start_s"].tolist() == [5] * 4


ROWS = text_of(9).splitlines(keepends=True)
OTHERS = {
    "windows": "\ufeff" + text_of(9).replace("\n", "\r\n"),
    "old mac": text_of(9).replace("\n", "\r"),
    "utf-16": text_of(9).encode("utf-16"),
    "cp1252": text_of(9, "EDA (µS)").encode("cp1252"),
    "another unit": text_of(9, "EDA (kOhm)", scale=30),
    "a wrong unit": text_of(9, scale=1e-6),
    "another name": text_of(9, "GSR"),
    "another kind": text_of(9, "ECG"),
    "another rate": text_of(9, fs=4.01),
    "a late clock": text_of(9, start=50),
    "unix time": text_of(9, start=1.7e9),
    "a gap": "".join(ROWS[:50] + ROWS[55:]),
    "a lost sample": "".join([*ROWS[:50], "12.25,NA\n", *ROWS[51:]]),
    "a word": "".join([*ROWS[:50], "12.25,oops\n", *ROWS[51:]]),
    "a footer": text_of(9) + "the end\n",
    "cut short": text_of(9)[:-4],
    "too short": text_of(9, samples=20),
    "empty": "",
    "nul": text_of(9) + "\0",
    "decimal commas": text_of(9).replace(",", ";").replace(".", ","),
    "columns swapped": "".join(",".join(row.strip().split(",")[::-1]) + "\n" for row in ROWS),
    "two signals": "time,EDA,TEMP\n" + "".join(row.strip() + ",33\n" for row in ROWS[1:]),
    "one subject": "subject,time,EDA\n" + "".join("anna," + row for row in ROWS[1:]),
    "an e4": "1700000000.000000\n4.000000\n" + "".join(row.split(",")[1] for row in ROWS[1:]),
}


@pytest.mark.parametrize("place", [0, 2])
@pytest.mark.parametrize("name", OTHERS)
def test_one_that_differs(monkeypatch, name, place):
    texts = [text_of(seed) for seed in range(6)]
    texts[place] = OTHERS[name]
    write(texts)
    assert assert_as_one_by_one(monkeypatch, window=10)[1] < 6


@pytest.mark.parametrize("title", ["value (kOhm)", "value (nS)", "EDA (left hand)", "value"])
@pytest.mark.parametrize("settings", [{}, {"unit": "kOhm"}, {"columns": {"value": "EDA"}}])
def test_units_that_more_than_the_title_settles(monkeypatch, title, settings):
    write(text_of(seed, title, scale=1000 if seed == 2 else 1) for seed in range(5))
    assert_as_one_by_one(monkeypatch, window=10, **settings)


@pytest.mark.parametrize(
    "settings", [{}, {"window": 2, "hop": 1}, {"features": ["ecg:catch22", "hcf"]}]
)
def test_biovid(monkeypatch, settings):
    write_biovid(Path("study"))
    longer = sorted(Path("study").rglob("*_bio.csv"))[3]
    longer.write_text(longer.read_text() + "5501641\t5.0\t0\t0\t0\t0\n")
    table, read = assert_as_one_by_one(monkeypatch, signal="gsr", **settings)
    assert (table["source"].nunique(), table["level"].nunique()) == (9, 5)
    assert read < 9


def test_titles_that_were_put_above_a_file_with_its_mark():
    write([text_of(9), ROWS[0] + "\ufeff" + "".join(ROWS[1:])])
    clean, joined = (pf.io.read(f"study/P0{number}.csv")["EDA"].values for number in range(2))
    assert_array_equal(joined, clean)


def test_a_signal_with_words_in_its_middle_is_not_lost_in_silence():
    rows = (f"{k / 4},5.{k % 7},{'x' if 150 <= k < 260 else k % 9}\n" for k in range(400))
    write(["time,EDA,ECG\n" + "".join(rows)])
    recording = pf.io.read("study/P00.csv")
    assert list(recording.signals) == ["EDA"]
    assert recording.notes == ("a column is left out: line 152, column 'ECG': 'x' is not a number",)


def test_labels_below_a_title_are_no_recording():
    write([text_of(0), "Study 1\n-;start;end\n" + "0;0;1\n" * 40])
    with pytest.warns(UserWarning, match="P01.csv: passed over, as it has the columns of labels"):
        assert set(pf.io.extract("study", window=10)["subject"]) == {"P00"}


NUMBERS = st.from_regex(r"-?[0-9]{0,17}(\.[0-9]{0,17})?(e-?[0-9])?", fullmatch=True).filter(
    lambda text: any(sign.isdigit() for sign in text.partition("e")[0])
)


@pytest.mark.kernels
@given(st.lists(NUMBERS, min_size=1, max_size=40), st.integers(1, 4), st.sampled_from(",;\t"))
def test_numbers_in_even_rows_have_pythons_bits(tmp_path_factory, numbers, width, separator):
    cells = np.resize(np.array(["1.5"] * 64 * width + numbers * 20), (400, width))
    rows = [separator.join(["7.25", *row]) for row in cells]
    path = tmp_path_factory.getbasetemp() / "numbers.csv"
    path.write_text("\n".join([separator.join("zabcd"[: width + 1]), *rows, ""]))
    recording = pf.io.read(path, fs=4, time="")
    found = np.column_stack([recording[name].values for name in "abcd"[:width]])
    assert_array_equal(found.view(np.int64), np.vectorize(float)(cells).view(np.int64))


@pytest.mark.kernels
@pytest.mark.parametrize("cell", ["1.2.3", "1-2", "--1", "-", ".", "-.", "1:5", "1/5", "5 1", "é1"])
def test_what_only_looks_like_a_number_is_refused(cell):
    rows = [f"{k / 4},{cell if k == 150 else 5.25}\n" for k in range(300)]
    write(["time,EDA\n" + "".join(rows)])
    with pytest.raises(ValueError, match=r"line 152, column 'EDA': .* is not a number"):
        pf.io.read("study/P00.csv")
