import numpy as np
import pycatch22
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.signal import lfilter

import painfeat as pf
from reference.catch22 import Window
from support import signals
from support.catch22_oracle import EDITIONS, NAMES, compare, long_names, oracle

pytestmark = pytest.mark.kernels

each_edition = pytest.mark.parametrize("edition", EDITIONS)


def eda(rng, n):
    return signals.eda(n, n / 5.5, rng.integers(2**32))


CONTINUOUS = {
    "noise": lambda rng, n: rng.normal(size=n),
    "heavy-tails": lambda rng, n: rng.standard_t(1.5, n),
    "skewed": lambda rng, n: rng.lognormal(0, 3, n),
    "large-offset": lambda rng, n: 1e9 + rng.normal(size=n),
    "autoregressive": lambda rng, n: lfilter(
        [1], [1, -rng.uniform(-0.9, 0.99)], rng.normal(size=n)
    ),
    "walk": lambda rng, n: rng.normal(size=n).cumsum(),
    "sine": lambda rng, n: np.sin(rng.uniform(0.01, 1) * np.arange(n) + rng.uniform(0, 6)),
    "eda": eda,
    "eda-from-zero": lambda rng, n: eda(rng, n) * (np.arange(n) > 0),
    "smooth-eda": lambda rng, n: 5 + signals.response(np.arange(n) / n * 6, rng.uniform(-1, 2), 1),
}

ON_A_LATTICE = {
    "converter-counts": lambda rng, n: np.round(150 * eda(rng, n)),
    "held": lambda rng, n: np.round(150 * eda(rng, n))[np.arange(n) // 8 * 8],
    "few-levels": lambda rng, n: rng.integers(rng.integers(2, 7), size=n),
    "integer-walk": lambda rng, n: rng.integers(-1, 2, n).cumsum(),
    "ramp": lambda rng, n: rng.choice([0, 5]) + np.arange(n) * rng.choice([1, 0.1, -0.3]),
    "whole-period-sine": lambda rng, n: np.sin(2 * np.pi * np.arange(n) / rng.integers(3, 50)),
    "sawtooth": lambda rng, n: np.arange(n) % rng.integers(2, 9),
    "step": lambda rng, n: np.arange(n) >= rng.integers(1, n),
    "spike": lambda rng, n: np.arange(n) == rng.integers(n),
}


def windows_of(make, count=60):
    rng = np.random.default_rng(0)
    windows = [make(rng, n).astype(float) for n in np.geomspace(10, 10_000, count).astype(int)]
    return [x for x in windows if np.ptp(x)]


def by_name(x, **arguments):
    return dict(zip(NAMES, pf.catch22(x, catch24=True, **arguments), strict=True))


@each_edition
@pytest.mark.parametrize("family", CONTINUOUS)
def test_equals_the_oracle(edition, family, tally):
    counts = compare(windows_of(CONTINUOUS[family]), edition)
    assert counts["rounding"] == counts["ties"] == 0
    tally(f"catch22 {edition}, synthetic, continuous", counts)


@each_edition
@pytest.mark.parametrize("family", ON_A_LATTICE)
def test_equals_the_oracle_on_a_lattice(edition, family, tally):
    counts = compare(windows_of(ON_A_LATTICE[family]), edition)
    assert counts["rounding"] + counts["ties"] < 0.2 * counts["compared"]
    tally(f"catch22 {edition}, synthetic, on a lattice", counts)


@each_edition
def test_equals_the_oracle_at_every_short_length(edition, tally):
    rng = np.random.default_rng(0)
    windows = [rng.normal(size=n).cumsum() + rng.normal(size=n) for n in range(10, 301)]
    tally(f"catch22 {edition}, synthetic, continuous", compare(windows, edition))


def test_equals_the_oracle_on_a_long_window():
    assert compare([signals.eda(100_001, 512)], "1.0")["compared"] == 24


@each_edition
@given(family=st.sampled_from(list(CONTINUOUS)), n=st.integers(10, 400), seed=st.integers(0, 2**32))
def test_equals_the_plain_reference(edition, family, n, seed):
    def reference(x, edition):
        return [*Window(x, edition).values(), x.mean(), (x - x[0]).std(ddof=1)]

    x = CONTINUOUS[family](np.random.default_rng(seed), n)
    assert compare([x], edition, expected=reference)["compared"] >= 20


def test_names_and_order_are_the_oracles():
    x = signals.eda(200, 32)
    theirs = pycatch22.catch22_all(x, catch24=True, short_names=True)
    assert (NAMES, long_names("1.0")) == (theirs["short_names"], theirs["names"])
    assert pf.feature_names("catch22") == NAMES[:22]
    assert_array_equal(pf.catch22(x), pf.catch22(x, catch24=True)[:22])


@each_edition
@pytest.mark.parametrize("n", [10, 79, 500])
@pytest.mark.parametrize("level", [0, 0.1, -1e300])
def test_a_constant_window_is_undefined(edition, n, level):
    x = np.full(n, level)
    assert_array_equal(pf.catch22(x, catch24=True, edition=edition), [np.nan] * 22 + [level, 0])
    filled = pf.catch22(x, edition=edition, fill_undefined=True)
    assert_allclose(filled, pycatch22.catch22_all(np.ones(n))["values"], rtol=1e-15)


@pytest.mark.parametrize(
    ("n", "undefined"), [(39, ["rs_range", "dfa"]), (40, ["dfa"]), (78, ["dfa"]), (79, [])]
)
def test_a_short_window_lacks_only_the_fluctuation_features(n, undefined):
    x = signals.eda(n, 4)
    assert [name for name, value in by_name(x).items() if np.isnan(value)] == undefined
    filled = pf.catch22(x, fill_undefined=True)
    assert_allclose(filled, pycatch22.catch22_all(x)["values"], rtol=1e-9)


def test_missing_data_is_never_filled():
    assert np.isnan(pf.catch22([np.nan] * 100, fill_undefined=True, nan_policy="propagate")).all()


@pytest.mark.parametrize(
    "x", [np.arange(1000), 0.1 * np.arange(1000), np.linspace(4, 5, 2816), np.arange(200_000)]
)
def test_a_ramp_gives_exact_values_not_rounding_noise(x):
    found = by_name(x)
    assert np.isnan([found["whiten_timescale"], found["embedding_dist"]]).all()
    assert (found["stretch_high"], found["stretch_decreasing"]) == (len(x) / 2, 0)
    assert found["ami_timescale"] == by_name(x, edition="0.4")["ami_timescale"] == 40


def test_a_window_that_varies_by_one_bit_equals_the_oracle():
    x = np.where(np.random.default_rng(0).random(500) < 0.3, 5, np.nextafter(5, 6))
    chosen = [NAMES.index(name) for name in ("whiten_timescale", "embedding_dist", "acf_timescale")]
    assert_allclose(pf.catch22(x)[chosen], oracle(x, "1.0")[chosen], rtol=1e-9)


def test_a_fluctuation_of_zero_gives_the_first_break_point():
    held = np.repeat(np.random.default_rng(0).normal(size=88), 32)
    scales, sizes = Window(held).fluctuations("dfa")
    assert sizes.min() < 1e-12
    assert by_name(held)["dfa"] == round(len(scales) / 4) / len(scales)


@each_edition
@pytest.mark.parametrize("factor", [1e-165, 1e-6, 1e6, 1e155, 1e300])
def test_the_unit_does_not_matter(edition, factor):
    x = signals.eda(2816, 512)
    expected = oracle(x, edition) * np.repeat([1, factor], [22, 2])
    assert_allclose(pf.catch22(factor * x, catch24=True, edition=edition), expected, rtol=1e-9)


@each_edition
def test_each_feature_alone_has_the_bits_that_it_has_among_all(edition):
    windows = [x for make in (CONTINUOUS | ON_A_LATTICE).values() for x in windows_of(make, 8)]
    alone = [pf.catch22(windows, features=name, edition=edition) for name in NAMES]
    assert_array_equal(np.hstack(alone), pf.catch22(windows, catch24=True, edition=edition))


def test_catch24_adds_what_a_selection_lacks():
    x = signals.eda(200, 32)
    transformer = pf.Catch22(features=["std", "trev"], catch24=True).set_output(transform="pandas")
    assert transformer.fit_transform([x]).to_dict("records") == [
        {name: by_name(x)[name] for name in ["std", "trev", "mean"]}
    ]


@pytest.mark.parametrize(
    "arguments", [{"edition": 0.4}, {"edition": "0.5"}, {"catch24": "no"}, {"fill_undefined": None}]
)
def test_a_bad_parameter_is_named(arguments):
    with pytest.raises((ValueError, TypeError), match=f"{next(iter(arguments))} must be"):
        pf.catch22(np.arange(100), **arguments)
