"""dPhEDA, TVSymp, MTVSymp and EDASymp, against known answers and plain references."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import spearmanr

import painfeat as pf
from reference import sympathetic as reference
from reference.cvxeda import cvxeda as dense_cvxeda
from support import signals
from support.recordings import EDA

pytestmark = pytest.mark.kernels

Y = np.array([0, 0, 0.1, 0.6, 1, 0.9, 0.7, 0.55, 0.4, 0.3, 0.25])
T = np.arange(1200) / 2
MIDDLE = slice(300, 900)
# At 2 Hz and without the median, the samples enter the high-pass as they are.
DIRECT = {"fs": 2, "median": False}


def sine(frequency, t=T):
    return 5 + np.sin(2 * np.pi * frequency * t)


class TestKnownAnswers:
    @pytest.mark.parametrize(
        ("stages", "gains"),
        [
            (2, [0.047, 0.412, 0.994, 1.303, 1.932, 2.004, 1.304, 0.997, 0.051, 0.001]),
            (1, [0.002, 0.058, 0.531, 1.029, 1.066, 1.066, 1.029, 0.532, 0.001, 0.001]),
        ],
    )
    def test_gains(self, stages, gains):
        tones = [sine(f) for f in (0.02, 0.045, 0.08, 0.12, 0.15, 0.16, 0.2, 0.24, 0.3, 0.5)]
        series = pf.tvsymp(tones, normalize=False, stages=stages, **DIRECT)
        assert_allclose(series[:, MIDDLE].mean(axis=1), gains, rtol=0, atol=0.002)

    def test_tones(self):
        assert pf.tvsymp(sine(0.15), **DIRECT)[MIDDLE].mean() == pytest.approx(1.426, abs=0.002)
        assert pf.mtvsymp(sine(0.15), normalize=False, **DIRECT)[MIDDLE].mean() < 1e-4
        assert pf.edasymp(sine(0.15), **DIRECT) == pytest.approx([0.5, 0.9989], abs=1e-4)
        assert pf.edasymp(sine(0.5), **DIRECT)[0] == pytest.approx(1.5e-7, abs=1e-8)
        fast = pf.tvsymp(sine(0.15, signals.times(600, 256)), fs=256, normalize=False)
        assert fast[MIDDLE].mean() == pytest.approx(1.908, abs=0.002)

    def test_an_envelope(self):
        envelope = 1 + 0.5 * np.sin(2 * np.pi * 0.01 * T)
        series = pf.tvsymp(5 + envelope * (sine(0.15) - 5), normalize=False, **DIRECT)[MIDDLE]
        assert (series.min(), series.max()) == pytest.approx((1.026, 2.836), abs=0.002)
        assert np.corrcoef(series, envelope[MIDDLE])[0, 1] > 0.9999

    def test_linearity(self):
        once, thrice = pf.tvsymp([Y, 3 * Y + 7], normalize=False, **DIRECT)
        assert_allclose(thrice, 3 * once, rtol=0, atol=1e-12)

    def test_a_window(self):
        expected = [
            [-3881, 18161, 83993, 102463, 39064, -16768, -29643, -22791, -12734, -4776, -355],
            [27020, 29272, 30998, 32131, 32623, 32455, 31634, 30193, 28194, 25716, 22863],
            [0, 2252, 2852, 3035, 2768, 2046, 884, 0, 0, 0, 0],
        ]
        row = pf.sympathetic(Y, per_sample=True, **DIRECT)
        assert_allclose(row, np.ravel(expected) / 1e5, rtol=0, atol=6e-6)
        assert_allclose(row[11:22] / pf.tvsymp(Y, normalize=True, **DIRECT), 0.177082, atol=1e-6)


@pytest.mark.parametrize("fs", [0.7, 2, 3.9, 4, 5, 51.2, 250, 512])
@pytest.mark.parametrize("seconds", [15, 47.3])
def test_every_series_equals_the_reference(fs, seconds):
    x = signals.eda(int(seconds * fs), fs, seed=1)
    e = reference.front_end(x, fs)
    slopes = reference.dpheda(e, lambda y: dense_cvxeda(y, 2)[1])
    amplitudes = reference.tvsymp(e)
    excess = reference.mtvsymp(amplitudes)
    assert_allclose(pf.dpheda(x, fs=fs), slopes, atol=1e-5)
    assert_allclose(pf.tvsymp(x, fs=fs, normalize=False), amplitudes, atol=1e-9)
    assert_allclose(pf.mtvsymp(x, fs=fs), reference.mtvsymp(reference.tvsymp(e, True)), atol=1e-8)
    summaries = [[series.mean(), series.max()] for series in (slopes, amplitudes, excess)]
    assert_allclose(pf.sympathetic(x, fs=fs), np.ravel(summaries), atol=1e-5)


# The method changes after 20, 32, 64 and 128 samples, and the FIR kernel at 16, 32 or 64.
@pytest.mark.parametrize("n", [*range(10, 23), 31, 32, 33, 63, 64, 65, 127, 128, 129, 130])
@pytest.mark.parametrize("settings", [{}, {"stages": 1}, {"taps": 33}])
def test_short_windows_equal_the_reference(n, settings):
    x = signals.eda(2 * n, 4, seed=n)
    e = reference.front_end(x, 4)
    series = pf.tvsymp(x, fs=4, normalize=False, **settings)
    assert_allclose(series, reference.tvsymp(e, **settings), rtol=0, atol=1e-10)


@pytest.mark.parametrize("n", [22, 40, 120, 122])
def test_real_short_windows_equal_the_reference(data, n):
    for path in sorted(data.glob("stress-e4-predict/*.npz"))[:6]:
        x = pf.io.read(path)["eda"].values.astype(float)
        X = x[: len(x) // n * n].reshape(-1, n)[:: 1200 // n]
        padded = [reference.front_end(window, 4) for window in X]
        amplitudes = [reference.tvsymp(e) for e in padded]
        assert_allclose(pf.tvsymp(X, fs=4, normalize=False), amplitudes, rtol=0, atol=1e-10)
        slopes = [reference.dpheda(e, lambda y: dense_cvxeda(y, 2)[1]) for e in padded]
        assert_allclose(pf.dpheda(X, fs=4), slopes, rtol=0, atol=1e-5)


# A rough signal has too many pulses to find one by one, and so has a long one.
@pytest.mark.parametrize("n", [16, 120, 240, 400, 540, 560])
@pytest.mark.parametrize("roughness", [0, 0.1, 10])
def test_dpheda_equals_the_reference_with_few_pulses_or_many(n, roughness):
    x = 100 + signals.eda(n, 4) + roughness * np.random.default_rng(n).normal(0, 0.1, n).cumsum()
    slopes = reference.dpheda(reference.front_end(x, 4), lambda y: dense_cvxeda(y, 2)[1])
    with warnings.catch_warnings(action="ignore", category=pf.UnitWarning):
        assert_allclose(pf.dpheda(x, fs=4), slopes, rtol=0, atol=1e-5)


@pytest.mark.parametrize("index", [pf.tvsymp, pf.mtvsymp])
def test_a_short_window_keeps_the_size_of_its_response(index):
    short, long = signals.eda(40, 4), signals.eda(50, 4)
    small, large = index([short, 10 * short], fs=4)
    assert small.max() > 0
    assert_allclose(large, 10 * small, atol=1e-12)
    found = index([long, short], fs=4)
    assert_array_equal(found[0], index(long, fs=4, normalize=True))
    assert_array_equal(found[1], index(short, fs=4, normalize=False))


def test_mixed_lengths_give_the_rows_of_lone_windows():
    windows = [signals.eda(n, 4, seed=n) for n in [22, 16, 40, 41, 22, 300, 18, 41, 17]]
    assert_array_equal(pf.sympathetic(windows, fs=4), [pf.sympathetic(x, fs=4) for x in windows])


def test_a_band_too_small_to_square_stays_finite():
    # The median removes the one sample that sets the scale.
    x = 1e-90 * np.r_[Y, Y]
    x[10] = 1
    with warnings.catch_warnings(action="ignore", category=pf.UnitWarning):
        assert np.isfinite(pf.sympathetic(x, fs=4)).all()


@pytest.mark.parametrize("settings", [{"taps": 3}, {"taps": 129}, {"taps": 1025, "stages": 1}])
def test_other_filters_equal_the_reference(settings):
    x = signals.eda(300, 4)
    expected = reference.tvsymp(reference.front_end(x, 4), True, **settings)
    assert_allclose(pf.tvsymp(x, fs=4, **settings), expected, atol=1e-7)


@pytest.mark.parametrize("pattern", EDA)
def test_real_records_equal_the_reference(data, pattern):
    for path in sorted(data.glob(pattern))[:4]:
        x, fs = EDA[pattern](path)
        e = reference.front_end(x, fs)
        assert_allclose(pf.tvsymp(x, fs=fs, normalize=False), reference.tvsymp(e), atol=1e-8)
        expected = reference.edasymp(e) if len(x) >= 64 * fs else [np.nan] * 2
        assert_allclose(pf.edasymp(x, fs=fs), expected, rtol=1e-8)
        assert np.isfinite(pf.dpheda(x, fs=fs)).all()


def test_edasymp_needs_64_seconds():
    x = signals.eda(256, 4)
    assert np.isnan(pf.edasymp([x[:254], x], fs=4)).tolist() == [[True, True], [False, False]]


@pytest.mark.parametrize("normalize", [False, True])
def test_a_flat_window_gives_zeros(normalize):
    assert pf.sympathetic(np.full(400, 5.1), fs=4, normalize=normalize).tolist() == [0] * 6
    assert_array_equal(pf.edasymp(np.full(400, 5.1), fs=4), [0, np.nan])


def test_the_rate_hardly_matters():
    rows = [
        pf.sympathetic(5 + signals.response(signals.times(10, fs), 2, 0.5), fs=fs)
        for fs in (256, 400)
    ]
    assert_allclose(*rows, rtol=0.01)


@pytest.mark.parametrize("seconds", [5.5, 10])
def test_on_short_windows_they_measure_a_responses_size(seconds):
    rng, t = np.random.default_rng(0), signals.times(seconds, 32)
    sizes = rng.uniform(0.05, 1, 100)
    X = [signals.quiet(t, rng) + signals.response(t, rng.uniform(1, 2.5), size) for size in sizes]
    names = ["dpheda_max", "tvsymp_mean", "mtvsymp_max"]
    plain, normalised = (
        pf.sympathetic(X, fs=32, features=names, normalize=n) for n in (False, True)
    )
    assert min(spearmanr(sizes, column)[0] for column in plain.T) > 0.8
    assert abs(spearmanr(sizes, normalised[:, 1])[0]) < 0.3


def test_combined_is_both_sets():
    x = signals.eda(300, 32)
    both = np.r_[pf.hcf(x, fs=32, scr_method="slope"), pf.sympathetic(x, fs=32)]
    assert_array_equal(pf.combined(x, fs=32, scr_method="slope"), both)
    assert pf.feature_names("combined") == pf.feature_names("hcf") + pf.feature_names("sympathetic")


@pytest.mark.parametrize(
    ("x", "settings", "cause"),
    [
        (np.ones(2047), {"fs": 512}, "at least 2048 are required by its minimum of 4 s"),
        (np.ones(60_000), {"fs": 0.1}, "at most 50000"),
        ([np.ones(40), np.ones(50)], {"per_sample": True}, "equally long windows, got 10 to 12.5"),
        (np.ones(40), {"per_sample": True, "features": "dpheda_max"}, "does not go with"),
        (np.ones(40), {"taps": 64}, "taps must be odd"),
        (np.ones(40), {"stages": 3}, "stages must be 1 or 2"),
    ],
)
def test_mistakes_are_named(x, settings, cause):
    with pytest.raises(ValueError, match=cause):
        pf.sympathetic(x, **{"fs": 4} | settings)


def test_columns_for_each_sample_keep_their_number():
    X = np.array([[signals.eda(40, 4, seed)] for seed in range(3)])
    transformer = pf.Sympathetic(fs=4, per_sample=True).set_output(transform="pandas").fit(X)
    assert_array_equal(
        transformer.transform(X)["ch0__tvsymp_3"], pf.tvsymp(X, fs=4, normalize=False)[:, 0, 3]
    )
    assert transformer.transform([]).shape == (0, 60)
    with pytest.raises(ValueError, match="the fitted ones had 10 s"):
        transformer.transform(X[..., :30])


def test_no_response_is_an_exact_zero():
    t = signals.times(10, 4)
    windows = [5 + 0.2 * t, 5 + signals.response(t, 2, 1e-4)]
    assert not pf.dpheda(windows, fs=4).any()
