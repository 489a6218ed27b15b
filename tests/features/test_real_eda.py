"""The EDA functions on real recordings. Their labels are stress, not pain."""

import runpy
import shutil

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.signal import resample_poly
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import LeaveOneGroupOut, cross_val_score
from sklearn.preprocessing import scale

import painfeat as pf
from reference import eda as reference
from support.recordings import EDA, cut, read_biopac, read_npz

# Windows, then balanced accuracy as computed and standardised per subject, as an independent
# implementation of the same features gave them.
STRESS_SETS = {
    "stress-e4-predict": (2564, 0.647, 0.667),
    "stress-e4-hongn": (1081, 0.639, 0.670),
    "stress-noneeg": (1253, 0.627, 0.711),
}


@pytest.mark.parametrize("pattern", EDA)
def test_every_value_is_finite_and_equals_the_reference(data, pattern):
    recordings = [EDA[pattern](path) for path in sorted(data.glob(pattern))]
    assert recordings
    for x, fs in recordings:
        assert_allclose(pf.decompose(x, fs=fs), reference.decompose(x, fs), rtol=0, atol=1e-7)
        windows = [x, *cut(x, round(5.5 * fs)), *cut(x, round(30 * fs))]
        for method in reference.DETECTORS:
            table = pf.hcf(windows, fs=fs, scr_method=method)
            assert np.isfinite(table).all()
            assert np.isfinite(pf.scr_peaks(windows, fs=fs, method=method).tolist()).all()
            for index in range(0, len(windows), 1 + len(windows) // 12):
                expected = list(reference.hcf(windows[index], fs, method).values())
                assert_allclose(table[index], expected, rtol=1e-9, atol=1e-7)


def test_responses_do_not_depend_on_the_rate(data):
    x, fs = read_biopac(data / "biopac" / "physio-5.0.1.acq")
    slow, fast = (
        pf.scr_peaks(resample_poly(x - x[0], rate, int(fs), padtype="edge") + x[0], fs=rate)
        for rate in (256, 400)
    )
    assert len(slow) == len(fast) > 0
    assert_allclose(slow["amplitude"], fast["amplitude"], rtol=0.01)
    for name in ("onset", "peak", "half_recovery", "offset"):
        assert_allclose(slow[name], fast[name], rtol=0, atol=0.01)


def stress_table(folder):
    """The features of 30 s windows inside each stage, with their labels and subjects."""
    stages = pd.read_csv(folder / "segments.csv").query("stage not in ['physical', 'instructions']")
    rows, labels, subjects = [], [], []
    for subject, subject_stages in stages.groupby("subject"):
        x, fs = read_npz(folder / f"{subject}.npz")
        for stage in subject_stages.itertuples():
            windows = cut(x[round(stage.start_s * fs) : round(stage.end_s * fs)], round(30 * fs))
            rows.extend(pf.hcf(windows, fs=fs))
            labels += [stage.stress] * len(windows)
            subjects += [subject] * len(windows)
    return np.array(rows), np.array(labels), np.array(subjects)


@pytest.mark.parametrize("name", STRESS_SETS)
@pytest.mark.parametrize("standardise", [False, True], ids=["as-computed", "standardised"])
def test_stress_accuracy(data, name, standardise):
    X, y, subjects = stress_table(data / name)
    if standardise:
        for subject in set(subjects):
            X[subjects == subject] = scale(X[subjects == subject])
    forest = RandomForestClassifier(min_samples_leaf=5, class_weight="balanced", random_state=0)
    scores = cross_val_score(
        forest, X, y, groups=subjects, cv=LeaveOneGroupOut(), scoring="balanced_accuracy", n_jobs=-1
    )
    print(f"{name}: {len(X)} windows, balanced accuracy {scores.mean():.3f}")
    assert len(X) == STRESS_SETS[name][0]
    assert scores.mean() == pytest.approx(STRESS_SETS[name][1 + standardise], abs=0.02)


def test_the_example_scores_every_set(data, root, tmp_path):
    folder = data / "stress-noneeg"
    stages = pd.read_csv(folder / "segments.csv").query("subject <= 'S04'")
    stages.to_csv(tmp_path / "segments.csv", index=False)
    for subject in set(stages["subject"]):
        shutil.copy(folder / f"{subject}.npz", tmp_path)
    example = runpy.run_path(str(root / "examples" / "stress_feature_sets.py"))
    scores = example["balanced_accuracies"](tmp_path)
    assert list(scores.index) == ["dpheda", "tvsymp", "mtvsymp", "sympathetic", "hcf", "combined"]
    assert scores["sympathetic"] > 0.5
