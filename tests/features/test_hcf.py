import inspect

import numpy as np
import pytest
from hypothesis import given, strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from reference import eda as reference
from support import signals

pytestmark = pytest.mark.kernels

NAMES = pf.feature_names("hcf")
each_method = pytest.mark.parametrize("method", reference.DETECTORS)


def by_name(x, **arguments):
    return dict(zip(NAMES, pf.hcf(x, **arguments), strict=True))


def assert_equals_reference(x, fs, method, **thresholds):
    expected = reference.hcf(x, fs, method, **thresholds)
    assert list(expected) == NAMES
    for name, value in by_name(x, fs=fs, scr_method=method, **thresholds).items():
        # SciPy's own rounding sets the tolerance of what is filtered.
        filtered = name.startswith(("tonic", "phasic", "scr_amplitude"))
        tolerance = 1e-8 * np.ptp(x) if filtered else 0
        tolerance += 1e-14 * np.abs(x).max() * (name != "moment_variation")
        assert value == pytest.approx(expected[name], rel=1e-10, abs=tolerance), name


@each_method
@pytest.mark.parametrize("fs", [2, 4, 8, 100, 512, 2000])
@pytest.mark.parametrize("duration", [5.5, 10, 60])
def test_equals_the_reference_on_synthetic_eda(method, fs, duration):
    for seed in range(5):
        x = signals.eda(int(duration * fs), fs, seed)
        assert_equals_reference(x, fs, method)
        assert_equals_reference(np.round(x * 137) / 137, fs, method)  # As a converter gives it.


@each_method
@pytest.mark.filterwarnings("ignore::painfeat.UnitWarning")
@given(
    # Whole steps make ties and plateaus, and an odd step size keeps them off the thresholds.
    steps=arrays(np.int64, st.integers(10, 300), elements=st.integers(-300, 300)),
    step_size=st.sampled_from([1.37e-5, 1.37e-3, 0.137]),
    level=st.floats(-5, 50),
    walk=st.booleans(),
    fs=st.floats(2, 2000),
)
def test_equals_the_reference_on_any_window(method, steps, step_size, level, walk, fs):
    assert_equals_reference(level + step_size * (steps.cumsum() if walk else steps), fs, method)


@pytest.mark.parametrize("noise", [0.008, 0.015, 0.03, 0.3])
def test_responses_are_found_among_noise_that_crosses_the_levels(noise):
    x = signals.eda(20_000, 256) + np.random.default_rng(0).normal(0, noise, 20_000)
    assert_equals_reference(x, 256, "threshold")


@pytest.mark.parametrize("levels", [(0.01, 0), (0.03, -0.03), (0.005, 0.005)])
def test_responses_in_loud_noise_are_found_wherever_the_window_ends(levels):
    x = np.random.default_rng(0).integers(100, 110, 270) * 0.0137
    for n in range(60, len(x)):
        assert_equals_reference(
            x[:n], 4, "threshold", onset_level=levels[0], offset_level=levels[1]
        )


@each_method
def test_thresholds_reach_the_detector(method):
    x = signals.eda(2000, 32)
    thresholds = {
        "slope": ["onset_slope", "min_slope"],
        "threshold": ["onset_level", "offset_level"],
    }
    usual = pf.hcf(x, fs=32, scr_method=method)
    for name, value in zip(["min_amplitude", *thresholds[method]], [0.8, 0.1, 1.5], strict=True):
        changed = {name: -0.05 if name == "offset_level" else value}
        assert_equals_reference(x, 32, method, **changed)
        found = pf.HCF(fs=32, scr_method=method, **changed).transform([x])[0]
        assert_array_equal(found, pf.hcf(x, fs=32, scr_method=method, **changed))
        assert (found != usual).any(), name


def test_the_three_entry_points_share_their_defaults():
    def defaults(function):
        return {name: p.default for name, p in inspect.signature(function).parameters.items()}

    for other in (defaults(pf.HCF), defaults(pf.scr_peaks)):
        shared = other.keys() & defaults(pf.hcf).keys()
        assert len(shared) >= 8
        assert {name: defaults(pf.hcf)[name] for name in shared}.items() <= other.items()


def test_known_answers():
    found = by_name([1, 3, 2, 2, 5, 5, 0, 4, -2, 0], fs=2)
    std = 4.8**0.5
    expected = {
        "max": 5,
        "min": -2,
        "range": 7,
        "std": std,
        "iqr": 3.5,
        "mean": 2,
        "rms": 8.8**0.5,
        "local_max_mean": 3.5,
        "local_min_mean": -1,
        "mean_abs": 2.4,
        "diff1_mean_abs": 23 / 9,
        "diff2_mean_abs": 2.5,
        "diff2_mean_abs_z": 2.5 / std,
        "moment_variation": 5.76,
        "time_of_max": 2,
        "time_of_min": 4,
        "last_minus_first": -1,
        "norm_mean": 4 / 7,
        "norm_var": 4.8 / 49,
    }
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-14)


@each_method
@pytest.mark.parametrize("level", [0.0, 0.1, 7.3])
def test_a_flat_window_is_its_level_and_exact_zeros(method, level):
    levels = {"max", "min", "mean", "rms", "mean_abs", "tonic_mean"}
    levels |= {"local_max_mean", "local_min_mean"}
    found = by_name(np.full(2816, level), fs=512, scr_method=method)
    assert found == {name: level * (name in levels) for name in NAMES}


def test_a_window_that_varies_by_one_bit():
    x = np.tile([5, np.nextafter(5, 6)], 500)
    found = by_name(x, fs=4)
    assert found["std"] == pytest.approx(np.ptp(x) / 2, rel=1e-12, abs=0)
    assert_allclose(
        [found["norm_mean"], found["norm_std"], found["diff1_mean_abs_z"]], [0.5, 0.5, 2]
    )


@pytest.mark.parametrize("spike", [50, 1e6, 1e300])
@pytest.mark.filterwarnings("ignore::painfeat.UnitWarning")
def test_quartiles_are_exact_beside_a_spike(spike):
    x = signals.eda(100_003, 512)
    x[77] = spike
    expected = np.percentile(x, 75) - np.percentile(x, 25)
    assert by_name(x, fs=512)["iqr"] == pytest.approx(expected, rel=0, abs=2e-15)


def test_an_unknown_feature_set_lists_the_known_ones():
    with pytest.raises(ValueError, match="hcf"):
        pf.describe("HCF38")
