"""Text as laboratories export it: what a file states is used, and never replaced by a guess."""

import gzip

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat._readers.labels import read_labels
from painfeat._readers.options import ReadOptions

EDA = 5 + np.arange(40) % 7 / 8


def table(titles, *columns, separator=","):
    rows = (separator.join(map(str, row)) for row in zip(*columns, strict=True))
    return "".join(f"{line}\n" for line in [titles, *rows])


def timed(title, values):
    return table(f"time,{title}", np.arange(len(values)) / 4, values)


@pytest.fixture
def read(tmp_path):
    def read_text(text, name="x.csv", **options):
        (tmp_path / name).write_bytes(text.encode() if isinstance(text, str) else text)
        return pf.io.read(tmp_path / name, **options)

    return read_text


class TestUnits:
    @pytest.mark.parametrize(
        ("title", "stored"),
        [
            *[
                (title, 1000 / EDA)
                for title in (
                    "GSR_kOhm_CAL",
                    "GSR (kilo-ohms)",
                    "GSR CAL (kOhms) (Shimmer Sensor)",
                    "Skin Resistance (kOhm)",
                    "GSR {kOhm}",
                    "GSR\uff08kΩ\uff09",
                )
            ],
            ("SC (nS)", 1000 * EDA),
            ("EA", EDA),
            ("EDA (left)", EDA),
        ],
    )
    def test_eda_comes_in_microsiemens(self, read, title, stored):
        assert_allclose(read(timed(title, stored))["EDA"].values, EDA)

    @pytest.mark.parametrize(
        ("title", "stored"),
        [
            ("Temp (Fahrenheit)", 91.4),
            ("Temp_F", 91.4),
            ("TempF", 91.4),
            ("Temp_degF_left", 91.4),
            ("Temp (K)", 306.15),
            ("Temp (L)", 33),
        ],
    )
    def test_temperature_comes_in_celsius(self, read, title, stored):
        assert_allclose(read(timed(title, [stored] * 9))["temp"].values, 33)

    @pytest.mark.parametrize(
        ("title", "unit"),
        [
            ("GSR (k?)", "k?"),
            ("GSR_k?", "k?"),
            ("Hautwiderstand (k?)", "k?"),
            ("GSRkOhm", "kOhm"),
            ("EDA_V", "V"),
            ("EDA (ADC)", "ADC"),
            ("EDA (0-1023)", "0-1023"),
            ("GSR (x100)", "x100"),
            ("Temp_mV", "mV"),
        ],
    )
    def test_another_unit_stays_with_its_values(self, read, title, unit):
        (signal,) = read(timed(title, EDA)).signals.values()
        assert signal.unit == unit
        assert_array_equal(signal.values, EDA)

    def test_the_user_settles_a_unit_but_overrides_none(self, read):
        assert_allclose(read(timed("GSR (k?)", 1000 / EDA), unit="kOhm")["EDA"].values, EDA)
        with pytest.raises(ValueError, match="the file states its own"):
            read(timed("GSR (uS)", EDA), unit="kOhm")

    def test_acceleration_in_mg(self, read):
        assert read(timed("ACC_x (mg)", EDA))["ACC_x"].unit == "mg"

    def test_a_dash_below_a_title_leaves_its_unit(self, read):
        text = table("time,GSR (kOhm)\ns,-", np.arange(40) / 4, 1000 / EDA)
        assert_allclose(read(text)["EDA"].values, EDA)

    def test_shimmer_named_after_a_sensor(self, read):
        names = "Timestamp_FormattedUnix Accel_LN_X Gyro_X Mag_X GSR_Skin_Resistance PPG_A13"
        text = '"sep=\t"\n' + "".join(f"GSR_{name}_CAL\t" for name in names.split())
        text += "\nyyyy/mm/dd hh:mm:ss.000\tm/(s^2)\tdeg/s\tlocal_flux\tkOhms\tmV\t\n"
        text += "".join(f"2024/01/02 10:00:{i / 4:06.3f}\t1\t2\t3\t200\t7\t\n" for i in range(20))
        recording = read(text)
        eda = recording["EDA"]
        assert (eda.fs, eda.values[0], recording["PPG"].values[0]) == (4, 5, 7)
        assert recording["GSR_Gyro_X_CAL"].unit == "deg/s"
        assert str(recording.start_time) == "2024-01-02 10:00:00"


class TestClocks:
    WITH_GAP = np.arange(40) / 4 + 30 * (np.arange(40) > 29)

    @pytest.mark.parametrize("title", ["ts", "Temps (s)", "Zeitstempel", "Czas [s]", "x"])
    @pytest.mark.parametrize("fs", [None, 4])
    def test_a_gap_is_kept_whatever_the_name(self, read, title, fs):
        (eda,) = read(table(f"{title},EDA", self.WITH_GAP, EDA), fs=fs).signals.values()
        assert eda.fs == 4
        assert_array_equal(eda.values, np.r_[EDA[:30], [np.nan] * 120, EDA[30:]])

    def test_an_unnamed_one_that_is_rounded(self, read):
        times = (np.arange(2000) / 128 + 30 * (np.arange(2000) > 500)).round(2)
        eda = read(table("x,EDA", times, np.resize(EDA, 2000)), fs=128)["EDA"]
        assert np.isnan(eda.values).sum() == pytest.approx(30 * 128, abs=1)

    @pytest.mark.parametrize(
        ("title", "times", "cause"),
        [
            ("Czas [s]", WITH_GAP, "fs is 1 Hz, but its time column has steps of 0.25 s"),
            ("Datum", [f"01.02.2024 10:00:{i:02}" for i in range(40)], "not a number, an ISO"),
            ("Uhr", [f"00:{i:02}" for i in range(40)], "not a number, an ISO"),
        ],
    )
    def test_one_that_is_not_understood_is_not_passed_over(self, read, title, times, cause):
        text = table(f"{title},EDA", times, EDA)
        with pytest.raises(ValueError, match=cause):
            read(text, fs=1)
        assert_array_equal(read(text, fs=1, time="")["EDA"].values, EDA)

    def test_a_start_before_zero_is_noted(self, read):
        (note,) = read(table("Time (s),EDA", np.arange(40) / 4 - 30, EDA)).notes
        assert "starts at -30 s" in note

    @pytest.mark.parametrize(
        ("title", "options"), [("Time (min)", {}), ("Time", {"time_unit": "min"})]
    )
    def test_minutes(self, read, title, options):
        text = table(f"{title},EDA", (np.arange(40) / 240).round(6), EDA)
        assert read(text, **options)["EDA"].fs == 4

    def test_a_computers_wandering_clock_has_no_gaps(self, data):
        recording = pf.io.read(data / "lab-exports" / "wandering-clock.csv", fs=100.42)
        assert np.isfinite(recording["hr"].values).sum() == len(recording["hr"].values) == 12_000


class TestRows:
    CLEAN = timed("EDA (µS)", [f"{value:.4f}" for value in EDA])

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
    def test_encodings_need_no_option(self, read, encoding):
        eda = read(self.CLEAN.encode(encoding))["EDA"]
        assert eda.unit == "µS"
        assert_array_equal(eda.values, EDA)

    @pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
    @pytest.mark.parametrize(
        ("stored", "option", "mark"),
        [
            ("utf-8", None, "µ"),
            ("cp1252", None, "µ"),
            ("utf-16", None, "上😊"),
            ("cp1253", "cp1253", "Ω"),
            ("utf-16-be", "utf-16-be", "µ"),
            ("utf-32", "utf-32", "µ"),
            ("utf-32-be", "utf-32-be", "µ"),
        ],
    )
    def test_the_only_other_letter_can_come_late(self, read, stored, option, mark, line_end):
        rows = ["time,EDA,marker", *(f"{row / 4},1.5," for row in range(100_000)), ""]
        rows[-2] += mark
        recording = read(line_end.join(rows).encode(stored), encoding=option)
        assert recording.events.tolist() == [(99_999 / 4, mark)]

    @pytest.mark.parametrize("stored", ["utf-16-le", "utf-16-be"])
    def test_a_letter_that_holds_a_line_ends_byte_is_not_split(self, read, stored):
        mark = "\U00013400" * 20  # In UTF-16 it is D80D DC00.
        rows = ["\ufefftime,EDA,marker", *(f"{row / 4},1.5,{mark}" for row in range(40_000))]
        assert read("\n".join(rows).encode(stored)).events["label"][0] == mark

    @pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
    def test_a_small_files_last_line_needs_no_end(self, read, line_end):
        recording = read(line_end.join(["", "EDA", "1.5"]).encode(), fs=4)
        assert recording["EDA"].values.tolist() == [1.5]

    @pytest.mark.parametrize("separator", ",;\t")
    @pytest.mark.parametrize("label", ["hot; left", "hot | left", "hot, left", "hot\tleft"])
    def test_a_mark_within_quotes_separates_nothing(self, read, separator, label):
        rows = [["time", "EDA", "marker"], *([f"{k / 4}", "1.5", f'"{label}"'] for k in range(20))]
        recording = read("\n".join(map(separator.join, rows)).encode())
        assert recording["EDA"].values.tolist() == [1.5] * 20
        assert recording.events["label"].tolist() == [label]

    def test_the_users_encoding_leaves_utf_8_alone(self, read):
        text = timed("GSR (kΩ)", 1000 / EDA)
        for stored in ("utf-8", "cp1253"):
            assert_allclose(read(text.encode(stored), encoding="cp1253")["EDA"].values, EDA)

    @pytest.mark.parametrize("lost", [2, 5, 6, 7, 8])
    def test_a_cut_last_line_is_left_out(self, read, lost):
        recording = read(self.CLEAN[:-lost])
        assert_array_equal(recording["EDA"].values, EDA[:-1])
        assert "cut short" in recording.notes[0]

    def test_a_last_line_needs_no_end(self, read):
        assert_array_equal(read(self.CLEAN[:-1])["EDA"].values, EDA)
        in_full = [0.1234567890123456] * 9 + [0.12345678901234]
        assert_array_equal(read(timed("EDA", in_full)[:-1])["EDA"].values, in_full)

    def test_a_footer_is_left_out(self, read):
        recording = read(self.CLEAN + "\nExported 12 May 2024\n")
        assert_array_equal(recording["EDA"].values, EDA)
        assert "'Exported 12 May 2024'" in recording.notes[0]

    def test_a_signal_with_grouped_digits_does_not_vanish(self, read):
        with pytest.raises(ValueError, match=r"line 2, column 'GSR': '1,200\.5' is not a number"):
            read(timed("GSR (kOhm)", ['"1,200.5"'] * 9))

    @pytest.mark.parametrize("title", ["subject", "Patient ID"])
    def test_two_subjects(self, read, title):
        text = table(f"{title},time,EDA", "A" * 20 + "B" * 20, np.arange(40) % 20 / 4, EDA)
        assert_array_equal(read(text, subject="B")["EDA"].values, EDA[20:])
        with pytest.raises(ValueError, match=r"the subjects \['A', 'B'\]"):
            read(text)

    @pytest.mark.parametrize("lost", [3, 7, 12])
    def test_a_cut_feature_table_is_refused(self, tmp_path, lost):
        text = "subject,start_s,end_s,mean,std\n" + "S1,0,10,5.1234,0.1234\n" * 6
        (tmp_path / "f.csv").write_text(text[:-lost])
        with pytest.raises(ValueError, match="its last line, 7, is cut short"):
            pf.io.read_features(tmp_path / "f.csv")


class TestLabels:
    def levels(self, tmp_path, *cells):
        rows = "".join(f'S1,0,10,"{cell}"\n' for cell in cells)
        (tmp_path / "l.csv").write_bytes(f"subject,start_s,end_s,level\n{rows}".encode())
        spans = read_labels(tmp_path / "l.csv", ReadOptions()).spans["S1"]
        return [span.labels["level"] for span in spans]

    def test_a_space_that_does_not_break_makes_no_other_class(self, tmp_path):
        assert self.levels(tmp_path, "no\xa0pain", "no pain") == ["no pain"] * 2

    @pytest.mark.parametrize("cell", ["1,200.5", "1.200,5", "1 200"])
    def test_grouped_digits_do_not_turn_numbers_into_classes(self, tmp_path, cell):
        with pytest.raises(ValueError, match="without thousands separators"):
            self.levels(tmp_path, "7", cell)


class TestLimits:
    def test_gzip_that_unpacks_hugely(self, read):
        packed = gzip.compress((b"1." + b"0" * 125 + b"\n") * 8192) * 100
        with pytest.raises(ValueError, match="over 100 times its size"):
            read(packed, "x.csv.gz", fs=4)

    def test_many_columns_with_one_long_gap(self, read):
        times = np.arange(40) / 100 + 6000 * (np.arange(40) > 20)
        text = table("time (s)," + ",".join(f"c{i}" for i in range(64)), times, *[EDA] * 64)
        with pytest.raises(ValueError, match=r"time jumps by 6000.* at line 23"):
            read(text)

    @pytest.mark.parametrize(("columns", "rows"), [(50_000, 8), (50_000, 1), (500, 1)])
    def test_samples_along_the_rows(self, read, columns, rows):
        with pytest.raises(ValueError, match=f"{columns:,} columns.* each signal as a column$"):
            read((",".join(["1.5"] * columns) + "\n") * rows, fs=4)


def labchart(rows, clock="10:00:00.000"):
    return (
        f"Interval=\t0.25 s\nExcelDateTime=\t4.5e+04\t03/15/23 {clock}\nTimeFormat=\tStartOfBlock\n"
        "ChannelTitle=\tGSR\tTemp\nRange=\t40.00 µS\t10.0 V\nUnitName=\t*\t°F\n"
    ) + "".join(f"{row}\n" for row in rows)


class TestLabChart:
    @pytest.mark.parametrize("has_time", [False, True])
    def test_names_units_and_comments(self, read, has_time):
        rows = [f"{value}\t91.4" for value in EDA]
        if has_time:
            rows = [f"{i / 4}\t{row}" for i, row in enumerate(rows)]
        rows[0] += "\t#* start "
        rows[8] += "\t#* heat on #1 ouch "
        recording = read(labchart(rows).encode("cp1252"), "x.txt")
        assert (recording["EDA"].fs, recording["EDA"].unit) == (4, "µS")
        assert_array_equal(recording["EDA"].values, EDA)
        assert_allclose(recording["Temp"].values, 33)
        assert recording.events.tolist() == [(0, "start"), (2, "heat on"), (2, "ouch")]

    def test_blocks_keep_their_distance(self, read):
        rows = ["5.5\t91.4"] * 8
        recording = read(labchart(rows) + labchart(rows, "10:00:05.000"))
        assert_array_equal(recording["EDA"].values, [5.5] * 8 + [np.nan] * 12 + [5.5] * 8)
        assert "are not true" in read(labchart(rows) + labchart(rows, "09:00:00.000")).notes[0]

    def test_an_empty_cell_in_the_first_row_shifts_no_column(self, read):
        rows = [f"{i / 4}\t5.5\t91.4" for i in range(1, 9)]
        recording = read(labchart(["0\t\t91.4", *rows]))
        assert_array_equal(recording["EDA"].values, [np.nan] + [5.5] * 8)
        with pytest.raises(ValueError, match="line 8 has more values"):
            read(labchart(["0\t5.5\t", *rows]))

    @pytest.mark.parametrize("text", ["Interval=", "Interval=0.1 s\nChannelTitle=\tGSR\n5\n"])
    def test_a_broken_header(self, read, text):
        with pytest.raises(ValueError, match="lacks the interval or the channel titles"):
            read(text)

    def test_a_real_export(self, data):
        recording = pf.io.read(data / "lab-exports" / "labchart.txt")
        emg = recording["EMG"]
        assert (emg.fs, emg.unit, emg.values[0]) == (100, "mV", 0.6476563)
        assert np.isfinite(emg.values).sum() == pytest.approx(2400, abs=2)
        assert recording.events["label"].tolist().count("INSPI") == 10


@pytest.mark.parametrize("separator", ["\t", ","])
@pytest.mark.parametrize("has_time", [False, True])
@pytest.mark.parametrize("count", ["40", "40 samples"])
@pytest.mark.parametrize("line_end", ["\n", "  \n"], ids=["clean", "trailing spaces"])
def test_acqknowledge(read, separator, has_time, count, line_end):
    text = "x.acq\n100 msec/sample\n2 channels\nEDA - GSR100C\nmicrosiemens\nSKT\ndeg F\n"
    rows = [["min", "CH1", "CH2"], ["", count, count]]
    rows += [[f"{i / 600:.6g}", str(value), "91.4"] for i, value in enumerate(EDA)]
    text += "".join(separator.join([*row[not has_time :], "\n"]) for row in rows)
    recording = read(text.replace("\n", line_end), "x.txt")
    assert (recording["EDA"].fs, recording["EDA"].unit, recording.notes) == (10, "µS", ())
    assert_array_equal(recording["EDA"].values, EDA)
    assert_allclose(recording["temp"].values, 33)


class TestIntervals:
    MS = 600 + np.arange(40)
    ENDS = np.cumsum(MS) / 1000

    @pytest.mark.parametrize(
        ("text", "name"),
        [
            (table(MS[0], MS[1:]), "S1_rr.txt"),
            (table(MS[0] / 1000, MS[1:] / 1000), "ibi.txt"),
            (table("RR (ms)", MS), "x.csv"),
            (table(",RR (ms)", range(40), MS), "x.csv"),
        ],
        ids=["ms", "s", "titled", "indexed"],
    )
    def test_lists(self, read, text, name):
        assert_allclose(read(text, name).intervals, [self.ENDS, self.MS / 1000])

    @pytest.mark.parametrize(("title", "scale"), [("time (s)", 1), ("time", 1), ("time", 1000)])
    def test_the_clock_shows_a_gap(self, read, title, scale):
        ends = self.ENDS + 30 * (np.arange(40) > 19)
        assert_allclose(read(table(f"{title},RR", scale * ends, self.MS)).intervals[0], ends)

    def test_each_subject_has_their_own(self, read):
        recording = read(table("subject,RR", "A" * 20 + "B" * 20, self.MS), subject="B")
        assert_allclose(recording.intervals[1], self.MS[20:] / 1000)

    def test_a_cut_last_one_is_noted(self, read):
        recording = read(table("RR", self.MS)[:-2])
        assert recording.intervals.shape == (2, 39)
        assert "cut short" in recording.notes[0]

    @pytest.mark.parametrize(
        ("text", "cause"),
        [
            (timed("IBI (s)", [0.8] * 80), "add up to 64 s, but its rows span 19.75 s"),
            (timed("RR", [16, 17] * 9), "no heart's in s or in ms"),
            (table("Interval,force", [1] * 9, [2] * 9), "no sampling rate"),
            (table("RR,blocker", MS, [1] * 40), "no valid intervals"),
        ],
        ids=["resampled", "breaths", "other", "blocked"],
    )
    def test_what_is_no_list_of_beats(self, read, text, cause):
        with pytest.raises(ValueError, match=cause):
            read(text)

    def test_real_files(self, data):
        listed, polar = (
            pf.io.read(data / "lab-exports" / name) for name in ("rr-list.txt", "polar-ppi.txt")
        )
        assert_allclose(1000 * listed.intervals[1], np.loadtxt(data / "lab-exports/rr-list.txt"))
        rows = np.loadtxt(
            data / "lab-exports/polar-ppi.txt", delimiter=";", skiprows=1, usecols=[1, 3]
        )
        assert_allclose(1000 * polar.intervals[1], rows[rows[:, 1] == 0, 0])


class TestTriggers:
    TIMES = np.arange(4000) / 100
    IS_ON = ((TIMES >= 7) & (TIMES < 8)) | ((TIMES >= 29) & (TIMES < 30))
    NOISE = np.random.default_rng(0).normal(size=4000)

    @pytest.mark.parametrize(("title", "channel"), [("Trigger", None), ("Light", "Light")])
    @pytest.mark.parametrize(
        "values",
        [
            5 * IS_ON + 0.1 * NOISE,
            5 - 5 * IS_ON + 0.3 * NOISE,
            5 - 5 * IS_ON,
            3.3 - 3.3 * IS_ON,
            np.rint(512 + 300 * IS_ON + 2 * NOISE),
            np.rint(800 * IS_ON + NOISE).clip(0),
        ],
        ids=["up", "down", "clean down", "clean 3.3 V", "counts", "counts that clip at 0"],
    )
    def test_two_pulses_are_two_events(self, read, title, channel, values):
        text = table(f"time,EDA,{title}", self.TIMES, np.resize(EDA, 4000), values)
        assert_allclose(read(text, events_from=channel).events["time"], [7, 29])

    def test_frequent_codes_keep_their_values(self, read):
        codes = [0, 1, 0, 2, 0, 255, 0, 0] * 15
        events = read(table("time,EDA,Trigger", np.arange(120) / 4, [*EDA] * 3, codes)).events
        assert events["label"].tolist() == ["1", "2", "255"] * 15


def test_biosppys_rate_may_have_a_decimal_comma_but_must_be_a_number(tmp_path):
    text = table("# Simple Text Format\n# Sampling Rate (Hz):= 4,00\n# Labels:= EDA", EDA)
    (path := tmp_path / "eda.txt").write_text(text)
    assert pf.io.read(path)["EDA"].fs == 4
    path.write_text(text.replace("4,00", "fast"))
    with pytest.raises(ValueError, match="must be a positive number, but is 'fast'"):
        pf.io.read(path)
