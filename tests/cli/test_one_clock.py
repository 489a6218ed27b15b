"""One clock places the rows of files and of standard input. All data are synthetic."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from painfeat._cli import main
from support.models import write_study
from support.piped import eda_reader, piped, taken


@pytest.fixture
def read(tmp_path):
    def read(text, **options):
        (tmp_path / "table.csv").write_text(text)
        return pf.io.read(tmp_path / "table.csv", **options)

    return read


def table(title, times, samples):
    return f"{title},EDA\n" + "".join(f"{t},{x}\n" for t, x in zip(times, samples, strict=True))


def link(seed, fs):
    """Gives a table that lost some packets, and the samples that it should give."""
    rng = np.random.default_rng(seed)
    length = rng.choice([1, 1, 4, fs // 2])
    packets = np.arange(90 * fs) // length
    is_lost = np.zeros(len(packets), bool)
    for first in rng.choice(np.arange(8, 85, 8), rng.integers(4), replace=False) * fs // length:
        is_lost |= (packets >= first) & (packets < first + rng.choice([1, 2, 5]))
    delays = rng.exponential(0.1 / fs, len(packets))[packets]
    times = np.maximum.accumulate((packets + 1) * length / fs + delays)
    starts_packet = np.diff(packets, prepend=-1) > 0
    title, cells = [
        ("time (s)", times.round(5)),
        ("pc_time", (1.7e9 + times).round(4)),
        ("lsl_stamp", (5000 + times).round(4)),
        ("time_ms", np.where(starts_packet, (1000 * times).round(1).astype(str), "")),
        ("counter", np.arange(len(packets)) % rng.choice([100, 256, 1000])),
    ][seed % 5]
    eda = (5 + np.cumsum(rng.normal(0, 0.002, len(packets)))).round(5)
    return table(title, cells[~is_lost], eda[~is_lost]), np.where(is_lost, np.nan, eda)


@pytest.mark.parametrize("seed", range(60))
def test_jitter_packets_wraps_and_gaps_give_the_true_samples_each_way(read, seed):
    fs = [8, 32][seed % 2]
    text, expected = link(seed, fs)
    assert_array_equal(read(text, fs=fs)["EDA"].values, expected)
    assert_array_equal(piped(text, fs), expected)


def test_they_give_the_same_windows_from_a_file_and_from_a_pipe(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    write_study(tmp_path)
    for line in (
        "extract study --window 10 --labels spans.csv --features EDA:hcf -o t.csv",
        "train t.csv --target pain --model logistic --jobs 1 -o eda.onnx",
    ):
        assert main(line.split()) == 0
    with_gaps = 0
    for seed in range(100, 115):
        (tmp_path / "S9.csv").write_text(link(seed, 8)[0])
        assert main(["predict", "eda.onnx", "S9.csv", "--fs", "8", "-o", f"{seed}.csv"]) == 0
        capsys.readouterr()
        with (tmp_path / "S9.csv").open() as file:
            monkeypatch.setattr("sys.stdin", file)
            assert main(["predict", "eda.onnx", "-", "--fs", "8"]) == 0
        (tmp_path / "live.csv").write_text(capsys.readouterr().out)
        live, stored = pd.read_csv("live.csv"), pd.read_csv(f"{seed}.csv")
        pd.testing.assert_frame_equal(live, stored[live.columns])
        with_gaps += (live["quality"] == "gap").sum()
    assert with_gaps > 10


@pytest.mark.parametrize("title", ["pc_time", "lsl_stamp", "hostTime"])
def test_jittered_times_under_any_clocks_name_show_single_losses(read, title):
    rows = np.delete(np.arange(3840), [500, 1500, 2500])
    times = np.sort(70 + rows / 32 + np.random.default_rng(0).exponential(0.006, len(rows)))
    text = table(title, times, rows)
    for values in (read(text, fs=32)["EDA"].values, piped(text, 32)):
        assert np.flatnonzero(np.isnan(values)).tolist() == [500, 1500, 2500]


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("lost", [range(530, 545), range(590, 605), range(685, 700)])
def test_a_counter_may_wrap_at_any_number(read, first, lost):
    rows = np.delete(np.arange(2000), lost)
    text = table("sample", first + rows % 100, rows)
    for values in (read(text, fs=32)["EDA"].values, piped(text, 32)):
        assert np.flatnonzero(np.isnan(values)).tolist() == list(lost)


def test_the_counter_of_joined_files_shows_no_gap(read):
    text = table("sample", np.r_[:1000, :600, :900], np.ones(2500))
    assert len(read(text, fs=32)["EDA"].values) == len(piped(text, 32)) == 2500


@pytest.mark.parametrize("title", ["force", "Force (N)", "Kraft"])
def test_a_ramp_is_no_clock(read, title):
    text = table(title, (np.arange(400) / 10).round(1), np.ones(400))
    with pytest.raises(ValueError, match="no sampling rate"):
        read(text)
    assert len(read(text, fs=32).signals) == 2


@pytest.mark.parametrize("fs", [None, 130])
@pytest.mark.parametrize("timed_row", [0, 72])
def test_only_one_row_of_a_packet_needs_a_time(read, fs, timed_row):
    rows = np.delete(np.arange(73 * 110), np.s_[73 * 50 : 73 * 51])
    cells = [round(row / 0.13) if row % 73 == timed_row else "" for row in rows]
    text = table("time_ms", cells, rows)
    signal = read(text, fs=fs)["EDA"]
    assert signal.fs == 130
    for values in (signal.values, piped(text, 130)):
        assert_array_equal(np.flatnonzero(np.isfinite(values)), rows)


@pytest.mark.parametrize("packets", [3, 4, 5, 8, 20])
def test_a_short_file_with_one_time_a_packet(read, packets):
    rows = np.arange(73 * packets)
    signal = read(table("time_ms", (rows // 73 * 73 / 0.13).round(), rows), fs=130)["EDA"]
    assert signal.fs == 130
    assert_array_equal(signal.values, rows)


@pytest.mark.parametrize("fs", [None, 4])
def test_excels_days(read, fs):
    rows = np.delete(np.arange(400), 200)
    text = table("time", (45000.5 + rows / 4 / 86400).round(10), rows)
    recording = read(text, fs=fs)
    assert (recording["EDA"].fs, recording.start_time) == (4, datetime(2023, 3, 15, 12))
    for values in (recording["EDA"].values, piped(text, 4)):
        assert_array_equal(np.flatnonzero(np.isfinite(values)), rows)


@pytest.mark.parametrize("first", [86390, 360000])
def test_time_past_24_hours(read, first):
    seconds = first + np.arange(100) / 4
    cells = [f"{s // 3600:.0f}:{s // 60 % 60:02.0f}:{s % 60:06.3f}" for s in seconds]
    text = table("time", cells, np.ones(100))
    assert read(text)["EDA"].fs == 4
    assert len(read(text)["EDA"].values) == len(piped(text, 4)) == 100


def test_pythons_and_excels_times_past_24_hours(read, tmp_path):
    seconds = 86390 + np.arange(100) / 4
    cells = [f'"{timedelta(seconds=second)}"' for second in seconds]
    assert read(table("time", cells, np.ones(100)))["EDA"].shape == (100,)
    book = pytest.importorskip("openpyxl").Workbook()
    book.active.append(["time", "EDA"])
    for row, second in enumerate(seconds, 2):
        book.active.append([second / 86400, 5])
        book.active.cell(row, 1).number_format = "h:mm:ss.000"
    book.save(tmp_path / "table.xlsx")
    signal = pf.io.read(tmp_path / "table.xlsx")["EDA"]
    assert (signal.fs, signal.shape) == (4, (100,))


def test_time_may_start_again_with_each_run(read):
    rows = "".join(f"{run},{row / 4},5\n" for run in (1, 2, 3) for row in range(100))
    recording = read("run,time,EDA\n" + rows)
    assert np.flatnonzero(np.isnan(recording["EDA"].values)).tolist() == [100, 201]
    assert "3 runs follow each other" in recording.notes[0]
    with pytest.raises(ValueError, match="time runs backwards"):
        read("level,time,EDA\n" + rows)


@pytest.mark.parametrize(
    ("head", "row"),
    [
        ("time,EDA\nms,nS\n", "{ms},{nS}\n"),
        ("Zeit;EDA\n[s];[µS]\n", "{s};{uS}\n"),
        ("time\tEDA (uS)\n", "{s}\t{uS}\n"),
        ("time|EDA\n", "{s}|{uS}\n"),
        ("time,EDA\n", '"{s}","{uS}"\n'),
        ("EDA\n", "{uS}\n"),
    ],
)
def test_standard_input_is_read_as_a_file_is(read, head, row):
    expected = np.where(np.arange(60) == 7, np.nan, 5.25)
    text = head + "".join(
        row.format(
            ms=250 * k,
            s=str(k / 4).replace(".", ","),
            nS="NA" if k == 7 else 5250,
            uS="NA" if k == 7 else "5,25",
        )
        for k in range(60)
    )
    assert_array_equal(read(text, fs=4)["EDA"].values, expected)
    assert_array_equal(piped(text, 4), expected)


def test_a_comma_that_could_group_thousands_is_refused_on_standard_input():
    with pytest.raises(ValueError, match="could mark decimals or thousands"):
        piped("EDA\tECG\n1,234\t9\n", 4)
    assert piped("EDA\tECG\n1,234\t9\n", 4, decimal=",").tolist() == [1.234]


@pytest.mark.parametrize(
    ("title", "step"), [("seq", 1), ("frame", 1), ("n", 1), ("Uhr (s)", 1 / 32), ("x", 1 / 32)]
)
def test_a_clock_of_any_name_shows_the_same_gap_each_way(read, title, step):
    eda = (5 + np.sin(np.arange(2000) / 50)).round(5)
    kept = np.r_[:900, 1040:2000]
    text = table(title, (kept * step).round(6), eda[kept])
    eda[900:1040] = np.nan
    assert_array_equal(read(text, fs=32)["EDA"].values, eda)
    assert_array_equal(piped(text, 32), eda)


def test_files_that_were_joined_each_count_from_the_start(read):
    counts = np.r_[1:641, 1:601, 1:681]
    eda = (5 + np.sin(np.arange(len(counts)) / 50)).round(5)
    text = table("sample", counts, eda)
    assert_array_equal(read(text, fs=32)["EDA"].values, eda)
    assert_array_equal(piped(text, 32), eda)


ROWS = np.arange(60)


@pytest.mark.parametrize(
    ("head", "row", "options"),
    [
        ("# Recorded with 2 sensors\nSampling rate: 4 Hz\n\nEDA,TEMP\n", "{x},33\n", {}),
        ("Device 12\nfs,4\nEDA,TEMP\n", "{x},33\n", {}),
        ("sep=;\nZeit;Haut\n", "{s};{x}\n", {"columns": {"Haut": "EDA"}}),
        ("Uhr,A1,A2\n", "{s},9,{x}\n", {"columns": {"A2": "EDA", "Uhr": "time"}}),
        ("time EDA (uS)\n", "10:00:{s:05.2f} {x}\n", {}),
        ("time,note,EDA\n", "{s},at rest,{x}\n", {}),
        ("", "{x}\n", {}),
        ("time EDA\n", "{s} {x}\n", {}),
        ("time EDA phase\n", "{s} {x} rest\n", {}),
        ("time EDA\n", "2024-03-11T10:00:{s:05.2f} {x}\n", {}),
        ("sensor,time,EDA\n", "GSR,{s},{x}\n", {}),
        ("Device X\nEDA,1\ntime,EDA\n", "{s},{x}\n", {}),
    ],
)
def test_a_pipe_takes_the_headers_and_options_of_a_file(read, head, row, options):
    expected = np.where(ROWS == 0, np.nan, ROWS + 0.5)
    text = head + "".join(row.format(s=k / 4, x=k + 0.5 if k else "NA") for k in ROWS)
    assert_array_equal(read(text, fs=4, signals="EDA", **options)["EDA"].values, expected)
    assert_array_equal(piped(text, 4, **options), expected)


def test_time_may_start_again_with_each_run_on_a_pipe(read):
    rows = "".join(f"{run},{row / 4},{row}\n" for run in (1, 2, 3) for row in range(100))
    assert_array_equal(
        piped("run,time,EDA\n" + rows, 4), read("run,time,EDA\n" + rows)["EDA"].values
    )
    with pytest.raises(ValueError, match="line 102: time runs backwards"):
        piped("level,time,EDA\n" + rows, 4)


def test_a_stated_role_names_a_line():
    lines = "".join(f"A1 9\nA3 (nS) {1000 * k}\n" for k in ROWS)
    assert_array_equal(piped(lines, 4, columns={"A3": "EDA"}), ROWS)


def test_a_pipes_header_must_agree_with_the_rate():
    with pytest.raises(ValueError, match="fs is 8 Hz, but its header says 4 Hz"):
        piped("Sampling rate: 4 Hz\nEDA\n" + "5.0\n" * 20, 8)


@pytest.mark.parametrize("above", [0, 2, 20])
def test_a_row_that_lacks_a_cell_is_not_shifted(above):
    samples = piped("EDA,TEMP\n" + "5.0,33\n" * above + "33\n" + "5.0,33\n" * 20, 4)
    assert_array_equal(samples, [*above * [5], np.nan, *20 * [5]])


def test_a_first_row_with_more_notes_than_numbers_is_no_header(read):
    text = "EDA,note,who\n0,start,anna\n" + "".join(f"{k},,\n" for k in ROWS[1:])
    assert_array_equal(read(text, fs=4)["EDA"].values, ROWS)
    assert_array_equal(piped(text, 4), ROWS)


def test_a_unit_in_each_cell_is_no_column(read):
    with pytest.raises(ValueError, match="no row of numbers"):
        read("GSR value\n" + "200 kOhm\n" * 20, fs=4)


def test_a_titled_counter_shows_losses_among_its_first_rows(read):
    kept = np.delete(ROWS, [2, 5, 6, 9, 28, 31, 34, 37])
    expected = np.where(np.isin(ROWS, kept), ROWS, np.nan)
    text = table("sample", kept, kept)
    assert_array_equal(read(text, fs=4)["EDA"].values, expected)
    assert_array_equal(piped(text, 4), expected)


@pytest.mark.parametrize(
    ("head", "row"), [("", "5.0"), ("", "nan"), ("EDA\n", "5.0"), ("time_s,EDA\n", "{},5.0")]
)
def test_a_slow_signal_does_not_wait_for_a_dozen_rows(head, row):
    reader = eda_reader(1)
    reader.add(head + "\n".join(map(row.format, range(5))))
    assert len(taken(reader)) == 5


@pytest.mark.parametrize("above", ["signal,value", ".02", "Ready", "HR,70\nSTATUS,ok"])
def test_named_lines_may_follow_other_text(above):
    lines = "".join(f"BVP,77\nEDA,{k}\n" for k in ROWS)
    assert_array_equal(piped(f"{above}\n{lines}", 4), ROWS)


@pytest.mark.parametrize("above", ["signal,value", ".02"])
def test_another_signals_lines_do_not_pass_for_the_models(above):
    with pytest.raises(ValueError, match="no signal 'EDA'"):
        piped(f"{above}\n" + ("BVP,77\n" * 16 + "EDA,5\n") * 3, 4)


@pytest.mark.parametrize(
    ("line", "count", "cause"),
    [("EDA:5.02", 20, "like 'EDA 5.02'"), ('{"eda": 5.02}', 250, "no row of numbers")],
)
def test_lines_in_no_known_form_are_refused_while_the_input_is_open(line, count, cause):
    with pytest.raises(ValueError, match=cause):
        eda_reader(4).add(f"{line}\n" * count)


def test_named_lines_have_no_time_column():
    with pytest.raises(ValueError, match="no time column 't'"):
        piped("EDA 5.0\n", 4, time="t")


@pytest.mark.parametrize("subjects", [["P1"], ["P1", "P2"]])
@pytest.mark.parametrize("foot", ["Total,,900\n", "Total,15,900\nMean,7,30\n"])
def test_totals_at_the_foot_of_a_long_table_are_left_out(read, subjects, foot):
    rows = "".join(f"{subject},{k / 4},{k}\n" for subject in subjects for k in ROWS)
    recording = read(f"subject,time,EDA\n{rows}{foot}", subject=subjects[-1])
    assert_array_equal(recording["EDA"].values, ROWS)
    assert recording["EDA"].fs == 4
    assert "'Total'" in recording.notes[0]


def test_titles_that_no_row_reaches_are_not_read(read):
    titles = ",".join(f"note{k}" for k in range(4000))
    rows = "".join(f"{k / 4},5\n" for k in range(30_000))
    assert list(read(f"time,EDA,{titles}\n{rows}").signals) == ["EDA"]


def test_a_few_wide_rows_do_not_fill_the_memory(read):
    titles = ",".join(f"c{k}" for k in range(2000))
    short, wide = "5\n" * 20_000, ("5," * 1999 + "5\n") * 30
    with pytest.raises(ValueError, match="far fewer cells"):
        read(f"{titles}\n{short}{wide}{short}", fs=4)


def test_unix_seconds_are_no_counter_at_a_wrong_rate(read):
    text = table("timestamp", 1_700_000_000 + ROWS, ROWS)
    for reader in (lambda: read(text, fs=2), lambda: piped(text, 2)):
        with pytest.raises(ValueError, match="fs is 2 Hz, but"):
            reader()


@pytest.mark.parametrize(
    ("head", "row", "garbled"),
    [
        ("time,EDA", "{s},{x}", "{s},{x}x"),
        ("time,EDA", "{s},{x}", "\ufffd\ufffd"),
        ("time,EDA", "{s},{x}", "1.5,{x}"),
        ("time,EDA", "{s},{x}", "9{s},{x}"),
        ("time,EDA", "{s},{x}", "{s},{x}{s},{x}"),
        ("time,EDA", "0:00:{s:05.2f},{x}", "0:0#,{x}"),
        ("EDA,TEMP", "{x},33", "33"),
        ("EDA", "{x}", '"{x}'),
        ("", "EDA {x}", "EDA {x}.1"),
        ("", "EDA {x}", "EDA"),
        ("", "EDA {x}", "EDA 5,02"),
        ("", "EDA {x}", "{x}"),
    ],
)
def test_a_garbled_line_costs_its_sample_alone(head, row, garbled):
    lines = [(garbled if k == 100 else row).format(s=k / 4, x=k + 0.5) for k in range(200)]
    expected = np.where(np.arange(200) == 100, np.nan, np.arange(200) + 0.5)
    assert_array_equal(piped("\n".join([head, *lines]), 4), expected)


def test_lines_that_are_all_garbled_end_it_before_the_input_does():
    reader = eda_reader(4)
    with pytest.raises(ValueError, match=r"line 3: expected a line like 'EDA 5\.02'"):
        reader.add("EDA 5\nEDA 5\n" + "EDA=5\n" * 20)
