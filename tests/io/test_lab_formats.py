"""MATLAB, BrainVision, XDF and EmbracePlus files, and BioSemi's triggers."""

import struct
from datetime import UTC, datetime

import fastavro
import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import savemat

import painfeat as pf

EDA = np.linspace(1, 2, 80).round(3)
SECONDS = np.arange(80) / 4
UNIX = 1_700_000_000


class TestMatlab:
    @pytest.mark.parametrize(
        ("marks", "events"),
        [
            ([], []),
            ([(105, 3, "hot")], [(5, "hot")]),
            ([(105, 3, "hot"), (110, 4, "")], [(5, "hot"), (10, "4")]),
        ],
    )
    def test_ledalab(self, tmp_path, marks, events):
        marks = np.array(marks, [(key, object) for key in ("time", "nid", "name")])
        data = {"conductance": EDA, "time": 100 + SECONDS, "timeoff": 0, "event": marks}
        savemat(tmp_path / "x.mat", {"data": data, "fileinfo": {"version": 3.49}})
        recording = pf.io.read(tmp_path / "x.mat")
        assert_array_equal(recording["EDA"].values, EDA)
        assert (recording["EDA"].fs, recording["EDA"].unit) == (4, "µS")
        assert recording.events.tolist() == events
        assert "starts at 100 s" in recording.notes[0]

    @pytest.mark.parametrize(
        "variables",
        [
            {"gsr": EDA[:, None], "Fs": 4, "time": "10:00:03", "age": 31},
            {"gsr": EDA, "t": SECONDS, "unit": "s"},
            {"gsr": EDA, "time": 1000 * SECONDS, "time_unit": "ms"},
            {"gsr_kOhm": 1000 / EDA, "srate": np.uint8(4)},
            {"gsr": 1000 / EDA, "gsr_unit": "kOhm", "gsr_fs": 4},
            {"session": {"gsr": 1000 / EDA, "units": "kOhm"}, "fs": 4},
        ],
    )
    def test_vectors(self, tmp_path, variables):
        savemat(tmp_path / "x.mat", variables)
        signal = pf.io.read(tmp_path / "x.mat", signals="EDA")["EDA"]
        assert_allclose(signal.values, EDA)
        assert signal.fs == 4

    def test_version_7_3_has_text_that_looks_like_numbers(self, tmp_path):
        variables = {
            "gsr": ("double", 1000 / EDA),
            "fs": ("double", [4.0]),
            "unit": ("char", np.frombuffer("kΩ".encode("utf-16-le"), "<u2")),
            "name": ("char", np.uint16([65, 110, 110])),
        }
        with h5py.File(tmp_path / "x.mat", "w", userblock_size=512) as file:
            for name, (kind, values) in variables.items():
                file[name] = np.c_[values]
                file[name].attrs["MATLAB_class"] = np.bytes_(kind)
        with (tmp_path / "x.mat").open("r+b") as file:
            file.write(b"MATLAB 7.3 MAT-file")
        (signal,) = pf.io.read(tmp_path / "x.mat").signals.values()
        assert_allclose(signal.values, EDA)

    def test_a_stated_rate_does_not_close_the_clocks_gap(self, tmp_path):
        savemat(tmp_path / "x.mat", {"eda": EDA, "eda_fs": 4, "time": SECONDS + (SECONDS >= 10)})
        values = pf.io.read(tmp_path / "x.mat")["EDA"].values
        assert_array_equal(values, np.r_[EDA[:40], [np.nan] * 4, EDA[40:]])

    def test_unix_time_gives_the_start(self, tmp_path):
        savemat(tmp_path / "x.mat", {"eda": EDA, "time": UNIX + SECONDS})
        assert pf.io.read(tmp_path / "x.mat").start_time == datetime.fromtimestamp(UNIX, UTC)

    @pytest.mark.parametrize(
        ("variables", "kept", "cause"),
        [
            ({"eda": EDA}, None, "has no rate: store it in eda_fs, or give fs"),
            ({"eda": EDA, "time": SECONDS[1:]}, None, "not as long as 'time'"),
            ({"eda": EDA, "fs": [4, 64]}, None, "'fs' must be one rate"),
            ({"data": np.c_[EDA, EDA], "isi": 250}, None, r"none of .*\['data', 'isi'\]"),
            ({"eda": EDA, "fs": 4}, 400, "it is cut short, or damaged$"),
        ],
    )
    def test_refusals(self, tmp_path, variables, kept, cause):
        savemat(path := tmp_path / "x.mat", variables)
        path.write_bytes(path.read_bytes()[:kept])
        with pytest.raises(ValueError, match=cause):
            pf.io.read(path)


class TestBrainVision:
    @pytest.fixture(autouse=True)
    def _needs_mne(self):
        pytest.importorskip("mne")

    @staticmethod
    def written(folder, codepage="UTF-8", later=""):
        common = f"[Common Infos]\nCodepage={codepage}\nDataFile=x.eeg\n"
        texts = {
            "x.vhdr": f"Brain Vision Data Exchange Header File Version 1.0\n{common}"
            "MarkerFile=x.vmrk\nDataFormat=BINARY\nDataOrientation=MULTIPLEXED\n"
            "NumberOfChannels=4\nSamplingInterval=250000\n\n[Binary Infos]\nBinaryFormat=INT_16\n\n"
            "[Channel Infos]\n; Each entry: Ch<Channel number>=<Name>,<Reference>\n"
            "Ch1=GSR,,0.001,µS\nCh2=ECG,,0.5,\nCh3=EDA foot,,1,nS\nCh4=Temp,,0.02,°C\n",
            "x.vmrk": f"Brain Vision Data Exchange Marker File, Version 1.0\n{common}\n"
            "[Marker Infos]\nMk1=New Segment,,1,1,0,20240301100000000000\n"
            f"Mk2=Stimulus,S  1,21,1,0\n{later}",
        }
        for name, text in texts.items():
            (folder / name).write_text(text, "utf-8" if codepage == "UTF-8" else "cp1252")
        np.repeat(np.rint(1000 * EDA), 4).astype("<i2").tofile(folder / "x.eeg")
        return folder / "x.vhdr"

    @pytest.mark.parametrize("codepage", ["UTF-8", "ANSI"])
    def test_units_markers_and_start(self, tmp_path, codepage):
        recording = pf.io.read(self.written(tmp_path, codepage))
        signals = recording.signals.values()
        assert_allclose([signal.values for signal in signals], np.outer([1, 500, 1, 20], EDA))
        assert [signal.unit for signal in signals] == ["µS", "µV", "µS", "°C"]
        assert (recording["GSR"].fs, recording.events.tolist()) == (4, [(5, "S 1")])
        assert recording.start_time == datetime(2024, 3, 1, 10)

    def test_no_window_or_clock_time_reaches_across_a_pause(self, tmp_path):
        path = self.written(tmp_path, later="Mk3=New Segment,,41,1,0,20240301101000000000\n")
        recording = pf.io.read(path, signals="GSR")
        assert np.flatnonzero(np.isnan(recording["GSR"].values)).tolist() == [40]
        assert recording.start_time is None

    @pytest.mark.parametrize("name", ["x.eeg", "x.vmrk"])
    def test_a_renamed_companion(self, tmp_path, name):
        path = self.written(tmp_path)
        (tmp_path / name).rename(tmp_path / f"new-{name}")
        with pytest.raises(ValueError, match=f"names the file {name}, which is not beside it"):
            pf.io.read(path)


def xdf(path, *streams):
    """Each stream is (name, rate, channels' XML, times, values)."""

    def chunk(tag, content):
        return struct.pack("<BIH", 4, len(content) + 2, tag) + content

    content = b"XDF:" + chunk(1, b"<info><version>1.0</version></info>")
    for number, (name, rate, channel, times, values) in enumerate(streams, 1):
        stream_id, is_text = struct.pack("<I", number), isinstance(values[0], str)
        info = (
            f"<info><name>{name}</name><type/><channel_count>1</channel_count><nominal_srate>{rate}"
            f"</nominal_srate><channel_format>{'string' if is_text else 'double64'}"
            f"</channel_format><desc><channels><channel>{channel}</channel></channels></desc></info>"
        )
        samples = b"".join(
            struct.pack("<Bd", 8, time)
            + (bytes([1, len(value)]) + value.encode() if is_text else struct.pack("<d", value))
            for time, value in zip(times, values, strict=True)
        )
        content += chunk(2, stream_id + info.encode())
        content += chunk(3, stream_id + struct.pack("<BI", 4, len(times)) + samples)
        content += chunk(6, stream_id + b"<info><sample_count>0</sample_count></info>")
    path.write_bytes(content)
    return path


class TestXdf:
    def test_streams_share_one_clock(self, tmp_path):
        jitter = np.tile([0.01, -0.01, -0.01, 0.01], 20)
        path = xdf(
            tmp_path / "x.xdf",
            ("Wrist", 4, "<label>GSR</label><unit>kohms</unit>", 502 + SECONDS + jitter, 1e3 / EDA),
            ("ECG", 8, "", 500 + SECONDS / 2, EDA),
            ("Markers", 0, "", [507], ["hot"]),
        )
        recording = pf.io.read(path, signals="EDA")
        assert_allclose(recording["EDA"].values, EDA)
        assert (recording["EDA"].fs, recording["EDA"].start) == (4, pytest.approx(2))
        assert recording.events.tolist() == [(pytest.approx(7), "hot")]
        assert not recording.notes

    @pytest.mark.parametrize("lost", [4, 120])
    def test_a_dropout_is_a_gap_and_not_a_slower_rate(self, tmp_path, lost):
        times = SECONDS + lost / 4 * (SECONDS >= 10)
        signal = pf.io.read(xdf(tmp_path / "x.xdf", ("EDA", 4, "", times, EDA)))["EDA"]
        assert_array_equal(signal.values, np.r_[EDA[:40], [np.nan] * lost, EDA[40:]])
        assert signal.fs == 4

    @pytest.mark.parametrize("burst", [32, 128])
    def test_samples_that_are_stamped_in_bursts_leave_no_gap(self, tmp_path, burst):
        times = np.arange(6400) // burst * burst / 64 + np.arange(6400) % burst * 1e-5
        path = xdf(tmp_path / "x.xdf", ("EDA", 64, "", times, np.tile(EDA, 80)))
        signal = pf.io.read(path)["EDA"]
        assert (signal.shape, signal.fs) == ((6400,), pytest.approx(64, 1e-3))

    @pytest.mark.parametrize(
        ("fs", "packet", "delay", "is_backdated"),
        [(4, 1, 0.01, False), (64, 1, 0, False), (64, 8, 0.01, False), (256, 16, 0.003, True)],
    )
    @pytest.mark.parametrize("every", [7, 50])
    def test_short_losses_are_gaps_and_move_no_event(
        self, tmp_path, fs, packet, delay, is_backdated, every
    ):
        rows, rng = np.arange(120 * fs), np.random.default_rng(0)
        sent = rows if is_backdated else rows // packet * packet + packet - 1
        times = 500 + sent / (1.0003 * fs) + rng.exponential(delay, len(rows))[rows // packet]
        is_lost = (rows // packet) % (every * fs // packet) == 3 * fs // packet
        streams = ("EDA", fs, "", times[~is_lost], rows[~is_lost]), ("M", 0, "", [610], ["hot"])
        recording = pf.io.read(xdf(tmp_path / "x.xdf", *streams))
        signal = recording["EDA"]
        assert_array_equal(signal.values, np.where(is_lost, np.nan, rows))
        assert recording.events["time"][0] * signal.fs / fs == pytest.approx(110.033, abs=0.02)

    @pytest.mark.parametrize("fs", [4, 128, 1000])
    def test_a_stall_that_is_caught_up_is_no_gap(self, tmp_path, fs):
        times = np.arange(60 * fs) / fs + np.random.default_rng(0).normal(0, 0.004, 60 * fs)
        times[20 * fs : 23 * fs] = 23
        signal = pf.io.read(xdf(tmp_path / "x.xdf", ("EDA", fs, "", times, times)))["EDA"]
        assert (signal.shape, signal.fs) == (times.shape, pytest.approx(fs, 1e-4))

    @pytest.mark.parametrize("is_backdated", [False, True])
    def test_a_coarse_timer_makes_no_gap(self, tmp_path, is_backdated):
        rows = np.arange(15360)
        times = np.ceil((rows // 12 + 1) * 12 / 255.5 * 64.1) / 64.1
        times += is_backdated * (rows % 12) / 256
        signal = pf.io.read(xdf(tmp_path / "x.xdf", ("EDA", 256, "", times, rows)))["EDA"]
        assert (signal.shape, signal.fs) == (rows.shape, pytest.approx(255.5, 1e-4))

    def test_a_stream_that_changes_its_rate_costs_only_itself(self, tmp_path):
        times = np.cumsum([0.1] * 400 + [0.12] * 400)
        streams = ("EDA", 4, "", SECONDS, EDA), ("ECG", 10, "", times, times)
        recording = pf.io.read(path := xdf(tmp_path / "x.xdf", *streams))
        assert list(recording.signals) == ["EDA"]
        assert recording.notes[0].startswith("left out: ECG: its rate is not steady")
        with pytest.raises(ValueError, match="ECG: its rate is not steady"):
            pf.io.read(path, signals="ECG")

    def test_a_signal_without_a_rate_is_no_stream_of_markers(self, tmp_path):
        streams = [("ECG", 4, "", SECONDS, EDA), ("GSR", 0, "", SECONDS, EDA)]
        recording = pf.io.read(xdf(tmp_path / "x.xdf", *streams, ("Codes", 0, "", [2], [1234567])))
        assert recording.events["label"].tolist() == ["1234567"]
        assert recording.notes == ("GSR: it states 0 Hz, but its times give 4 Hz, which is used",)

    def test_a_wrong_rate_and_a_lost_end_are_noted(self, tmp_path):
        path = xdf(tmp_path / "x.xdf", ("EDA", 5, "", SECONDS, EDA))
        path.write_bytes(path.read_bytes()[:-54])
        recording = pf.io.read(path)
        assert recording["EDA"].fs == pytest.approx(4)
        assert "cut short" in recording.notes[0]
        assert "states 5 Hz, but its times give 4 Hz" in recording.notes[1]


def schema(value, name="export"):
    if isinstance(value, dict):
        fields = [
            {"name": key, "type": schema(member, f"{name}_{key}")} for key, member in value.items()
        ]
        return {"type": "record", "name": name, "fields": fields}
    if isinstance(value, list):
        return {"type": "array", "items": schema(value[0]) if value else "long"}
    return {int: "long", float: "double", str: "string"}[type(value)]


def avro(folder, start, fs=4.0):
    def sensor(delay, fs, **fields):
        return {
            "timestampStart": int((UNIX + start + delay) * 1e6),
            "samplingFrequency": fs,
        } | fields

    scale = {"physicalMin": -16, "physicalMax": 16, "digitalMin": -32768, "digitalMax": 32768}
    raw = {
        "eda": sensor(0.5, fs, values=EDA.tolist()),
        "temperature": sensor(0, 1.0, values=[33.0] * 20),
        "bvp": sensor(-UNIX, 0.0, values=[]),
        "accelerometer": sensor(0, 1.0, imuParams=scale, **dict.fromkeys("xyz", [2048] * 20)),
        "tags": {"tagsTimeMicros": [(UNIX + start + 3) * 10**6]},
        "systolicPeaks": {"peaksTimeNanos": [(UNIX + start + second) * 10**9 for second in (1, 2)]},
    }
    record = {"enrollment": {"participantID": "0007"}, "rawData": raw}
    folder.mkdir(parents=True, exist_ok=True)
    with (path := folder / f"1-1-0007_{UNIX + start}.avro").open("wb") as file:
        fastavro.writer(file, schema(record), [record])
    return path


class TestEmbracePlus:
    def test_files_are_joined_by_time(self, tmp_path):
        for start in (0, 20, 50):
            avro(tmp_path, start)
        (tmp_path / "copy.avro").write_bytes(avro(tmp_path, 20).read_bytes())
        recording = pf.io.read(tmp_path)
        assert_array_equal(recording["EDA"].values, np.r_[EDA, EDA, [np.nan] * 40, EDA])
        assert (recording["EDA"].start, recording["ACC_x"].values[0]) == (0.5, 1)
        assert recording.events["time"].tolist() == [3, 23, 53]
        assert recording.intervals.tolist() == [[2, 22, 52], [1, 1, 1]]
        assert (recording.subject, recording.start_time.timestamp()) == ("0007", UNIX)
        assert "BVP" not in recording

    def test_a_download_gives_its_samples_and_not_its_summaries(self, tmp_path):
        for date, start in (("2023-11-14", 0), ("2023-11-15", 86400)):
            avro((day := tmp_path / date / "0007-3YK") / "raw_data" / "v6", start)
        (day / "digital_biomarkers").mkdir()
        (day / "digital_biomarkers" / "eda.csv").write_text("timestamp_unix,eda_scl_usiemens\n1,2")
        table = pf.io.extract(tmp_path, signal="EDA", window=20)
        assert table[["subject", "start_s"]].to_numpy().tolist() == [["0007", 0.5]] * 2

    def test_rates_that_differ_a_little_leave_no_gap(self, tmp_path):
        avro(tmp_path, 0, fs=4.004)
        avro(tmp_path, 20, fs=3.996)
        signal = pf.io.read(tmp_path)["EDA"]
        assert (signal.shape, signal.fs) == ((160,), pytest.approx(4, 1e-5))

    def test_a_file_that_is_cut_short_is_named(self, tmp_path):
        path = avro(tmp_path, 0)
        path.write_bytes(path.read_bytes()[:-200])
        with pytest.raises(ValueError, match=f"{path.name} is no Avro file, or it is cut short"):
            pf.io.read(tmp_path)


class TestRealFiles:
    def test_biosemis_triggers(self, data):
        mne, path = pytest.importorskip("mne"), data / "lab-exports" / "biosemi.bdf"
        raw = mne.io.read_raw_bdf(path, verbose="error")
        theirs = mne.find_events(raw, mask=0xFFFF, verbose="error")
        events = pf.io.read(path).events
        assert len(events) == 40
        assert events.tolist() == [(row / raw.info["sfreq"], str(code)) for row, _, code in theirs]

    def test_brainvision_has_the_stored_numbers(self, data):
        pytest.importorskip("mne")
        (path,) = data.glob("lab-exports/*.vhdr")
        recording = pf.io.read(path)
        stored = np.fromfile(path.with_suffix(".eeg"), "<i2").reshape(10_000, -1)
        assert_allclose(recording["Fp1"].values, 0.1 * stored[:, 0])
        assert_allclose(recording["EDA"].values, 0.1e6 * stored[:, 67])  # Its unit is S.
        assert (recording["EDA"].fs, recording.start_time) == (5000, datetime(2000, 1, 1, 12))

    def test_xdf(self, data):
        recording = pf.io.read(data / "lab-exports" / "minimal.xdf")
        signal = recording["SendDataC_2"]
        assert (signal.fs, signal.values.tolist()) == (10, [255, *[22, 23, 24, 25] * 2])
        assert recording.events["label"][1:3].tolist() == ["Hello", "World"]
