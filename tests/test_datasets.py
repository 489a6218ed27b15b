import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat.datasets import make_heat_pain
from support import signals


@pytest.fixture(scope="module")
def study():
    return make_heat_pain(fs=32)


def test_every_subject_has_every_level_equally_often(study):
    assert study.X.shape == (2000, 176)
    assert_array_equal(pd.crosstab(study.subjects, study.y), np.full((20, 5), 20))


def test_its_integers_have_64_bits_on_every_system(study):
    assert study.y.dtype == study.subjects.dtype == study.low_responders.dtype == np.int64


def test_a_seed_fixes_the_study_and_its_responses_at_any_rate(study):
    assert_array_equal(make_heat_pain(fs=32).X, study.X)
    assert_array_equal(make_heat_pain(fs=4).responses, study.responses)
    assert not np.array_equal(make_heat_pain(fs=32, random_state=1).X, study.X)


def test_the_true_responses_are_all_that_is_in_a_clean_signal():
    study = make_heat_pain(3, 5, fs=16, duration=10, drift=0, noise=0)
    rest = study.X.copy()
    for window, onset, peak, amplitude, _ in study.responses.tolist():
        rest[window] -= signals.response(signals.times(10, 16), onset, amplitude)
        assert peak - onset == pytest.approx(signals.TIME_TO_PEAK)
    assert np.ptp(study.X, axis=1).max() > 0.3
    assert_allclose(np.ptp(rest, axis=1), 0, atol=1e-12)


def test_noise_drift_and_spontaneous_rate_are_as_asked():
    study = make_heat_pain(fs=32, noise=0.01, drift=0.02, spontaneous_rate=0)
    (slopes, _), squares, *_ = np.polyfit(
        signals.times(5.5, 32), study.X[study.y == 0].T, deg=1, full=True
    )
    assert slopes.std() == pytest.approx(0.02, rel=0.1)
    assert np.sqrt(squares.mean() / 174) == pytest.approx(0.01, rel=0.02)
    responses = make_heat_pain(fs=4, spontaneous_rate=6).responses
    inside = ~responses["evoked"] & (responses["onset"] >= 0)
    assert inside.sum() / (2000 * 5.5 / 60) == pytest.approx(6, rel=0.1)


def test_responses_grow_with_pain_and_differ_between_subjects(study):
    evoked = pd.DataFrame(study.responses).query("evoked")
    by_level = evoked.groupby(study.y[evoked["window"]])["amplitude"].sum()
    assert by_level.index.tolist() == [1, 2, 3, 4]
    assert by_level.is_monotonic_increasing
    by_subject = evoked.groupby(study.subjects[evoked["window"]])["amplitude"].mean()
    assert sorted(by_subject.nsmallest(3).index) == study.low_responders.tolist()
    assert by_subject[study.low_responders].max() < 0.05
    levels = pd.Series(study.X[:, 0]).groupby(study.subjects)
    assert levels.mean().std() > 3 * levels.std().mean()


def test_the_detector_finds_the_lone_clear_responses(study):
    truth = pd.DataFrame(study.responses).drop_duplicates("window", keep=False)
    truth = truth.query("evoked and amplitude > 0.1")
    found = pd.DataFrame(pf.scr_peaks(study.X[truth["window"]], fs=32))
    assert found["window"].tolist() == list(range(len(truth))) != []
    assert_allclose(found["amplitude"], truth["amplitude"], rtol=0.05, atol=0.025)


@pytest.mark.parametrize(
    "arguments",
    [
        {"n_subjects": 0},
        {"n_trials": 1.5},
        {"noise": -1},
        {"low_responder_share": 2},
        {"fs": np.inf},
    ],
)
def test_a_bad_parameter_is_named(arguments):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(arguments))} must be"):
        make_heat_pain(**{"fs": 4, **arguments})
