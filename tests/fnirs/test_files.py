"""The fNIRS readers and the whole chain, on real files and on ones written here."""

import shutil
import subprocess
import sys

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat, savemat

import painfeat as pf
from painfeat import fnirs


def assert_chain_runs(recording):
    x = fnirs.preprocess(recording, rest=(0, 30))
    assert_allclose(x.std(axis=1), 1)
    fits = recording.onsets + 15 <= x.shape[1] / recording.fs
    blocks = fnirs.cut_blocks(x, recording.onsets[fits], fs=recording.fs, duration=15)
    averages, classes = fnirs.average_blocks(blocks, recording.conditions[fits])
    histograms = pf.BagOfWords(segment_length=32, n_words=20).fit(blocks).transform(averages)
    assert_allclose(histograms.sum(axis=1), np.ones(len(classes)))


@pytest.mark.parametrize(("name", "stimuli"), [("neuro_run01", 6), ("homer3_s2_neuro_run08", 8)])
def test_snirf(data, name, stimuli):
    path = data / "snirf" / f"{name}.snirf"
    recording = fnirs.read(path)
    with h5py.File(path) as file:
        table, times = file["nirs/data1/dataTimeSeries"][:], file["nirs/data1/time"][:].ravel()
        first_stimulus = np.atleast_2d(file["nirs/stim1/data"])[0, 0]
    assert_array_equal(recording.intensity, table.T.reshape(2, 9, -1).swapaxes(0, 1))
    assert recording.fs == pytest.approx(20.03, abs=0.005)
    assert recording.wavelengths.tolist() == [690, 830]
    assert len(recording.onsets) == stimuli
    assert recording.onsets[recording.conditions == "1"][0] == pytest.approx(
        first_stimulus - times[0]
    )
    assert_chain_runs(recording)


def test_snirf_stimuli_count_from_the_first_sample(data, tmp_path):
    original = data / "snirf" / "neuro_run01.snirf"
    shifted = shutil.copyfile(original, tmp_path / "LATE.SNIRF")
    with h5py.File(shifted, "r+") as file:
        file["nirs/data1/time"][...] += 1000
        for stimulus in ("stim1", "stim2"):
            file[f"nirs/{stimulus}/data"][:, 0] += 1000
    assert_allclose(fnirs.read(shifted).onsets, fnirs.read(original).onsets)


def test_a_gap_in_a_snirf_file_is_not_closed(data, tmp_path):
    path = shutil.copyfile(data / "snirf" / "neuro_run01.snirf", tmp_path / "gap.snirf")
    with h5py.File(path, "r+") as file:
        file["nirs/data1/time"][2000:] += 30
    with pytest.raises(ValueError, match=r"gap .* at 99\.8"):
        fnirs.read(path)


def test_a_wrong_unit_of_distance_gives_no_wrong_concentration(data):
    recording = fnirs.read(data / "snirf" / "homer3_s2_neuro_run08.snirf")
    with pytest.raises(ValueError, match="unit must be wrong"):
        fnirs.haemoglobin(recording)
    assert 0.05 < fnirs.haemoglobin(recording, distances=10 * recording.distances).std() < 50


def test_homer_and_the_response_to_tapping(data):
    paths = sorted(data.glob("fnirs-tapping/*.nirs"))
    assert len(paths) == 6
    for path in paths:
        recording = fnirs.read(path)
        assert_array_equal(
            recording.intensity, loadmat(path)["d"].T.reshape(2, 51, -1).swapaxes(0, 1)
        )
        assert recording.fs == pytest.approx(5, abs=0.001)
        assert len(recording.onsets) == (13 if path.stem == "subj2_run1" else 12)
        long = recording.pick(recording.distances > 15)
        assert_allclose(long.distances, np.full(36, 30), atol=0.1)
        assert_chain_runs(long)
        hbo = fnirs.low_pass(fnirs.haemoglobin(long), fs=long.fs)
        response = fnirs.cut_blocks(hbo, long.onsets, fs=long.fs, duration=5).mean(axis=(0, 1))
        assert 0.05 < response[-1] - response[0] < 1


def test_the_example(data, root):
    command = [sys.executable, root / "examples" / "fnirs_bag_of_words.py", data / "fnirs-tapping"]
    rows = [line.split() for line in subprocess.check_output(command, text=True).splitlines()[1:]]
    assert [row[:2] for row in rows] == [["subj1", "46"], ["subj2", "44"], ["subj3", "44"]]
    # The example's figures. Another CPU's rounding can move a few blocks.
    documented = [[0.500, 0.761], [0.568, 0.773], [0.545, 0.682]]
    assert_allclose(np.array([row[2:] for row in rows], dtype=float), documented, atol=0.05)


@pytest.mark.parametrize(("version", "shape"), [("1.18", (22, 2, 60)), ("1.25", (52, 2, 10))])
def test_hitachi(data, version, shape):
    path = data / "hitachi" / f"v{version}_MES_Probe1.csv"
    recording = fnirs.read(path)
    table = np.loadtxt(path, delimiter=",", skiprows=41, usecols=range(1, 2 * shape[0] + 1))
    assert_array_equal(recording.intensity, table.T.reshape(shape))
    assert (recording.fs, recording.wavelengths.tolist()) == (10, [695, 830])
    assert np.isnan(recording.distances).all()


LIGHT = np.random.default_rng(0).uniform(1, 2, (20, 44)).round(4)


def hitachi_text():
    titles = [f"CH{index + 1}({nm})" for index in range(22) for nm in (700, 829)]
    rows = [
        ["Header"],
        ["File Version", 1.18],
        ["Age", "unknown"],
        ["AnalyzeMode", "Continuous"],
        ["Mode", "3x5"],
        ["Wave[nm]", 695, 830],
        ["Wave Length", *titles],
        ["Sampling Period[s]", 0.1],
        ["Data"],
        ["Probe1", *titles, "Mark", "Time"],
        *([i + 1, *row, {5: 1, 12: 2}.get(i, 0), "14:08"] for i, row in enumerate(LIGHT)),
    ]
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: text,
        lambda text: "\ufeff" + text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: text.replace(",", ";").replace(".", ","),
        lambda text: text.replace(",", "\t"),
        lambda text: '"' + text.replace(",", '","').replace("\n", '"\n"') + '"',
        lambda text: "My study\n\n" + text.replace("\n", ",,\n,,\n").replace(",", ", "),
    ],
    ids=["clean", "bom-crlf", "cr", "decimal-commas", "tabs", "quotes", "title-and-padding"],
)
def test_a_hitachi_file_as_spreadsheets_save_it(tmp_path, resave):
    (path := tmp_path / "probe.csv").write_bytes(resave(hitachi_text()).encode())
    recording = fnirs.read(path)
    assert_array_equal(recording.intensity, LIGHT.T.reshape(22, 2, 20))
    assert recording.fs == 10
    assert (recording.onsets.tolist(), recording.conditions.tolist()) == ([0.5, 1.2], ["1", "2"])
    assert fnirs.preprocess(recording, rest=None).shape == (22, 20)


def test_a_stray_quote_in_a_hitachi_header_hides_nothing(tmp_path):
    (path := tmp_path / "probe.csv").write_text(hitachi_text().replace("unknown", '"unknown'))
    assert_array_equal(fnirs.read(path).intensity, LIGHT.T.reshape(22, 2, 20))


def homer_file(path, times, **changes):
    probe = {
        "Lambda": [830, 690],
        "SrcPos": [[0, 0, 0]],
        "DetPos": [[3, 0, 0], [0, 2, 0]],
        "MeasList": [[1, 2, 1, 1], [1, 1, 1, 2], [1, 1, 1, 1], [1, 2, 1, 2]],
        "SpatialUnit": "cm",
    }
    marks = np.zeros((20, 2))
    marks[[4, 10, 15], [1, 0, 0]] = 1, 1, -1
    names = np.array(["cold", "heat"], dtype=object)
    contents = {"d": LIGHT[:, :4], "t": times, "s": marks, "SD": probe, "CondNames": names}
    savemat(path, contents | changes)
    return path


def test_a_homer_file_in_any_order(tmp_path):
    recording = fnirs.read(homer_file(tmp_path / "run.nirs", 50 + np.arange(20) / 4))
    assert_array_equal(recording.intensity, LIGHT.T[[[3, 0], [1, 2]]])
    assert (recording.channels.tolist(), recording.distances.tolist()) == (
        ["S1_D2", "S1_D1"],
        [20, 30],
    )
    assert (recording.onsets.tolist(), recording.conditions.tolist()) == (
        [1, 2.5],
        ["heat", "cold"],
    )


@pytest.mark.parametrize("changes", [{"d": LIGHT[:15, :4]}, {"s": np.eye(2, 20)}])
def test_homer_tables_of_unequal_length_are_refused(tmp_path, changes):
    with pytest.raises(ValueError, match="for 20 times"):
        fnirs.read(homer_file(tmp_path / "run.nirs", np.arange(20) / 4, **changes))


def test_a_gap_in_time_is_not_closed(tmp_path):
    with pytest.raises(ValueError, match=r"gap .* at 1\.5 s"):
        fnirs.read(homer_file(tmp_path / "run.nirs", np.delete(np.arange(21), 7) / 4))


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "time,eda\n0,1\n", "no 'File Version' line"),
        ("a.csv", hitachi_text().replace(f",{LIGHT[2, 0]},", ",n/a,"), r"line 13, CH1\(700\).*n/a"),
        ("a.csv", hitachi_text().replace(",Mark,", ",Note,"), "no column 'Mark'"),
        ("a.snirf", "text", "a.snirf: it cannot be read as SNIRF"),
        ("a.nirs", "", "a.nirs: it cannot be read as a Homer file"),
        ("a.edf", "", "should end in one of"),
    ],
    ids=["other-table", "text-cell", "no-marks", "snirf", "homer", "suffix"],
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, name, content, message):
    (tmp_path / name).write_text(content)
    with pytest.raises(ValueError, match=message):
        fnirs.read(tmp_path / name)
    with pytest.raises(FileNotFoundError):
        fnirs.read(tmp_path / "missing.nirs")
