"""What XDF, MATLAB, BrainVision, BIDS, Arrow and fNIRS files state, in synthetic files."""

import gzip
import json
import struct
from datetime import datetime

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import painfeat as pf
from painfeat import fnirs

SECONDS = np.arange(960) / 16
EDA = 5 + np.sin(SECONDS / 3)
BOUNDARY = bytes.fromhex("43a546dccbf5410fb30ed5467383cbe4")


def xdf(path, *streams, damaged=None):
    """Each stream is (name, type, rate, times, values), written in chunks of 160 samples."""
    pytest.importorskip("pyxdf")

    def chunk(tag, content):
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    content = b"XDF:" + chunk(1, b"<info><version>1.0</version></info>")
    for number, (name, kind, rate, times, values) in enumerate(streams, 1):
        stream, rows = struct.pack("<I", number), np.c_[times, values].astype("<f8")
        info = (
            f"<info><name>{name}</name><type>{kind}</type><channel_count>{rows.shape[1] - 1}"
            f"</channel_count><nominal_srate>{rate}</nominal_srate>"
            "<channel_format>double64</channel_format></info>"
        )
        content += chunk(2, stream + info.encode())
        for first in range(0, len(rows), 160):
            part = rows[first : first + 160]
            count = struct.pack("<BI", 7 if first == damaged else 4, len(part))
            content += chunk(3, stream + count + b"".join(b"\x08" + row.tobytes() for row in part))
            content += chunk(5, BOUNDARY)
        footer = f"<info><sample_count>{len(rows)}</sample_count></info>"
        content += chunk(6, stream + footer.encode())
    (path / "x.xdf").write_bytes(content)
    return path / "x.xdf"


class TestXdf:
    WRIST = ("EDA", "", 16, SECONDS, EDA)

    @pytest.mark.parametrize(
        ("kind", "rate", "times"),
        [
            ("Markers", 1000, [10, 30, 50]),
            ("Markers", 1000, [10]),
            ("Markers", 1, [10, 13, 16]),
            ("", 1000, [10, 30, 50]),
            ("", 0, range(50)),
        ],
    )
    def test_markers_are_events_whatever_rate_they_state(self, tmp_path, kind, rate, times):
        codes = np.resize([1, 2], len(times))
        recording = pf.io.read(xdf(tmp_path, self.WRIST, ("Codes", kind, rate, times, codes)))
        assert list(recording.signals) == ["EDA"]
        assert recording.events.tolist() == list(zip(times, map(str, codes), strict=True))

    def test_a_sampled_trigger_line_stays_a_signal(self, tmp_path):
        path = xdf(tmp_path, self.WRIST, ("Line", "Markers", 16, SECONDS, SECONDS // 1 == 20))
        assert pf.io.read(path, events_from="Line").events.tolist() == [(20, "1")]

    @pytest.mark.parametrize("packet", [1, 8])
    def test_sensors_without_a_rate(self, tmp_path, packet):
        rng = np.random.default_rng(0)
        times = np.repeat((SECONDS + rng.uniform(0, 0.01, 960))[packet - 1 :: packet], packet)
        gaze = ("Eye", "Gaze", 0, SECONDS, rng.random((960, 2)))
        recording = pf.io.read(xdf(tmp_path, ("GSR", "", 0, times, EDA), gaze))
        assert (list(recording.signals), len(recording.events)) == (["GSR", "Eye_1", "Eye_2"], 0)
        assert recording["GSR"].fs == pytest.approx(16, 1e-3)
        assert_array_equal(recording["GSR"].values, EDA)

    @pytest.mark.parametrize("signals", [None, "IBI"])
    def test_intervals(self, tmp_path, signals):
        lengths = np.random.default_rng(0).uniform(0.7, 0.9, 60)
        strap = ("Strap", "RR", 0, 3 + lengths.cumsum(), 1000 * lengths)
        recording = pf.io.read(xdf(tmp_path, self.WRIST, strap), signals=signals)
        assert_allclose(recording.intervals, [strap[3], lengths])
        assert not len(recording.events)
        assert_allclose(pf.io.read(xdf(tmp_path, strap), signals=signals).intervals[1], lengths)

    def test_a_damaged_chunk_is_a_gap_with_a_note(self, tmp_path):
        recording = pf.io.read(xdf(tmp_path, self.WRIST, damaged=320))
        assert_array_equal(recording["EDA"].values, np.where(SECONDS // 10 == 2, np.nan, EDA))
        assert "damaged in 1 place" in recording.notes[0]
        assert recording.notes[1] == "EDA: only 800 of its 960 samples can be read"

    @pytest.mark.parametrize("place", [3000, 6000, 9000])
    def test_a_chunk_with_wiped_bytes_is_left_out_whole(self, tmp_path, place):
        content = bytearray((path := xdf(tmp_path, self.WRIST)).read_bytes())
        content[place : place + 300] = bytes(300)
        path.write_bytes(content)
        is_lost = place // 3000 == SECONDS // 10
        assert_array_equal(pf.io.read(path)["EDA"].values, np.where(is_lost, np.nan, EDA))

    def test_a_restart_at_another_rate_keeps_its_times(self, tmp_path):
        times = np.r_[np.arange(2560) / 16, 180 + np.arange(2240) / 15.7]
        signal = pf.io.read(xdf(tmp_path, ("Clock", "", 16, times, times)))["Clock"]
        expected = np.arange(len(signal.values)) / 16
        expected[2560:2880] = np.nan
        assert signal.fs == 16
        assert_allclose(signal.values, expected, atol=1 / 32)


def mat(folder, **variables):
    savemat(folder / "x.mat", variables, do_compression=True)
    return folder / "x.mat"


class TestMatlab:
    def test_labchart_blocks_rates_and_comments(self, tmp_path):
        path = mat(
            tmp_path,
            data=np.r_[EDA[:160] / 1e6, np.ones(80), EDA[160:320] / 1e6],
            titles=["GSR", "ECG", "Off"],
            datastart=[[1, 241], [161, -1], [-1, -1]],
            dataend=[[160, 400], [240, -1], [-1, -1]],
            samplerate=[[16, 16], [8, 0], [0, 0]],
            unittext=["S", "mV"],
            unittextmap=[[1, 1], [2, -1], [-1, -1]],
            blocktimes=739000.5 + np.array([0, 30]) / 86400,
            tickrate=[16, 16],
            com=[[-1, 2, 32, 1, 2]],
            comtext=["cold", "hot"],
        )
        recording = pf.io.read(path)
        assert_allclose(recording["GSR"].values, np.r_[EDA[:160], [np.nan] * 320, EDA[160:320]])
        described = [(signal.unit, signal.fs) for signal in recording.signals.values()]
        assert described == [("µS", 16), ("mV", 8)]
        assert recording.events.tolist() == [(pytest.approx(32, abs=1e-3), "hot")]
        assert recording.start_time == datetime(2023, 4, 24, 12)

    @pytest.mark.parametrize("count", [1, 2])
    def test_acqknowledge(self, tmp_path, count):
        described = {"labels": ["EDA100C", "RSP"][:count], "units": ["microsiemens", "V"][:count]}
        path = mat(
            tmp_path, data=np.c_[EDA, -EDA][:, :count], isi=62.5, isi_units="ms", **described
        )
        recording = pf.io.read(path)
        assert list(recording.signals) == described["labels"]
        assert (recording["EDA"].fs, recording["EDA"].unit) == (16, "µS")
        assert_array_equal(recording["EDA"].values, EDA)

    @pytest.mark.parametrize("count", [1, 4])
    def test_pspm(self, tmp_path, count):
        def channel(kind, unit, rate, values, **more):
            return {"header": {"chantype": kind, "units": unit, "sr": rate}, "data": values} | more

        channels = [
            channel("scr", "uS", 16, EDA),
            channel("marker", "events", 1, [10.0, 20.0], markerinfo={"value": [3, 4]}),
            channel("marker", "events", 1, [30.0], markerinfo=[]),
            channel("hb", "events", 1, [1.0, 2.0, 2.75]),
        ]
        recording = pf.io.read(mat(tmp_path, data=channels[:count], infos={"duration": 60}))
        assert (recording["EDA"].fs, recording["EDA"].unit) == (16, "µS")
        if count > 1:
            assert recording.events.tolist() == [(10, "3"), (20, "4"), (30, "marker")]
            assert recording.intervals.tolist() == [[2, 2.75], [1, 0.75]]

    @pytest.mark.parametrize("name", ["x.mat", "x.nirs"])
    def test_the_unpacked_size_is_limited(self, tmp_path, name):
        path = mat(tmp_path, fs=4, eda=np.zeros(5_000_000)).rename(tmp_path / name)
        with pytest.raises(ValueError, match="unpacks to over 100 times"):
            pf.io.read(path)


class TestBrainVision:
    @staticmethod
    def written(folder, size=None, settings="DataOrientation=MULTIPLEXED"):
        pytest.importorskip("mne")
        (folder / "x.vhdr").write_text(
            "Brain Vision Data Exchange Header File Version 1.0\n[Common Infos]\nDataFile=$b.eeg\n"
            f"MarkerFile=$b.vmrk\nDataFormat=BINARY\n{settings}\nNumberOfChannels=2\n"
            "SamplingInterval=62500\n[Binary Infos]\nBinaryFormat=IEEE_FLOAT_32\n"
            "[Channel Infos]\nCh1=GSR,,1,uS\nCh2=ECG,,1,mV\n"
        )
        (folder / "x.vmrk").write_text(
            "Brain Vision Data Exchange Marker File, Version 1.0\n[Common Infos]\nCodepage=ANSI\n"
            "[Marker Infos]\nMk1=Comment,Wärme\\1 45 °C,161,1,0\nMk2=Stimulus,,801,1,0\n",
            "cp1252",
        )
        (folder / "x.eeg").write_bytes(np.repeat(EDA, 2).astype("<f4").tobytes()[:size])
        return folder / "x.vhdr"

    def test_ansi_markers_and_the_headers_own_name(self, tmp_path):
        recording = pf.io.read(self.written(tmp_path))
        assert recording.events.tolist() == [(10, "Wärme, 45 °C"), (50, "Stimulus")]
        assert not recording.notes

    def test_a_file_that_is_cut_short(self, tmp_path):
        assert pf.io.read(self.written(tmp_path, 8 * 480 + 3)).notes == (
            "it is cut short, in the middle of sample 481",
            "it is cut short at 30 s: 1 later marker(s) are left out",
        )

    def test_channels_that_follow_each_other_are_not_mixed_up(self, tmp_path):
        path = self.written(tmp_path, 8 * 480, "DataOrientation=VECTORIZED\nDataPoints=960")
        with pytest.raises(ValueError, match="holds 480 of its 960 samples"):
            pf.io.read(path)


def test_embraceplus_states_its_factor():
    from painfeat._readers.formats.embrace import _values

    ranges = {"physicalMin": -16, "physicalMax": 16, "digitalMin": -32768, "digitalMax": 32768}
    assert _values({"x": [2048], "imuParams": ranges | {"conversionFactor": 1 / 1024}}, "x") == 2


@pytest.mark.parametrize("source", ["timestamp", "absent"])
def test_bids_physioevents_are_on_a_columns_clock(tmp_path, source):
    def write(suffix, rows, **settings):
        (tmp_path / f"sub-1_{suffix}.tsv.gz").write_bytes(gzip.compress(rows.encode()))
        (tmp_path / f"sub-1_{suffix}.json").write_text(json.dumps(settings))

    rows = "".join(f"{7e9 + 1000 * time}\t{eda}\n" for time, eda in zip(SECONDS, EDA, strict=True))
    write("physio", rows, Columns=["timestamp", "eda"], SamplingFrequency=16, StartTime=-3)
    events = "6999999000\tn/a\tReady\n7000010000\theat\tn/a\n"
    write("physioevents", events, Columns=["onset", "trial_type", "message"], OnsetSource=source)
    recording = pf.io.read(tmp_path / "sub-1_physio.tsv.gz", signals="eda")
    if source == "absent":
        assert "OnsetSource" in recording.notes[0]
    else:
        assert_allclose(recording.events["time"], [-1, 10])
        assert recording.events["label"].tolist() == ["Ready", "heat"]


class TestArrow:
    @pytest.mark.parametrize("name", ["x.arrow", "x.arrows"])
    def test_a_stream(self, tmp_path, name):
        arrow = pytest.importorskip("pyarrow")
        table = arrow.table({"time": SECONDS, "EDA": EDA})
        with arrow.ipc.new_stream(str(tmp_path / name), table.schema) as stream:
            stream.write_table(table, 100)
        assert_array_equal(pf.io.read(tmp_path / name)["EDA"].values, EDA)

    def test_the_unpacked_size_is_limited(self, tmp_path):
        arrow, parquet = map(pytest.importorskip, ["pyarrow", "pyarrow.parquet"])
        parquet.write_table(arrow.table({"EDA": np.ones(5_000_000)}), tmp_path / "x.parquet")
        with pytest.raises(ValueError, match="unpacks to over 100 times"):
            pf.io.read(tmp_path / "x.parquet", fs=4)


def snirf(folder, times, onsets, time_unit="s", unit="uM"):
    with pytest.importorskip("h5py").File(folder / "x.snirf", "w") as file:
        nirs = file.create_group("nirs")
        nirs["metaDataTags/TimeUnit"], nirs["probe/wavelengths"] = time_unit, [690, 830]
        nirs["data1/dataTimeSeries"], nirs["data1/time"] = np.c_[EDA, -EDA], times
        nirs["stim1/data"] = [[onset, 5, 1] for onset in onsets]
        columns = {"sourceIndex": 1, "detectorIndex": 1, "dataType": 99999, "dataUnit": unit}
        for key, value in columns.items():
            nirs[f"data1/measurementLists/{key}"] = [value] * 2
        nirs["data1/measurementLists/dataTypeLabel"] = ["HbO", "HbR"]
    return folder / "x.snirf"


class TestFnirs:
    @pytest.mark.parametrize(
        ("unit", "factor"), [("mol/m^3", 1e3), ("umol/dm^3", 1), ("pM", 1e-6), ("micromolar", 1)]
    )
    def test_molar_units(self, tmp_path, unit, factor):
        recording = fnirs.read(snirf(tmp_path, SECONDS, [10], unit=unit))
        assert recording.unit == "µM"
        assert_allclose(recording.intensity[0, 0], factor * EDA)

    @pytest.mark.parametrize(
        ("first", "time_unit", "onsets"),
        [(0, "ms", [10, 200]), (-100, "ms", [-90, -50]), (-30, "s", [10, 40]), (10, "s", [-5, 5])],
    )
    def test_onsets_are_seconds_on_the_datas_clock(self, tmp_path, first, time_unit, onsets):
        times = (first + SECONDS) * (1000 if time_unit == "ms" else 1)
        recording = fnirs.read(snirf(tmp_path, times, onsets, time_unit))
        assert_allclose(recording.onsets + first, onsets)

    def test_an_unnamed_homer_condition_is_not_another_one(self, tmp_path):
        probe = {"Lambda": [690, 830], "MeasList": [[1, 1, 1, 1], [1, 1, 1, 2]]}
        marks, names = np.c_[SECONDS == 10, SECONDS == 20] * 1.0, np.array(["2", ""], object)
        path = mat(tmp_path, d=np.c_[EDA, EDA], t=SECONDS, s=marks, SD=probe, CondNames=names)
        assert fnirs.read(path.rename(tmp_path / "x.nirs")).conditions.tolist() == ["2", "column 2"]

    @pytest.mark.parametrize(("mode", "count"), [("3x3", 12), ("3x5", 22), ("4x4", 24)])
    def test_two_hitachi_probes_in_one_file_or_in_two(self, tmp_path, mode, count):
        def written(name, channels):
            titles = ",".join(f"CH{number}({nm})" for number in channels for nm in (700, 829))
            row = ",".join(map(str, np.repeat(channels, 2)))
            (tmp_path / name).write_text(
                f"Header\nFile Version,1.18\nAnalyzeMode,Continuous\nMode,{mode}\n"
                f"Wave[nm],695,830\nWave Length,{titles}\nSampling Period[s],0.1\nData\n"
                f"Probe1,{titles},Mark\n1,{row},0\n2,{row},1\n"
            )
            return tmp_path / name

        numbers = np.arange(2 * count) + 1
        probes = [written("1.csv", numbers[:count]), written("2.csv", numbers[count:])]
        one, two = fnirs.read(written("both.csv", numbers)), fnirs.read(probes)
        assert_array_equal(one.intensity[:, 0, 0], numbers)
        assert_array_equal(two.intensity, one.intensity)
        assert_array_equal(two.channels, one.channels)
        if mode != "3x3":  # MNE takes a file of that mode to hold both probes.
            raw = pytest.importorskip("mne").io.read_raw_hitachi(probes, verbose="error")
            assert [f"{name} 695" for name in two.channels] == [
                name for name in raw.ch_names if name.endswith("695")
            ]
