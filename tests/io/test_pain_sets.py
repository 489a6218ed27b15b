"""BioVid and PainMonit, on synthetic files in their layouts."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from support.layouts import write_biovid, write_painmonit


def test_biovid(tmp_path):
    X, y, subjects = write_biovid(tmp_path / "PartA")
    study = pf.io.load_biovid(tmp_path)
    assert_array_equal(study.X, X)
    assert (study.y.tolist(), study.subjects.tolist()) == (y.tolist(), subjects)
    assert (study.fs, study.covas, study.y.dtype) == (512, None, np.int64)
    assert_array_equal(pf.io.load_biovid(tmp_path, ["ECG", "EDA"]).X, np.stack([-X, X], axis=1))

    table = pf.io.extract(tmp_path, signal="EDA")
    assert_array_equal(table[pf.feature_names("hcf")], pf.hcf(X, fs=512))
    assert (table["level"].tolist(), table["subject"].tolist()) == (y.tolist(), subjects)
    halved = pf.io.extract(tmp_path, signal="EDA", resample=256)[pf.feature_names("hcf")]
    assert_array_equal(halved, pf.hcf(pf.io.resample(X, fs=512, to=256), fs=256))


def test_biovids_filtered_signals_are_chosen_by_their_folder(tmp_path):
    X, _, _ = write_biovid(tmp_path)
    (tmp_path / "starting_point" / "samples.csv").unlink()
    assert_allclose(pf.io.load_biovid(tmp_path / "biosignals_filtered").X, X[:1] + 1)


def test_a_missing_or_cut_off_trial_is_named(tmp_path):
    write_biovid(tmp_path)
    first, second, *_ = sorted(tmp_path.glob("biosignals_raw/*/*.csv"))
    second.unlink()
    with pytest.raises(FileNotFoundError, match=second.name):
        pf.io.load_biovid(tmp_path)
    first.write_text("".join(first.read_text().splitlines(keepends=True)[:2001]))
    with pytest.raises(ValueError, match=f"{first.name}: it has 2000 samples, not 2816"):
        pf.io.load_biovid(tmp_path)
    with pytest.raises(ValueError, match="layout of PainMonit"):
        pf.io.load_painmonit(tmp_path)


def test_painmonit_is_cut_by_its_authors_rule(tmp_path):
    stimuli = [
        (10, 10, 40, 0),  # Too early for a baseline.
        (40, 10, 47, 80),
        (60, 10, 44, 20),  # Its baseline would hold the last stimulus.
        (90, 6, 45, 50),  # Cut short.
        (120, 10, 45, 21),
        (150, 10, 46, 60),
        *((onset, 10, 40, 0) for onset in range(180, 330, 30)),
    ]
    write_painmonit(tmp_path / "raw-data" / "S_07-synchronised-data.csv", stimuli, 320)
    study = pf.io.load_painmonit(tmp_path)
    assert (study.X.shape, study.fs, set(study.subjects)) == ((18, 2500), 250, {"S_07"})

    starts = (study.X[:, 0] - 10) * 1000
    heat = study.y > 0
    assert_allclose(starts[heat], [10, 40, 60, 120, 150, 180, 210, 240, 270, 300])
    assert study.y[heat].tolist() == [1, 5, 2, 3, 4, 1, 1, 1, 1, 1]
    assert study.covas[heat].tolist() == [0, 4, 1, 2, 3, 0, 0, 0, 0, 0]
    assert_allclose(starts[~heat] + 15.004, [40, 90, 120, 150, 180, 210, 240, 270])

    table = pf.io.extract(tmp_path, signal="Eda_RB")
    assert_allclose(table[["start_s", "level", "covas"]], np.c_[starts, study.y, study.covas])
    with pytest.raises(ValueError, match=r"could be any of \['Eda_E4', 'Eda_RB'\]"):
        pf.io.extract(tmp_path, signal="EDA")


@pytest.mark.parametrize(
    ("load", "samples", "channel", "labels"),
    [
        (pf.io.load_biovid, 2816, 1, {"y": 5}),
        (pf.io.load_painmonit, 2500, 3, {"y_heater": 6, "y_covas": 5}),
    ],
)
def test_the_authors_arrays(tmp_path, load, samples, channel, labels):
    X = np.random.default_rng(0).random((130, samples, 6, 1), np.float32)
    np.save(tmp_path / "X.npy", X)
    np.save(tmp_path / "subjects.npy", np.arange(130) // 10)
    for name, classes in labels.items():
        np.save(tmp_path / f"{name}.npy", np.eye(classes)[np.arange(130) % classes])
    study = load(tmp_path)
    assert_array_equal(study.X, X[:, :, channel, 0])
    assert_array_equal(study.y, np.arange(130) % max(labels.values()))
    assert study.subjects[-1] == "12"
