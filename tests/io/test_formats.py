"""Devices' and libraries' formats, on small files whose content is known."""

import gzip
import json
import shutil
import sys

import edfio
import numpy as np
import pytest
import wfdb
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat._readers.read import READERS

RAMP = np.linspace(1, 2, 40).round(3)


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


class TestNumPy:
    @pytest.mark.parametrize("array", [RAMP, RAMP[:, None], RAMP.astype(">f4")])
    def test_one_signal_takes_any_name(self, tmp_path, array):
        np.save(tmp_path / "x.npy", array)
        signal = pf.io.read(tmp_path / "x.npy", fs=4, signals="EDA")["EDA"]
        assert_array_equal(signal.values, array.ravel())

    @pytest.mark.parametrize("turn", [np.array, np.transpose])
    def test_time_is_the_longer_axis(self, tmp_path, turn):
        np.save(tmp_path / "x.npy", turn([RAMP, -RAMP]))
        assert_array_equal(pf.io.read(tmp_path / "x.npy", fs=4)["2"].values, -RAMP)

    @pytest.mark.parametrize(
        ("array", "fs", "cause"),
        [
            (RAMP, None, "give fs"),
            (np.ones((100, 200)), 4, "ready-cut windows"),
            (np.array([{}]), 4, "pickle"),
            (RAMP * 1j, 4, "Complex"),
        ],
    )
    def test_refusals(self, tmp_path, array, fs, cause):
        np.save(tmp_path / "x.npy", array)
        with pytest.raises(ValueError, match=cause):
            pf.io.read(tmp_path / "x.npy", fs=fs)

    def test_each_signal_has_its_own_rate(self, tmp_path):
        np.savez(tmp_path / "x.npz", eda=RAMP, eda_fs=4, bvp=-RAMP, bvp_fs=[64.0], other=RAMP)
        recording = pf.io.read(tmp_path / "x.npz")
        assert {name: s.fs for name, s in recording.signals.items()} == {"eda": 4, "bvp": 64}
        assert recording.notes == ("'other' has no rate: store it in other_fs, or give fs",)
        with pytest.raises(ValueError, match="fs is 64 Hz, but the file says 4 Hz"):
            pf.io.read(tmp_path / "x.npz", signals="EDA", fs=64)


class TestE4:
    @pytest.fixture
    def folder(self, tmp_path):
        files = {
            "EDA.csv": lines("1644227574.000000", "4.000000", *RAMP),
            "HR.csv": lines("1644227584.00", "1.000000", 60, 61),
            "ACC.csv": lines("1644227574.0, 1644227574.0, 1644227574.0", "32, 32, 32", "0,32,-64"),
            "IBI.csv": lines("1644227574.000000, IBI", "3.5,0.75", "9,0.8"),
            "tags_S02.csv": lines("1644227580", "1644227570.5"),
            "info.txt": "words",
        }
        (tmp_path / "S02").mkdir()
        for name, text in files.items():
            (tmp_path / "S02" / name).write_text(text)
        return tmp_path / "S02"

    @pytest.mark.parametrize("zipped", [False, True])
    def test_a_whole_export(self, folder, zipped):
        path = shutil.make_archive(folder, "zip", folder.parent, "S02") if zipped else folder
        recording = pf.io.read(path)
        assert_array_equal(recording["EDA"].values, RAMP)
        assert (recording["EDA"].fs, recording["EDA"].unit) == (4, "µS")
        assert (recording["ACC_y"].values, recording["ACC_z"].values) == ([0.5], [-1])
        assert recording.intervals.tolist() == [[3.5, 9], [0.75, 0.8]]
        assert recording.events["time"].tolist() == [-3.5, 6]
        assert pf.io.read(path, signals="HR")["HR"].start == 10

    def test_one_file_after_a_german_spreadsheet(self, folder):
        (folder / "EDA.csv").write_text(lines(1644227574, 4, *RAMP).replace(".", ","))
        assert_array_equal(pf.io.read(folder / "EDA.csv")["EDA"].values, RAMP)

    def test_empty_or_damaged_extras_do_not_lose_the_signals(self, folder):
        (folder / "IBI.csv").write_text("")
        (folder / "tags_S02.csv").write_text("noon")
        recording = pf.io.read(folder)
        assert recording.intervals.shape == (2, 0)
        assert "TAGS file is left out: 'noon'" in recording.notes[0]

    @pytest.mark.parametrize(("copies", "kept"), [(2, 1), (4, 4)])
    def test_a_doubled_download_but_not_a_periodic_signal_is_halved(self, folder, copies, kept):
        (folder / "EDA.csv").write_text(lines(1644227574, 4, *np.tile(RAMP, copies)))
        assert len(pf.io.read(folder)["EDA"].values) == kept * len(RAMP)


def opensignals(tmp_path, devices, rows):
    header = ["# OpenSignals Text File Format", f"# {json.dumps(devices)}", "# EndOfHeader"]
    (tmp_path / "o.txt").write_text(lines(*header, *("\t".join(map(str, row)) for row in rows)))
    return pf.io.read(tmp_path / "o.txt")


def device(name, sensors, resolution):
    labels = [f"A{place}" for place in range(len(sensors))]
    settings = {"device": name, "sampling rate": 100, "resolution": resolution}
    return settings | {"sensor": sensors, "label": labels, "column": ["nSeq", *labels]}


class TestOpenSignals:
    @pytest.mark.parametrize(
        ("name", "resolution", "count", "expected"),
        [
            ("biosignalsplux", [16] * 3, 49152, [18.75, 0.75 / 1.019, 0.75]),
            ("bitalino_rev", [4, 10, 10, 10], 768, [18.75, 0.75, 0.825 / 1.009]),
            ("bitalino", [4, 10, 10, 10], 768, [4, 0.75, 0.825 / 1.008]),
        ],
    )
    def test_counts_are_converted(self, tmp_path, name, resolution, count, expected):
        header = {"a": device(name, ["EDABIT", "ECG", "EMG"], resolution)}
        signals = opensignals(tmp_path, header, [[0, count, count, count]]).signals.values()
        assert [signal.values[0] for signal in signals] == pytest.approx(expected)
        assert [signal.unit for signal in signals] == ["µS", "mV", "mV"]

    def test_lost_packets_are_gaps(self, tmp_path):
        header = {"a": device("bitalino_rev", ["EDA"], [4, 10])}
        values = opensignals(tmp_path, header, [[n, 512] for n in (14, 15, 0, 3)])["EDA"].values
        assert_allclose(values, [12.5, 12.5, 12.5, np.nan, np.nan, 12.5])

    def test_two_devices(self, tmp_path):
        header = {
            "b": device("unheard of", ["EDA"], [12]) | {"position": 1},
            "a": device("bioplux", ["RAW"], [12]) | {"position": 0},
        }
        signals = opensignals(tmp_path, header, [[0, 7, 0, 9]]).signals
        assert {n: (s.values[0], s.unit) for n, s in signals.items()} == {
            "A0": (7, "counts"),
            "EDA": (9, "counts"),
        }

    def test_a_hand_made_file_is_not_converted(self, tmp_path):
        header = {"a": {"sampling rate": 100, "sensor": ["EDA"]}}
        assert opensignals(tmp_path, header, [[0, 0, 5.5]])["EDA"].values == [5.5]
        with pytest.raises(ValueError, match="should be raw counts"):
            opensignals(tmp_path, {"a": device("bioplux", ["EDA"], [16])}, [[0, 46.888]])


def test_shimmer_gives_conductance_from_resistance(tmp_path):
    titles = "Hand_Timestamp_Unix_CAL\tHand_GSR_Range_CAL\tHand_GSR_Skin_Resistance_CAL\t"
    rows = [f"{1.679e12 + i * 1000 / 51.2:.16E}\t1\t250\t" for i in range(99)]
    (tmp_path / "s.csv").write_text(lines('"sep=\t"', titles, "ms\tno_units\tkOhms\t", *rows))
    signal = pf.io.read(tmp_path / "s.csv")["EDA"]
    assert (signal.fs, signal.unit, signal.values[0]) == (51.2, "µS", 4)


def test_bids_inherits_settings_and_shifts_events(tmp_path):
    folder = tmp_path / "sub-01" / "func"
    folder.mkdir(parents=True)
    path = folder / "sub-01_task-heat_run-1_physio.tsv.gz"
    path.write_bytes(gzip.compress(b"n/a\t1\n5000\t2\n6000\t3\n"))
    with pytest.raises(ValueError, match="Columns or SamplingFrequency"):
        pf.io.read(path)
    general = {"SamplingFrequency": 1, "Columns": ["eda", "cardiac"], "eda": {"Units": "nS"}}
    (tmp_path / "task-heat_physio.json").write_text(json.dumps(general))
    (tmp_path / "task-rest_physio.json").write_text('{"Columns": ["no", "no"]}')
    (folder / "sub-01_task-heat_physio.json").write_text('{"SamplingFrequency":50,"StartTime":-2}')
    (folder / "sub-01_task-heat_run-1_events.tsv").write_text("onset\ttrial_type\n1.5\thot\n")
    recording = pf.io.read(path)
    assert_array_equal(recording["EDA"].values, [np.nan, 5, 6])
    assert (recording["EDA"].fs, recording.events.tolist()) == (50, [(3.5, "hot")])


def test_edf(tmp_path):
    signal = edfio.EdfSignal(RAMP * 1000, 4, label="GSR", physical_dimension="nS")
    edfio.Edf([signal], annotations=[edfio.EdfAnnotation(2, None, "hot")]).write(tmp_path / "x.edf")
    recording = pf.io.read(tmp_path / "x.edf")
    assert_allclose(recording["EDA"].values, RAMP, atol=1e-4)
    assert (recording["EDA"].limits, recording.events.tolist()) == (None, [(2, "hot")])

    content = (tmp_path / "x.edf").read_bytes()
    (tmp_path / "x.edf").write_bytes(content[:-40])
    with pytest.warns(UserWarning, match="data record"):
        assert "cut short" in pf.io.read(tmp_path / "x.edf").notes[0]
    (tmp_path / "x.edf").write_bytes(content.replace(b"+9\x14\x14", b"+7\x14\x14"))
    with pytest.raises(ValueError, match="discontinuous"):
        pf.io.read(tmp_path / "x.edf")


def test_wfdb_keeps_each_rate(tmp_path):
    settings = {"fmt": ["16", "16"], "adc_gain": [1000, 1000], "baseline": [0, 0]}
    signals = {"e_p_signal": [RAMP, RAMP[:10]], "samps_per_frame": [4, 1]}
    wfdb.wrsamp(
        "r", 10, ["mV", "uS"], ["II", "EDA"], write_dir=str(tmp_path), **settings, **signals
    )
    recording = pf.io.read(tmp_path / "r")
    assert (recording["ECG"].fs, recording["EDA"].fs, recording["EDA"].unit) == (40, 10, "µS")
    assert_allclose(recording["ECG"].values, RAMP)


def test_wfdb_limits_of_a_bare_header_and_of_segments(tmp_path):
    np.arange(40, dtype="<i2").tofile(tmp_path / "r.dat")
    (tmp_path / "r.hea").write_text("r 1 4 40\nr.dat 16\n")
    (tmp_path / "twice.hea").write_text("twice/2 1 4 80\nr 40\nr 40\n")
    assert pf.io.read(tmp_path / "r.hea")["1"].limits == (-32767 / 200, 32767 / 200)
    joined = pf.io.read(tmp_path / "twice.hea")["1"]
    assert joined.limits is None
    assert_allclose(joined.values, np.tile(np.arange(40), 2) / 200)


def test_an_old_wfdb_is_not_taken_for_a_damaged_file(tmp_path, monkeypatch):
    (tmp_path / "r.hea").write_text("r 1 4 40\nr.dat 16\n")
    monkeypatch.setattr(wfdb, "__version__", "4.3.1")
    with pytest.raises(ImportError, match=r"wfdb 4\.3\.1 is too old"):
        pf.io.read(tmp_path / "r.hea")


@pytest.mark.parametrize("ending", [*READERS, ".xlsx", ".csv.gz"])
@pytest.mark.parametrize("content", [b"", b"\x00\x01 not a recording \xff" * 40])
def test_a_damaged_file_is_named(tmp_path, ending, content):
    (tmp_path / f"broken{ending}").write_bytes(content)
    with pytest.raises(ValueError, match=f"^[^\n]*broken{ending}: [^\n]+$"):
        pf.io.read(tmp_path / f"broken{ending}", fs=4)


def test_a_missing_file_or_extra_says_so(tmp_path, monkeypatch):
    with pytest.raises(FileNotFoundError):
        pf.io.read(tmp_path / "x.edf")
    (tmp_path / "x.edf").touch()
    monkeypatch.setitem(sys.modules, "edfio", None)
    with pytest.raises(ImportError, match=r"\[formats\]"):
        pf.io.read(tmp_path / "x.edf")
