"""Valid fNIRS files in the forms that other programs write, all synthetic."""

import h5py
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.io import loadmat, savemat
from scipy.sparse import csc_matrix

import painfeat as pf
from painfeat import fnirs
from painfeat._cli import main
from painfeat._readers.find import find_sources
from painfeat._readers.read import is_fnirs

N = 600
PAIRS = {
    "sourceIndex": [1] * 6,
    "detectorIndex": [1, 2, 3] * 2,
    "wavelengthIndex": [1] * 3 + [2] * 3,
}
DETECTORS = [[3, 0, 0], [0, 2, 0], [0, 0, 4]]


def light(n=N):
    return np.random.default_rng(0).uniform(1, 1.1, (n, 6))


def grouped(table):
    return table.T.reshape(2, 3, -1).swapaxes(0, 1)


def snirf(path, table=None, *, times=(0, 0.1), onset=20, unit="s", root="nirs", **more):
    lists, offset = more.pop("lists", False), more.pop("offset", None)
    with h5py.File(path, "w") as file:
        nirs = file.create_group(root)
        nirs["metaDataTags/TimeUnit"], nirs["metaDataTags/LengthUnit"] = unit, "cm"
        nirs["data1/dataTimeSeries"] = light() if table is None else table
        nirs["data1/time"], nirs["probe/wavelengths"] = times, [690, 830]
        nirs["probe/sourcePos3D"], nirs["probe/detectorPos3D"] = [[0, 0, 0]], DETECTORS
        nirs["stim1/name"], nirs["stim1/data"] = "heat", [[onset, 5, 1]]
        if offset is not None:
            nirs["data1/dataOffset"] = offset
        for key, values in (PAIRS | {"dataType": [1] * 6} | more).items():
            if lists:
                nirs[f"data1/measurementLists/{key}"] = values
            else:
                for index, value in enumerate(values):
                    nirs[f"data1/measurementList{index + 1}/{key}"] = value
    return path


def homer(path, table, *, times, onset=20):
    sources, detectors, colours = PAIRS.values()
    probe = {"Lambda": [690, 830], "SrcPos": [[0, 0, 0]], "DetPos": DETECTORS, "SpatialUnit": "cm"}
    probe["MeasList"] = np.transpose([sources, detectors, sources, colours])
    marks = np.arange(len(times)) == np.abs(times - onset).argmin()
    savemat(path, {"d": table, "t": times, "s": 1.0 * marks[:, None], "SD": probe})
    return path


def hitachi(path, marks, kind="BLOCK"):
    titles = ",".join(f"CH{index + 1}({nm})" for index in range(22) for nm in (700, 829))
    rows = "".join(f"{i},{'1.5,' * 44}{marks.get(i, 0)}\n" for i in range(50))
    path.write_text(
        "Header\nFile Version,1.18\nID,7\nAnalyzeMode,Continuous\nMode,3x5\nWave[nm],695,830\n"
        f"Wave Length,{titles}\nSampling Period[s],0.1\nStimType,{kind}\nData\n"
        f"Probe1,{titles},Mark\n{rows}"
    )
    return path


writers = pytest.mark.parametrize(("write", "name"), [(snirf, "a.snirf"), (homer, "a.nirs")])


@writers
@pytest.mark.parametrize(
    ("fs", "jitter", "digits"),
    [(30, 0, 2), (40, 0, 2), (7.8125, 0, 1), (50, 0, 1), (10, 0.02, 9), (10, 0.045, 9)],
)
def test_the_rate_is_that_of_the_whole_clock(tmp_path, write, name, fs, jitter, digits):
    n = int(600 * fs)
    times = (np.arange(n) / fs + np.random.default_rng(0).uniform(-jitter, jitter, n)).round(digits)
    recording = fnirs.read(write(tmp_path / name, light(n), times=times, onset=540))
    assert recording.fs == pytest.approx(fs, rel=2e-4)
    assert recording.onsets[0] * recording.fs / fs == pytest.approx(540, abs=0.1)


@writers
@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([0.1] * 300 + [0.125] * 300, "rate is not steady: sample 300"),
        ([0.1] * 550 + [0.125] * 50, "rate is not steady"),
        ([0.1] * 300 + [0.2] * 300, "change of rate|not steady"),
        ([0.1] * 300 + [0.2] + [0.1] * 299, "gap .* at 30 s"),
        ([0.1] * 300 + [-1] + [0.1] * 299, "backwards at sample 301"),
        ([0] * 600, "never advances"),
    ],
)
def test_an_uneven_clock_is_refused(tmp_path, write, name, steps, message):
    path = write(tmp_path / name, light(), times=np.cumsum(steps))
    for read in (fnirs.read, pf.io.read):
        with pytest.raises(ValueError, match=message):
            read(path)


@pytest.mark.parametrize(
    "form",
    [
        {"root": "nirs1"},
        {"lists": True},
        {"table": light() - np.arange(6), "offset": np.arange(6)},
        {"unit": "us", "times": 1e5 * np.arange(N)},
        {"unit": "µs", "times": (5e6, 1e5), "onset": 25},
        {"unit": "ms", "times": (5e3, 100), "onset": 25e3},
        {"times": (1.7e9, 0.1), "onset": 1.7e9 + 20},
        {"times": (1.7e9, 0.1)},
        {"times": (36_000, 0.1)},
        {"unit": "ms", "times": (3.6e7, 100), "onset": 20e3},
    ],
)
def test_each_form_of_snirf_is_the_same_recording(tmp_path, form):
    recording = fnirs.read(snirf(tmp_path / "a.snirf", **form))
    assert_allclose(recording.intensity, grouped(light()))
    assert_allclose([recording.fs, *recording.onsets, *recording.distances], [10, 20, 30, 20, 40])


def processed(path, table, labels, **more):
    labels = [label for label in labels for _ in range(3)]
    return fnirs.read(snirf(path, table, dataType=[99999] * 6, dataTypeLabel=labels, **more))


@pytest.mark.parametrize("lists", [False, True])
def test_optical_density_gives_what_its_light_does(tmp_path, lists):
    raw = fnirs.read(snirf(tmp_path / "a.snirf"))
    table = -np.log(light() / light().mean(axis=0))
    density = processed(tmp_path / "b.snirf", table, ["dOD"] * 2, lists=lists)
    assert density.quantity == "density"
    for step in (fnirs.haemoglobin, lambda source: fnirs.preprocess(source, rest=(0, 20))):
        assert_allclose(step(density), step(raw), atol=1e-9)


@pytest.mark.parametrize(
    ("unit", "size"), [("M", 1e-6), ("mmol/L", 1e-3), ("µM", 1), ("", 1e-6), ("mM*mm", 0.03)]
)
def test_haemoglobin_is_not_converted_twice(tmp_path, unit, size):
    raw = fnirs.read(snirf(tmp_path / "a.snirf"))
    hbo, hbr = (fnirs.haemoglobin(raw, species=species, fence=None) for species in ("hbo", "hbr"))
    table = size * np.vstack([hbr, hbo]).T
    stored = processed(tmp_path / "b.snirf", table, ["HbR", "HbO"], dataUnit=[unit] * 6)
    chains = (fnirs.preprocess(source, rest=(0, 20), fence=None) for source in (stored, raw))
    assert_allclose(*chains, atol=1e-9)
    if unit == "mM*mm":
        with pytest.raises(ValueError, match=r"unit is mM\*mm"):
            fnirs.haemoglobin(stored)
        return
    assert_allclose(fnirs.haemoglobin(stored, species="hbr", fence=None), hbr)
    assert_allclose(fnirs.haemoglobin(stored), fnirs.correct_motion(hbo), atol=1e-9)
    signal = pf.io.read(tmp_path / "b.snirf")["S1_D2 hbo"]
    assert signal.unit == "µM"
    assert_allclose(signal.values, hbo[1])


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"dataType": [101] * 6}, "dataType is 101"),
        ({"unit": "ticks"}, "TimeUnit is 'ticks'"),
        ({"offset": [1, 2]}, "2 values for 6 columns"),
        ({"detectorIndex": [0, 1, 2] * 2}, "detector 0"),
        ({"root": "other"}, "no /nirs"),
    ],
)
def test_a_snirf_file_that_cannot_be_read_says_why(tmp_path, form, message):
    with pytest.raises(ValueError, match=message):
        fnirs.read(snirf(tmp_path / "a.snirf", **form))


@writers
@pytest.mark.parametrize(("rows", "value"), [(7, 0), (7, -1), (slice(None), np.nan)])
def test_a_dark_channel_is_left_out_and_named(tmp_path, write, name, rows, value):
    table = light()
    table[rows, 4] = value
    path = write(tmp_path / name, table, times=np.arange(N) / 10)
    with pytest.warns(UserWarning, match=r"left out: channels \['S1_D2'\]"):
        recording = fnirs.read(path)
    assert_array_equal(recording.intensity, grouped(table)[[0, 2]])
    assert recording.distances.tolist() == [30, 40]
    assert fnirs.preprocess(recording, rest=(0, 20)).shape == (2, N)
    assert pf.io.read(path).notes == recording.notes


def test_the_end_of_a_hitachi_block_is_no_onset(tmp_path):
    marks = {5: 1, 10: 1, 20: 2, 25: 2, 30: 1, 40: 1}
    path = hitachi(tmp_path / "a.csv", marks)
    assert pf.io.read(path).events.tolist() == [(0.5, "1"), (2, "2"), (3, "1")]
    assert fnirs.read(path).onsets.tolist() == [0.5, 2, 3]
    assert len(fnirs.read(path, marks="onsets").onsets) == 6
    assert len(fnirs.read(hitachi(path, marks, "STIM")).onsets) == 6


@pytest.mark.parametrize(
    ("marks", "opened"), [({5: 1, 10: 1, 20: 1}, [0.5, 2]), ({5: 1, 10: 2, 20: 1, 30: 2}, [0.5, 1])]
)
def test_hitachi_marks_that_do_not_pair_up_need_an_answer(tmp_path, marks, opened):
    path = hitachi(tmp_path / "a.csv", marks)
    with pytest.raises(ValueError, match="marks='pairs'"):
        fnirs.read(path)
    assert fnirs.read(path, marks="pairs").onsets.tolist() == opened
    assert len(pf.io.read(path, events_from="Mark").events) == len(marks)


@pytest.mark.parametrize("encoding", ["shift_jis", "utf-16"])
def test_a_hitachi_file_with_a_japanese_name(tmp_path, encoding):
    path = hitachi(tmp_path / "a.csv", {5: 1, 10: 1})
    path.write_text(path.read_text().replace("ID,7", "Name,山田\u3000太郎"), encoding)
    assert is_fnirs(path)
    assert fnirs.read(path).onsets.tolist() == [0.5]


def test_a_damaged_hitachi_header_is_named(tmp_path):
    path = hitachi(tmp_path / "a.csv", {})
    path.write_text(path.read_text().replace("File Version,1.18", "Patient Information"))
    with pytest.raises(ValueError, match="no 'File Version' line"):
        pf.io.read(path)


def test_a_folder_of_them_is_found_and_inspected(tmp_path, capsys):
    paths = [
        hitachi(tmp_path / "a.csv", {}),
        homer(tmp_path / "b.nirs", light(), times=np.arange(N) / 10),
        snirf(tmp_path / "sub-03_task-heat_nirs.snirf"),
    ]
    sources, notes = find_sources([str(tmp_path)], subject_from_folder=False)
    assert ([source.subject for source in sources], notes) == (["a", "b", "sub-03"], [])
    assert main(["inspect", str(tmp_path)]) == 0
    shown = capsys.readouterr().out
    assert (shown.count("S1_D1 830"), shown.count("events: 1, from 20 to 20 s")) == (3, 2)
    (other := tmp_path / "eda.csv").write_text("File Version,2\ntime,eda\n0,1\n")
    assert [is_fnirs(path) for path in [*paths, other]] == [True, True, True, False]


def test_blocks_are_the_samples_of_event_locked_windows():
    windows = pf.io.event_locked(pf.io.Signal(np.arange(50.0), fs=10), [0.25, 2.35], 1.25)
    assert_array_equal(fnirs.cut_blocks(range(50), [0.25, 2.35], fs=10, duration=1.25), windows.X)


@pytest.mark.parametrize("which", ["x", "rest"])
def test_the_baseline_pca_refuses_values_that_would_overflow(which):
    arrays = {"x": light().T, "rest": light().T}
    arrays[which][0, :2] = 1.7e308, -1.7e308
    with pytest.raises(ValueError, match=f"{which} has a value of size 1.7e"):
        fnirs.remove_baseline_pca(**arrays)


def changed(path, key, value):
    with h5py.File(snirf(path), "a") as file:
        del file[f"nirs/{key}"]
        file[f"nirs/{key}"] = value
    return path


@pytest.mark.parametrize(
    ("rows", "onsets"), [([[20], [5], [1]], []), ([[np.nan, 5, 1], [20, 5, 1]], [20])]
)
def test_a_stimulus_that_cannot_be_placed_is_named(tmp_path, rows, onsets):
    with pytest.warns(UserWarning, match="left out: .*stimuli 'heat'"):
        recording = fnirs.read(changed(tmp_path / "a.snirf", "stim1/data", rows))
    assert recording.onsets.tolist() == onsets


def test_onsets_that_may_count_from_either_start_are_refused(tmp_path):
    path = changed(tmp_path / "a.snirf", "stim1/data", [[10, 5, 1], [40, 5, 1]])
    with h5py.File(path, "a") as file:
        del file["nirs/data1/time"]
        file["nirs/data1/time"] = [30, 0.1]
    with pytest.raises(ValueError, match="starts at 30 s, and 1 of its 2 stimuli lie outside"):
        fnirs.read(path)


@pytest.mark.parametrize(
    ("names", "columns", "conditions"),
    [
        (["heat", "cold"], 3, ["heat", "cold"]),
        (["heat", "cold", ""], 2, ["heat", "cold"]),
        (["heat"], 2, None),
        (["rest", "heat", "cold"], 2, None),
    ],
)
def test_homer_conditions_keep_their_names_or_say_why_not(tmp_path, names, columns, conditions):
    path = homer(tmp_path / "a.nirs", light(), times=np.arange(N) / 10)
    file = {
        key: array for key, array in loadmat(path, simplify_cells=True).items() if key[0] != "_"
    }
    marks = csc_matrix(([1.0, 1.0], ([100, 200], [0, 1])), shape=(N, columns)).toarray()
    savemat(path, file | {"s": marks, "CondNames": np.array(names, object)})
    if conditions:
        assert fnirs.read(path).conditions.tolist() == conditions
        return
    with pytest.raises(ValueError, match=r"its CondNames are .* but s has 2 column"):
        fnirs.read(path)


def test_a_stimulus_without_a_name_goes_by_its_group(tmp_path):
    assert fnirs.read(changed(tmp_path / "a.snirf", "stim1/name", "")).conditions == ["stim1"]


def test_a_lone_optode_may_be_a_column(tmp_path):
    path = changed(tmp_path / "a.snirf", "probe/sourcePos3D", np.zeros((3, 1)))
    assert fnirs.read(path).distances.tolist() == [30, 20, 40]


def test_distances_without_a_unit_are_kept_apart(tmp_path):
    recording = fnirs.read(changed(tmp_path / "a.snirf", "metaDataTags/LengthUnit", "unknown"))
    assert np.isnan(recording.distances).all()
    assert recording.pick([0, 2]).unscaled_distances.tolist() == [3, 4]


def test_homer_marks_may_be_sparse_and_a_condition_unnamed(tmp_path):
    path = homer(tmp_path / "a.nirs", light(), times=np.arange(N) / 10)
    file = {
        key: array for key, array in loadmat(path, simplify_cells=True).items() if key[0] != "_"
    }
    marks = csc_matrix(([1.0, 1.0], ([100, 200], [0, 1])), shape=(N, 2))
    savemat(path, file | {"s": marks, "CondNames": np.array(["heat", ""], object)})
    assert pf.io.read(path).events.tolist() == [(10, "heat"), (20, "2")]
    file["SD"]["MeasList"] = np.ones((6, 3))
    savemat(path, file)
    with pytest.raises(ValueError, match="MeasList has 3 columns"):
        fnirs.read(path)
