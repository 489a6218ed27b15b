"""What real BIDS, EDF, WFDB, OpenSignals, E4 and PainMonit files hold beyond the plain case."""

import json
import zipfile
from datetime import date, datetime, time

import edfio
import h5py
import numpy as np
import pandas as pd
import pytest
import wfdb
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from support.layouts import write_painmonit

EDA = np.linspace(1, 2, 80).round(3)


def lines(*rows):
    return "".join(f"{row}\n" for row in rows)


class TestBids:
    @staticmethod
    def written(folder, ending, columns, **settings):
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"sub-01_task-heat_{ending}.tsv.gz"
        pd.DataFrame(columns).to_csv(path, sep="\t", header=False, index=False, na_rep="n/a")
        settings = {"SamplingFrequency": 4, "StartTime": 0, "Columns": list(columns)} | settings
        (folder / f"sub-01_task-heat_{ending}.json").write_text(json.dumps(settings))
        return path

    @pytest.mark.parametrize("is_described", [True, False])
    def test_a_data_set_gives_each_run_once(self, tmp_path, is_described):
        folder = tmp_path / "sub-01" / "beh"
        for parent in (folder, tmp_path / "derivatives" / "clean" / "sub-01" / "beh"):
            self.written(parent, "recording-eda_physio", {"eda": EDA, "timestamp": range(80)})
            self.written(parent, "recording-cardiac_physio", {"cardiac": EDA})
        self.written(folder, "stim", {"eda": 32 + EDA})
        self.written(folder, "recording-eda_physioevents", {"onset": [1], "message": ["go"]})
        (folder / "sub-01_task-heat_beh.tsv").write_text("trial\trating\n1\t5\n")
        (tmp_path / "participants.tsv").write_text("participant_id\tage\nsub-01\t31\n")
        if is_described:
            (tmp_path / "dataset_description.json").write_text("{}")
        table = pf.io.extract(tmp_path, signal="EDA", window=20, keep_flagged=True)
        assert table["subject"].tolist() == ["sub-01"]
        assert_array_equal(table[pf.feature_names("hcf")], pf.hcf([EDA], fs=4))

    def test_anyone_elses_file_may_end_in_stim(self, tmp_path):
        (tmp_path / "P1_stim.tsv").write_text(lines("EDA", *EDA))
        assert len(pf.io.extract(tmp_path, signal="EDA", fs=4, window=20)) == 1

    @pytest.mark.parametrize("first", [[np.nan, np.nan], [0, 1], [np.nan]])
    def test_the_first_row_is_a_sample(self, tmp_path, first):
        columns = {
            name: [sample, *EDA] for name, sample in zip(["eda", "cardiac"], first, strict=False)
        }
        recording = pf.io.read(self.written(tmp_path, "physio", columns))
        assert_array_equal(recording["EDA"].values, columns["eda"])

    @pytest.mark.parametrize("events_from", [None, "Trigger"])
    def test_a_runs_files_share_a_clock_and_a_trigger(self, tmp_path, events_from):
        columns = {"eda": 1000 / EDA, "trigger": (np.arange(80) == 20) * 1}
        path = self.written(tmp_path, "recording-eda_physio", columns, eda={"Units": "kOhm"})
        columns = {"cardiac": EDA, "trigger": (np.arange(80) == 56) * 1}
        self.written(tmp_path, "recording-ppg_physio", columns, SamplingFrequency=8, StartTime=-2)
        (tmp_path / "sub-01_task-heat_events.tsv").write_text("onset\ttrial_type\n1\thot\n")
        recording = pf.io.read(path, events_from=events_from)
        assert_allclose(recording["EDA"].values, EDA)
        assert (recording["EDA"].start, recording["PPG"].start, recording["PPG"].fs) == (2, 0, 8)
        assert recording.events["time"].tolist() == ([7] if events_from else [3, 7])
        with pytest.raises(ValueError, match="no signal 'light'"):
            pf.io.read(path, events_from="light")

    @pytest.mark.parametrize("titles", [["eda"], ["cardiac", "resp", "eda"]])
    def test_columns_must_be_as_many_as_are_named(self, tmp_path, titles):
        path = self.written(tmp_path, "physio", {"a": EDA, "b": EDA}, Columns=titles)
        with pytest.raises(ValueError, match=r"names \d columns, but it has 2"):
            pf.io.read(path)


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_edf_with_a_micro_sign_and_an_umlaut(tmp_path, encoding):
    edfio.Edf(
        [edfio.EdfSignal(EDA, 4, label="Skin", physical_dimension="unit")],
        recording=edfio.Recording(startdate=date(2024, 3, 1)),
        starttime=time(10, 0, 0, 500_000),
        annotations=[edfio.EdfAnnotation(2, 1, "heiss"), edfio.EdfAnnotation(9, None, "kalt")],
    ).write(path := tmp_path / "x.edf")
    content = path.read_bytes().replace(b"unit", "µS".encode(encoding).ljust(4))
    path.write_bytes(content.replace(b"heiss\x14", "heiß\x14".encode(encoding).ljust(6, b"\0")))
    recording = pf.io.read(path)
    assert_allclose(recording["EDA"].values, EDA, atol=1e-4)
    assert recording.events.tolist() == [(2, "heiß"), (9, "kalt")]
    assert recording.start_time == datetime(2024, 3, 1, 10, 0, 0, 500_000)

    path.write_bytes(path.read_bytes().replace(b"+19.5\x14\x14", b"+29.5\x14\x14"))
    with pytest.raises(ValueError, match="discontinuous"):
        pf.io.read(path)


@pytest.mark.parametrize("unit", ["µS".encode(), "μS".encode(), "µS".encode("cp1252")])
def test_wfdb_with_a_micro_sign(tmp_path, unit):
    scale = {"fmt": ["16"], "adc_gain": [1000], "baseline": [0]}
    wfdb.wrsamp("r", 4, ["uS"], ["EDA"], EDA[:, None], write_dir=str(tmp_path), **scale)
    (tmp_path / "r.hea").write_bytes((tmp_path / "r.hea").read_bytes().replace(b"uS", unit))
    assert_allclose(pf.io.read(tmp_path / "r.hea")["EDA"].values, EDA)


class TestOpenSignals:
    @staticmethod
    def read(tmp_path, device, counts):
        settings = {"device": device, "sampling rate": 100, "resolution": [4, 10]}
        settings |= {"sensor": ["ECG"], "label": ["A1"], "column": ["nSeq", "A1"]}
        settings |= {"date": "2018-7-4", "time": "15:1:32.73"}
        head = ["# OpenSignals Text File Format", f"# {json.dumps({'a': settings})}"]
        rows = (f"{count}\t768\t" for count in counts)
        (tmp_path / "o.txt").write_text(lines(*head, "# EndOfHeader", *rows))
        return pf.io.read(tmp_path / "o.txt")

    @pytest.mark.parametrize(
        ("device", "millivolts"),
        [
            *(
                (device, 0.75 / 1.019)
                for device in ("biosignalspluxsolo", "bioplux_exp", "swifter")
            ),
            ("bitalino_riot", 0.75),
        ],
    )
    def test_related_devices(self, tmp_path, device, millivolts):
        recording = self.read(tmp_path, device, [0])
        assert recording["ECG"].values == pytest.approx([millivolts])
        assert recording.start_time == datetime(2018, 7, 4, 15, 1, 32, 730_000)

    def test_fifteen_lost_packets_repeat_a_count(self, tmp_path):
        recording = self.read(tmp_path, "bitalino_rev", np.r_[:20, 35:60] % 16)
        assert_array_equal(np.flatnonzero(np.isnan(recording["ECG"].values)), np.r_[20:35])
        assert "modulo 16" in recording.notes[0]


class TestE4:
    @pytest.mark.parametrize("name", ["P01_EDA.csv", "eda-P01.csv", "P01.csv", "P01.txt"])
    def test_a_renamed_file(self, tmp_path, name):
        (tmp_path / name).write_text(lines("1644227574.000000", "4.000000", *EDA))
        recording = pf.io.read(tmp_path / name, signals="EDA")
        assert_array_equal(recording["EDA"].values, EDA)
        assert (recording["EDA"].fs, recording.start_time.timestamp()) == (4, 1644227574)

    def test_renamed_files_go_with_their_subjects(self, tmp_path):
        for subject, tag in (("HR01", 2), ("P02", 5)):
            (tmp_path / f"{subject}_EDA.csv").write_text(lines(1644227574, 4, *EDA))
            (tmp_path / f"{subject}_tags.csv").write_text(lines(1644227574 + tag))
        table = pf.io.extract(tmp_path, signal="EDA", window=10, events=True)
        assert table[["subject", "start_s"]].to_numpy().tolist() == [["HR01", 2], ["P02", 5]]

    @pytest.mark.parametrize("between", [[], ["1644227574.000000, IBI"]])
    def test_a_doubled_downloads_intervals_are_halved(self, tmp_path, between):
        rows = ["3.5,0.75", "9,0.8"]
        (tmp_path / "EDA.csv").write_text(lines(1644227574, 4, *EDA, *EDA))
        (tmp_path / "IBI.csv").write_text(lines("1644227574.000000, IBI", *rows, *between, *rows))
        assert pf.io.read(tmp_path).intervals.tolist() == [[3.5, 9], [0.75, 0.8]]


class TestPainMonit:
    @staticmethod
    def visit(folder):
        seconds = np.arange(2500) / 250
        columns = dict.fromkeys(["Seconds", "Bvp", "Eda_E4", "Tmp", "Resp", "Eda_RB"], seconds)
        table = pd.DataFrame(columns | dict.fromkeys(["Bvp_RB", "Emg", "Grip"], 0))
        table["Pain rates"] = np.where(seconds == 7, 8, np.nan)
        table["Pain labels"] = np.select([seconds < 4.5, seconds < 5, seconds >= 9], [np.nan, 1, 2])
        (folder := folder / "raw-data" / "P01_1").mkdir(parents=True)
        table.to_csv(folder / "P01_1.csv", sep=";", decimal=",", index=False)
        table.iloc[:1500, :-2].to_csv(folder / "P01_1_runUp.csv", sep=";", decimal=",", index=False)
        (folder / "noPainThreshold.txt").write_text("1")

    def test_the_physiotherapy_part(self, tmp_path):
        self.visit(tmp_path)
        study = pf.io.load_painmonit(tmp_path)
        assert (study.X.shape, set(study.subjects)) == ((5, 1000), {"P01"})
        assert (study.X[:, 0].tolist(), study.y.tolist()) == ([2, 4, 6, 0, 2], [1, 1, 2, 0, 0])
        assert pf.io.extract(tmp_path, signal="Eda_RB")["level"].tolist() == [1, 1, 2, 0, 0]

    def test_ratings_and_heat_are_numbers_and_a_baseline_is_no_pain(self, tmp_path):
        stimuli = [(0, 20, 32, 1), *((20 + 11 * n, 10, 40.5 + n, 20 * n) for n in range(5))]
        write_painmonit(tmp_path / "S_01-synchronised-data.csv", stimuli, 75)
        study = pf.io.load_painmonit(tmp_path)
        assert study.covas.tolist() == [0, 0, 1, 2, 3, 4]
        assert study.covas_mean.tolist() == [1, 0, 20, 40, 60, 80]
        assert study.temperature.tolist() == [32, 40.5, 41.5, 42.5, 43.5, 44.5]

    def test_neither_part_is_passed_over(self, tmp_path):
        self.visit(tmp_path)
        (tmp_path / "S_01-synchronised-data.csv").touch()
        with pytest.raises(ValueError, match="give one part's folder"):
            pf.io.load_painmonit(tmp_path)


def test_a_wrong_file_is_told_in_our_words(tmp_path):
    (tmp_path / "x.edf").write_bytes(b"\0\0\x2a\0\0\0" + bytes(4000))  # As an .acq starts.
    edfio.Edf([edfio.EdfSignal(EDA, 4)]).write(tmp_path / "x.acq")
    (tmp_path / "x.bdf").write_bytes((tmp_path / "x.acq").read_bytes()[:300])
    with h5py.File(tmp_path / "x.h5", "w") as file:
        file["eda"] = EDA
    (tmp_path / "cut.h5").write_bytes((tmp_path / "x.h5").read_bytes()[:-100])
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("EDA.csv", lines("EDA", *EDA))
    causes = {
        "x.edf": "it is no EDF or BDF file: give it its true ending",
        "x.acq": "it is no AcqKnowledge file: give it its true ending",
        "x.bdf": "its header is cut short, or damaged",
        "x.h5": "it is HDF5, but only OpenSignals' layout is read: save its signals as .npz",
        "cut.h5": "it is no HDF5 file, or it is cut short",
        "x.zip": "it is a zip archive, but no Empatica E4 export: unpack it",
    }
    for name, cause in causes.items():
        with pytest.raises(ValueError, match=f"{name}: {cause}$"):
            pf.io.read(tmp_path / name)
