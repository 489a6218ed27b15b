"""cvxEDA against known answers, a dense solver, and the authors' package as a black box."""

import numpy as np
import pytest
from cvxeda import cvxEDA
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import zscore

import painfeat as pf
from reference import cvxeda as reference
from support import signals
from support.recordings import EDA, cut

pytestmark = pytest.mark.kernels

Y = np.array([0, 0, 0.1, 0.6, 1, 0.9, 0.7, 0.55, 0.4, 0.3, 0.25])
TIGHT = {"abstol": 1e-13, "reltol": 1e-12}


def oracle(y, fs, options=(), **model):
    options = {"show_progress": False, **dict(options)}
    phasic, driver, tonic, *_, cost = cvxEDA(y, 1 / fs, options=options, **model)
    return tonic, phasic, driver, cost.item()


def assert_agrees_with_the_oracle(y, fs):
    tonic, phasic, driver = pf.cvxeda(y, fs=fs, standardize=False, published=True)
    assert driver.min() >= 0
    usual, tight = oracle(y, fs), oracle(y, fs, TIGHT)
    cost = reference.cost(y, fs, tonic, phasic, driver)
    assert cost == pytest.approx(usual[3], rel=1e-5)
    assert_allclose(tonic + phasic, usual[0] + usual[1], rtol=0, atol=5e-4)
    assert_allclose([tonic, phasic], tight[:2], rtol=0, atol=1e-4)
    assert_allclose(driver, tight[2], rtol=0, atol=0.01 * driver.max())
    # With its defaults the oracle can stop further than that from its own tight driver.
    if np.abs(usual[2] - tight[2]).max() < 0.01 * driver.max():
        assert_allclose(driver, usual[2], rtol=0, atol=0.01 * driver.max())
    else:
        return [np.abs(driver - other[2]).max() / driver.max() for other in (usual, tight)]


def test_the_known_answer():
    tonic, phasic, driver = pf.cvxeda(Y, fs=2, standardize=False, published=True)
    rising = [0, 0, 0.232896, 0.773395, 1.147252, 1.166949]
    assert_allclose(phasic, [*rising, 1.037721, 0.903393, 0.817551, 0.773602, 0.764217], atol=1e-6)
    knots, line = reference.coefficients(tonic, 2)
    assert_allclose([*knots, *line], [-0.026489, 0.000829, 0.092203, -0.595835], atol=1e-6)
    assert reference.cost(Y, 2, tonic, phasic, driver) == pytest.approx(0.011014, abs=1e-6)


@pytest.mark.parametrize(
    ("n", "fs", "cases"), [(11, 2, 30), (20, 2, 30), (1200, 2, 3), (1500, 25, 3), (352, 64, 3)]
)
def test_synthetic_eda_agrees_with_the_oracle(n, fs, cases):
    for seed in range(cases):
        assert assert_agrees_with_the_oracle(zscore(signals.eda(n, fs, seed)), fs) is None


@pytest.mark.parametrize("pattern", EDA)
def test_real_eda_agrees_with_the_oracle(data, pattern, tally):
    for path in sorted(data.glob(pattern))[:3]:
        x, fs = EDA[pattern](path)
        block = int(np.ceil(fs / 16))
        y = zscore(cut(x, block).mean(axis=1)[:1500])
        misses = assert_agrees_with_the_oracle(y, fs / block)
        loose = {"default, tight driver off by {:.2%}, {:.3%}".format(*misses): 1} if misses else {}
        tally("cvxEDA, real", {"records": 1, **loose})


@pytest.mark.parametrize("pattern", EDA)
def test_every_real_window_and_record_converges(data, pattern):
    for path in sorted(data.glob(pattern)):
        x, fs = EDA[pattern](path)
        parts = pf.cvxeda([x, *cut(x, round(5.5 * fs))], fs=fs, max_iter=60)
        assert np.isfinite(np.concatenate([np.concatenate(part) for part in parts])).all()


def test_other_parameters_agree_with_the_oracle():
    y, model = zscore(signals.eda(333, 5)), {"tau0": 0.5, "tau1": 3.0, "alpha": 0.01, "gamma": 0.3}
    ours = pf.cvxeda(y, fs=5, standardize=False, knot_spacing=4.5, **model)
    assert_allclose(ours[:2], oracle(y, 5, TIGHT, delta_knot=4.5, **model)[:2], atol=1e-5)


@given(st.integers(10, 130), st.sampled_from([0.1, 0.3, 0.5, 1, 2, 3.7, 8]), st.integers(0, 99))
def test_no_dense_solution_costs_less(n, fs, seed):
    y = zscore(np.random.default_rng(seed).normal(size=n).cumsum())
    ours, dense = pf.cvxeda(y, fs=fs, standardize=False, published=True), reference.cvxeda(y, fs)
    assert reference.cost(y, fs, *ours) <= reference.cost(y, fs, *dense) * (1 + 1e-8)
    assert_allclose(ours[0] + ours[1], dense[0] + dense[1], atol=1e-4)


def test_it_takes_and_gives_microsiemens():
    x = signals.eda(400, 4)
    tonic, phasic, driver = pf.cvxeda(zscore(x), fs=4, standardize=False, published=True)
    expected = [x.mean() + x.std() * tonic, x.std() * phasic, x.std() * driver]
    assert_allclose(pf.cvxeda(x, fs=4, published=True), expected, atol=1e-7)
    assert_array_equal(pf.decompose(x, fs=4, method="cvxeda"), pf.cvxeda(x, fs=4)[:2])


@pytest.mark.parametrize("fs", [64.1, 100, 250, 512, 2000])
def test_a_high_rate_gives_the_parts_of_a_low_one(fs):
    def parts(rate):
        t = signals.times(40, rate)
        x = 5 + t / 100 + signals.response(t, 10, 0.5) + signals.response(t, 23, 0.2)
        return [np.interp(np.arange(400) / 10, t, part) for part in pf.cvxeda(x, fs=rate)[:2]]

    assert_allclose(parts(fs), parts(50), atol=0.01)
    assert parts(fs)[1].max() == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize("fs", [2, 512])
@pytest.mark.parametrize("standardize", [False, True])
def test_flat_input_and_a_ramp_are_all_tonic(fs, standardize):
    for level in (0, 5.1):
        parts = pf.cvxeda(np.full(1000, level), fs=fs, standardize=standardize)
        assert_array_equal(parts, np.repeat([[level], [0], [0]], 1000, axis=1))
    ramp = np.linspace(6, 5, 1000)
    assert_allclose(pf.cvxeda(ramp, fs=fs, standardize=standardize)[0], ramp, atol=0.004)


@pytest.mark.parametrize("fs", [2, 4, 32, 250])
@pytest.mark.parametrize("seconds", [5.5, 10, 30, 120])
@pytest.mark.parametrize("size", [0, 0.5])
def test_the_tonic_part_under_noise_is_the_true_level(fs, seconds, size):
    rng, t = np.random.default_rng(0), signals.times(seconds, fs)
    x = 5 + signals.response(t, rng.uniform(0, seconds - 2, (20, 1)), size)
    tonic, _ = pf.decompose(x + rng.normal(0, 0.01, x.shape), fs=fs, method="cvxeda")
    assert_allclose(tonic.mean(axis=1), 5, rtol=0, atol=0.04)


@pytest.mark.parametrize("fs", [2, 4, 25])
@pytest.mark.parametrize("seconds", [6, 30, 45, 60])
def test_the_default_penalty_follows_the_noise(fs, seconds):
    x = signals.eda(seconds * fs, fs) + np.random.default_rng(0).normal(0, 0.01, seconds * fs)
    alpha = reference.default_alpha(zscore(x), fs)
    assert alpha > 8e-4
    assert_allclose(pf.cvxeda(x, fs=fs), pf.cvxeda(x, fs=fs, alpha=alpha), atol=1e-6)
    assert_array_equal(pf.cvxeda(x, fs=fs, alpha=8e-4), pf.cvxeda(x, fs=fs, published=True))


def test_a_clean_record_keeps_the_authors_penalty():
    x = 5 + signals.response(signals.times(60, 32), 20, 0.5)
    x += np.random.default_rng(0).normal(0, 0.0003, len(x))
    assert_array_equal(pf.cvxeda(x, fs=32), pf.cvxeda(x, fs=32, published=True))


def test_windows_that_make_mehrotras_method_cycle_converge():
    steps = np.random.default_rng(0).integers(0, 2, (4000, 11))
    for fs in (2, 25):
        assert np.isfinite(pf.cvxeda(5 + steps.cumsum(axis=1), fs=fs, max_iter=60)).all()


def test_a_long_record_with_jumps_takes_few_iterations():
    x = np.concatenate([signals.eda(10_000, 4, seed) + seed % 3 for seed in range(10)])
    assert np.isfinite(pf.cvxeda(x, fs=4, published=True, max_iter=20)).all()


def test_the_solver_starts_again_if_bold_steps_jam():
    y = zscore(1.0 * (np.arange(300) > 150))
    settings = {"fs": 0.5, "alpha": 1e-8, "standardize": False, "published": True}
    with pytest.raises(ValueError, match="did not converge"):
        pf.cvxeda(y, max_iter=30, **settings)
    ours, dense = pf.cvxeda(y, **settings), reference.cvxeda(y, 0.5, alpha=1e-8)
    assert_allclose(ours[0] + ours[1], dense[0] + dense[1], atol=1e-4)


@pytest.mark.parametrize("nan_policy", ["raise", "propagate"])
def test_a_failure_to_converge_is_reported(nan_policy):
    with pytest.raises(ValueError, match="did not converge on window 1 in 3 iterations"):
        pf.cvxeda([0 * Y, Y], fs=2, max_iter=3, nan_policy=nan_policy)


@pytest.mark.filterwarnings("ignore::painfeat.UnitWarning")
def test_unstandardised_extremes():
    tonic, phasic, _ = pf.cvxeda(1e-300 * Y, fs=2, standardize=False, published=True)
    assert np.abs(phasic).max() < 1e-308
    assert tonic.mean() == pytest.approx(1e-300 * Y.mean(), rel=1e-9, abs=0)
    assert np.isnan(pf.cvxeda(1e300 * Y, fs=2, standardize=False, published=True)).all()


@pytest.mark.parametrize(
    "bad",
    [
        {"tau1": 2},
        {"tau0": -1},
        {"alpha": 0},
        {"gamma": np.nan},
        {"knot_spacing": 0.1},
        {"max_iter": 0},
    ],
)
def test_meaningless_parameters(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        pf.cvxeda(Y, fs=2, **bad)
