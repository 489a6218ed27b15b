"""Columns' roles, what headers state, and lists that only look like beats, on synthetic files."""

import json

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import painfeat as pf
from painfeat._cli import main
from painfeat._cli.option_files import with_option_files
from support.shell import shell_words

RANDOM = np.random.default_rng(0)
EDA = (5 + 0.01 * RANDOM.random(240)).round(4)
TIME = np.arange(240) / 4
MS = (850 + 30 * RANDOM.normal(size=150)).round()
ENDS = np.cumsum(MS) / 1000


def table(head, *columns, separator=","):
    rows = (separator.join(map(str, row)) for row in zip(*columns, strict=True))
    return "\n".join([head, *rows, ""])


def marks(at, count=240):
    return [at.get(row, "") for row in range(count)]


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def write(tmp_path):
    def write_text(text, name="x.csv", encoding="utf-8"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text, encoding)
        return name

    return write_text


@pytest.fixture
def read(write):
    return lambda text, name="x.csv", **options: pf.io.read(write(text, name), **options)


class TestRoles:
    @pytest.mark.parametrize("signals", [None, "EDA"])
    @pytest.mark.parametrize("skin", ["kůže", "Kůže (kOhm)"])
    def test_any_language(self, read, signals, skin):
        text = table("Čas [s],Kůže (kOhm),Podnět,marker", TIME, 1000 / EDA, marks({40: 4}), EDA)
        roles = {"čas": "time", skin: "EDA", "Podnět": "events", "marker": "ignore"}
        recording = read(text, columns=roles, signals=signals)
        assert (list(recording.signals), recording.notes) == (["EDA"], ())
        assert_allclose(recording["EDA"].values, EDA)
        assert recording.events.tolist() == [(10, "4")]

    @pytest.mark.parametrize(("title", "unit"), [("Haut_V", "V"), ("Haut (uV)", "µV")])
    def test_a_kind_keeps_its_unit(self, read, title, unit):
        assert read(table(f"t,{title}", TIME, EDA), columns={title: "EDA"})["EDA"].unit == unit

    def test_columns_without_titles(self, read):
        roles = {"1": "time", "2": "acc", "3": "acc", "4": "acc"}
        recording = read(table("", TIME, EDA, EDA, EDA), columns=roles, signals="ACC")
        assert list(recording.signals) == ["ACC_1", "ACC_2", "ACC_3"]

    def test_intervals(self, read):
        recording = read(table("Nr,Abstand", range(150), MS), columns={"Abstand": "intervals"})
        assert_allclose(recording.intervals[0], ENDS)

    def test_another_format(self):
        np.savez("x.npz", a=EDA, b=1.0 * (TIME == 10), c=EDA, fs=4)
        recording = pf.io.read("x.npz", columns={"a": "EDA", "b": "events", "c": "ignore"})
        assert (list(recording.signals), recording.events.tolist()) == (["EDA"], [(10, "1")])

    def test_raw_counts_are_converted(self, read):
        device = {"sensor": ["RAW"], "label": ["A3"], "column": ["nSeq", "A3"]}
        device |= {"sampling rate": 100, "resolution": [4, 10], "device": "bitalino_rev"}
        head = f"# OpenSignals Text File Format\n# {json.dumps({'a': device})}\n# EndOfHeader"
        text = table(head, np.arange(40) % 16, [205] * 40, separator="\t")
        eda = read(text, "x.txt", columns={"A3": "EDA"}, signals="EDA")["EDA"]
        assert (eda.unit, eda.values[0]) == ("µS", pytest.approx(205 / 1024 * 25))

    @pytest.mark.parametrize("role", ["events", "ECG"])
    def test_a_misspelled_name_is_noted(self, read, role):
        recording = read(table("t,EDA", TIME, EDA), columns={"Riez": role})
        assert recording.notes == ("it has no column 'Riez'",)

    def test_bad_roles(self, read):
        text = table("t,EDA,b", TIME, EDA, EDA)
        with pytest.raises(ValueError, match="the role of 'b'"):
            read(text, columns={"b": "skin"})
        with pytest.raises(TypeError, match="columns must be like"):
            read(text, columns="b=EDA")
        with pytest.raises(ValueError, match="it has a 'EDA' already"):
            read(text, columns={"b": "EDA"})

    @pytest.mark.parametrize("is_file", [True, False])
    def test_in_labels_and_recordings_at_once(self, write, is_file):
        write(table("Wer,t,Haut", ["a"] * 120 + ["b"] * 120, TIME % 30, EDA), "study/all.csv")
        labels = write("Wer;Von;Bis;Notiz;Stufe\na;0;10;x;1\nb;5;15;y;2\n", "study/Phasen.csv")
        roles = {"Wer": "subject", "Von": "start", "Bis": "end", "Notiz": "ignore", "Haut": "EDA"}
        inputs = "study" if is_file else "study/all.csv"
        labels = labels if is_file else pd.read_csv(labels, sep=";")
        rows = pf.io.extract(inputs, labels=labels, columns=roles)
        assert rows[["subject", "start_s", "Stufe"]].to_numpy().tolist() == [
            ["a", 0, 1],
            ["b", 5, 2],
        ]
        assert "Notiz" not in rows


class TestSeveralPeople:
    @pytest.mark.parametrize(
        ("title", "people"),
        [
            ("ID", [1, 2]),
            ("sub", ["anna", "ben"]),
            ("pid", [7, 3]),
            ("Kdo je", ["P01", "P02"]),
            ("participant_number", [1, 2]),
            ("Subject #", [1, 2]),
        ],
    )
    def test_the_command_asks_and_its_option_runs(self, write, capsys, title, people):
        path = write(table(f"{title},EDA", np.repeat(people, 120), EDA))
        command = ["extract", path, "--fs", "4", "--window", "10", "-o", "out.csv"]
        assert main(command) != 0
        option = capsys.readouterr().err.split("people, give ")[1].split(", and if not")[0]
        assert main(command + shell_words(option)) == 0
        assert pd.read_csv("out.csv")["subject"].unique().tolist() == people

    @pytest.mark.parametrize(
        ("title", "cells"),
        [
            ("ID", [3] * 240),
            ("ID", range(240)),
            ("code", np.repeat([0, 1, 2], 80)),
            ("stage", np.repeat(["rest", "heat"], 120)),
            ("stimulus", np.repeat(["S01", "S02", "S01"], 80)),
        ],
    )
    def test_other_columns_raise_no_question(self, read, title, cells):
        assert_allclose(read(table(f"t,{title},EDA", TIME, cells, EDA))["EDA"].values, EDA)

    @pytest.mark.parametrize("people", [["anna", "ben"], [1, 2]])
    @pytest.mark.parametrize("trials", [[1, 1, 1, 1], [1, 2, 1, 2], [1, 2, 3, 4]])
    @pytest.mark.filterwarnings("ignore:.*(its time starts again|1 missing sample)")
    def test_people_are_no_runs(self, write, people, trials):
        times = TIME % (15 if trials[1] == 2 else 30)
        columns = np.repeat(people, 120), np.repeat(trials, 60), times, EDA
        path = write(table("who,trial,time,EDA", *columns))
        with pytest.raises(ValueError, match=r"'who' has .* if these are people"):
            pf.io.read(path, signals="EDA")
        rows = pf.io.extract(path, signal="EDA", window=10, columns={"who": "subject"})
        assert rows["subject"].astype(str).unique().tolist() == list(map(str, people))

    @pytest.mark.parametrize("columns", [None, {"trial": "events"}, {"trial": "ignore"}])
    def test_runs_must_change_where_time_restarts(self, read, columns):
        head, phases = "trial,phase,time,EDA", np.tile(np.repeat(["rest", "heat"], 60), 2)
        text = table(head, np.repeat([1, 2], 120), phases, TIME % 30, EDA)
        assert len(read(text, columns=columns)["EDA"].values) == 241
        with pytest.raises(ValueError, match="time runs backwards at line 122"):
            read(table(head, [1] * 240, phases, TIME % 30, EDA), columns=columns)

    @pytest.mark.parametrize("signals", [None, "EDA"])
    def test_codes_are_conditions_while_time_runs_on(self, read, signals):
        head, codes = "t,stimulus,EDA", np.repeat(["IMG01", "IMG02", "IMG03"], 80)
        assert_allclose(read(table(head, TIME, codes, EDA), signals=signals)["EDA"].values, EDA)
        for times in (TIME % 20, TIME + 5 * (TIME // 20)):
            with pytest.raises(ValueError, match="if these are people"):
                read(table(head, times, codes, EDA), signals=signals)

    def test_codes_beside_beats(self, read):
        codes = np.repeat(["T44", "T46"], 75)
        assert_allclose(read(table("time,heat,RR", ENDS, codes, MS)).intervals[1], MS / 1000)
        with pytest.raises(ValueError, match="if these are people"):
            read(table("time,heat,RR", ENDS + 60 * (codes == "T46"), codes, MS))


class TestOptions:
    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
    def test_a_file_of_options(self, write, encoding):
        lines = [
            "# Our study",
            "--column Haut (Rücken)=EDA",
            "",
            r'--labels "C:\my files\a.csv" --fs 4',
            "--window 10 --offset -1",
            "--column=O'Neill's clock=time",
            "my data",
        ]
        assert with_option_files(["@" + write("\n".join(lines), "my study.txt", encoding)]) == [
            *("--column", "Haut (Rücken)=EDA", "--labels", r"C:\my files\a.csv", "--fs", "4"),
            *("--window", "10", "--offset", "-1", "--column=O'Neill's clock=time", "my data"),
        ]

    def test_a_missing_file_of_options(self, capsys):
        with pytest.raises(SystemExit):
            main(["extract", "@study.txt"])
        assert "study.txt" in capsys.readouterr().err

    def test_given_twice_both_count(self, write):
        path = write(table("t,EDA,a,b", TIME, EDA, 1 * (TIME == 10), marks({120: "go"})))
        options = write("--events-from a\n--features hcf\n--window 10", "study.txt")
        more = ["--events-from", "b", "--features", "catch22", "-o", "out.csv"]
        assert main(["extract", path, f"@{options}", *more]) == 0
        rows = pf.io.read_features("out.csv")
        assert rows["start_s"].tolist() == [10, 30]
        assert rows.attrs["painfeat"]["parameters"]["features"] == ["hcf", "catch22"]


class TestHeaders:
    @pytest.mark.parametrize(
        ("head", "times"),
        [
            ("Output rate:,4,Samples/sec.\n\nTIME,EDA", range(240)),
            ("%Sample Rate = 4 Hz\nTimestamp,EDA", 1700000000000 + np.arange(240) // 2 * 500 + 1),
            ("Sample rate: 1000 Hz\ntime (s),EDA", TIME),
        ],
        ids=["counter", "packets", "overruled"],
    )
    def test_a_rate(self, read, head, times):
        eda = read(table(head, times, EDA))["EDA"]
        assert (eda.fs, len(eda.values)) == (4, 240)

    @pytest.mark.parametrize("fs", [None, 4])
    def test_a_rate_in_baud_is_none(self, read, fs):
        assert read(table("Data rate: 115200\nSampling rate: 4 Hz\nEDA", EDA), fs=fs)["EDA"].fs == 4

    @pytest.mark.parametrize("rates", [(4, 256), (256, 4)])
    def test_two_rates(self, read, rates):
        head = "Output rate: {} Hz\nSample rate: {} Hz\n".format(*rates)
        with pytest.raises(ValueError, match="says 4 Hz and 256 Hz: give fs"):
            read(table(head + "EDA", EDA))
        assert read(table(head + "EDA", EDA), fs=4)["EDA"].fs == 4
        assert read(table(head + "time,EDA", TIME, EDA))["EDA"].fs == 4

    @pytest.mark.parametrize("values", [EDA * 400, EDA / 1e6, np.arange(240) % 9 + 20])
    def test_size_tells_a_unit_from_a_place(self, read, values):
        text = table("t,EDA (Rohwert)", TIME, values)
        assert read(text)["EDA"].unit == "Rohwert"
        assert read(text, unit="uS")["EDA"].unit == "µS"

    @pytest.mark.parametrize("mark", ".,")
    def test_settings_above_one_column(self, read, mark):
        head = 'Device,"Watch6,1"\nSample Rate,512 hertz\n\nLead,Lead I\nUnit,µV\n'
        ecg = read(table(head, [str(value).replace(".", mark) for value in EDA]))["ECG"]
        assert (ecg.fs, ecg.unit) == (512, "µV")
        assert_allclose(ecg.values, EDA)

    def test_titles_with_bars_above_a_rule(self, read):
        recording = read(table("Sampling Rate: 8\n Battery | EDA(uS) \n----------", 0 * EDA, EDA))
        assert (recording["EDA"].fs, recording["EDA"].unit) == (8, "µS")

    def test_several_rows_of_titles(self, read):
        head = "Devices,,,\n1000,,,\n,,Amplifier,\nFrame,Sub Frame,EMG1,EMG2\n,,V,V"
        rows = np.arange(240)
        signals = read(table(head, rows // 10 + 1, rows % 10, EDA, EDA)).signals
        assert [(name, each.fs, each.unit) for name, each in signals.items()] == [
            ("EMG1", 1000, "V"),
            ("EMG2", 1000, "V"),
        ]

    def test_acqknowledge_with_dates(self, read):
        head = "a.acq\nGraph Created on: 2025-02-21\nRecording on: 2025-02-21\n250 msec/sample\n"
        head += "1 channels\nEDA100C\nmicrosiemens\nmin\tCH1\n\t240 samples"
        eda = read(table(head, TIME / 60, EDA, separator="\t"))["EDA100C"]
        assert (eda.fs, eda.unit, len(eda.values)) == (4, "µS", 240)

    @pytest.mark.parametrize(
        ("title", "unit"),
        [
            ("EDA (forearm)", ""),
            ("EDA (linker Unterarm)", ""),
            ("EDA (raw counts)", "raw counts"),
            ("EDA (normalised)", "normalised"),
            ("EDA (analog)", "analog"),
            ("GSR_Voltage", "V"),
        ],
    )
    def test_what_is_a_unit(self, read, title, unit):
        assert read(table(f"t,{title}", TIME, EDA))["EDA"].unit == unit

    def test_a_temperature_is_no_clock(self, read):
        assert_allclose(read(table("T (°C),time", 28 + EDA, TIME))["temp"].values, 28 + EDA)


class TestUnaskedColumns:
    def with_a_remark(self):
        lines = table("t,EDA,Elements", TIME, EDA, marks({})).splitlines()
        return "\n".join([*lines[:41], "9.76,,blink", *lines[41:], ""])

    @pytest.mark.parametrize("signals", [None, "EDA"])
    def test_a_remark_between_two_samples(self, read, signals):
        (eda,) = read(self.with_a_remark(), signals=signals).signals.values()
        assert eda.fs == 4
        assert_allclose(eda.values, EDA)

    def test_it_can_be_an_event(self, read):
        recording = read(self.with_a_remark(), columns={"Elements": "events"})
        assert recording.events.tolist() == [(10, "blink")]

    def test_an_asked_one_still_fails(self, read):
        with pytest.raises(ValueError, match="line 42, column 'Elements'"):
            read(self.with_a_remark(), signals="Elements")

    @pytest.mark.parametrize("cell", ["C1000000", "XFD1048576"])
    def test_a_stray_cell_in_a_workbook(self, cell):
        book = pytest.importorskip("openpyxl").Workbook()
        for row in [("t", "EDA"), *zip(TIME, EDA, strict=True)]:
            book.active.append(row)
        book.active[cell].number_format = "0.0"
        book.save("x.xlsx")
        assert_allclose(pf.io.read("x.xlsx")["EDA"].values, EDA)
        book.active[cell] = "x"
        book.save("x.xlsx")
        with pytest.raises(ValueError, match="delete the stray cells"):
            pf.io.read("x.xlsx")


@pytest.mark.parametrize("channel", [None, "trigger"])
class TestPorts:
    def events(self, read, channel, codes):
        text = table("EDA,trigger", np.resize(EDA, len(codes)), codes)
        return read(text, fs=100, events_from=channel).events.tolist()

    def test_bits_that_arrive_apart(self, read, channel):
        codes = np.repeat([0, 1, 3, 2, 0, 1, 0, 1, 3, 0], [100, 1, 49, 1, 49, 1, 99, 20, 20, 99])
        assert self.events(read, channel, codes) == [(1, "3"), (2, "1"), (3, "1"), (3.2, "3")]

    def test_a_rest_at_255(self, read, channel):
        codes = np.repeat([255, 1, 255, 2, 255], [100, 10, 90, 10, 90])
        assert self.events(read, channel, codes) == [(1, "1"), (2, "2")]

    @pytest.mark.parametrize(
        ("codes", "lengths", "events"),
        [
            ([0, 255, 0], [100, 400, 100], [(1, "255")]),
            ([0, 255], [100, 500], [(1, "255")]),
            (
                [0, 255, 0, 255, 0, 7],
                [100, 300, 100, 300, 100, 10],
                [(1, "255"), (5, "255"), (9, "7")],
            ),
            ([0, 255, 1, 255], [100, 200, 10, 290], [(3, "1")]),
        ],
    )
    def test_a_long_255_after_0(self, read, channel, codes, lengths, events):
        assert self.events(read, channel, np.repeat(codes, lengths)) == events


class TestIntervals:
    @pytest.mark.parametrize(
        ("text", "name"),
        [
            (table("beat,RR", range(1, 151), MS), "x.csv"),
            (table("RR (1/1024 s)", MS * 1.024), "x.csv"),
            (table("Average,RRData", 60000 / MS, MS), "x.csv"),
            (table("[Params]\nInterval=238\n\n[HRData]", MS.astype(int)), "x.hrm"),
        ],
        ids=["counter", "bluetooth", "rrdata", "polar"],
    )
    def test_lists_of_beats(self, read, text, name):
        assert_allclose(read(text, name).intervals, [ENDS, MS / 1000])

    @pytest.mark.parametrize("scale", [0.6, 1, 1.4])
    def test_each_seconds_beats_in_a_cell(self, read, scale):
        lengths = (MS * scale).round().astype(int)
        seconds = np.cumsum(lengths) // 1000
        ticks = np.arange(seconds[0], seconds[-1] + 1)
        cells = [" ".join(map(str, lengths[seconds == tick])) for tick in ticks]
        recording = read(table("timestamp,rr", 1700000000 + ticks, cells))
        assert_allclose(recording.intervals, [np.cumsum(lengths) / 1000, lengths / 1000])

    def test_a_missing_time_hides_no_gap(self, read):
        ends = ENDS + 30 * (np.arange(150) > 70)
        times = np.where(np.arange(150) % 50 == 0, np.nan, ends)
        assert_allclose(read(table("time (s),RR", times, MS)).intervals[0], ends)

    @pytest.mark.parametrize("scale", [0.7, 1, 1.1, 1.3])
    def test_the_latest_interval_once_a_second(self, read, scale):
        ticks = np.arange(2, int(scale * ENDS[-1]))
        latest = scale * MS[np.searchsorted(scale * ENDS, ticks) - 1]
        with pytest.raises(ValueError, match="no list of beats"):
            read(table("time (s),RR", ticks, latest))

    @pytest.mark.parametrize("is_held", [False, True])
    def test_resampled_without_a_clock(self, read, is_held):
        ticks = np.arange(1, 120, 0.25)
        values = MS[np.searchsorted(ENDS, ticks)] if is_held else np.interp(ticks, ENDS, MS)
        with pytest.raises(ValueError, match="no list of beats"):
            read(table("RRI", values.round(2)))

    @pytest.mark.parametrize("period", [4, 10, 14, 20, 60])
    @pytest.mark.parametrize("decimals", [0, 3])
    def test_deep_breathing_is_not_resampled(self, read, period, decimals):
        lengths = (850 + 120 * np.sin(np.arange(300) * 6.2 / period)).round(decimals)
        assert read(table("RR", lengths)).intervals.shape == (2, 300)


@pytest.mark.parametrize("level", [55, 77, 102])
def test_resistance_without_a_unit_does_not_pass_for_conductance(write, level):
    kiloohms = (level + 3 * np.sin(TIME / 9)).round(4)
    files = [write(table("time,GSR", TIME, kiloohms), f"P{number}.csv") for number in (1, 2, 3)]
    for inputs in (files[0], files):
        with pytest.raises(ValueError, match=r"probably kΩ.*give unit"):
            pf.io.extract(inputs, window=60)
    for unit, values in [("kOhm", 1000 / kiloohms), ("uS", kiloohms)]:
        rows = pf.io.extract(files, window=60, unit=unit, keep_flagged=True)
        assert_allclose(rows["mean"], values.mean())
