"""A call that is like an earlier one skips Python's checks, and must behave as the first did."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from sklearn import config_context

import painfeat as pf

X = 33 + np.random.default_rng(0).normal(size=(2, 40))


def test_each_call_reads_its_samples_into_a_new_table():
    first, second = pf.temperature(X, fs=4), pf.temperature(X[::-1], fs=4)
    assert_array_equal(first, second[::-1])
    assert_array_equal(pf.temperature(np.asfortranarray(X), fs=4), first)


def test_each_call_checks_its_samples():
    pf.temperature(X, fs=4)
    for _ in range(2):
        with pytest.raises(ValueError, match="window 0 has NaN"):
            pf.temperature(X * np.nan, fs=4)
        with pytest.warns(pf.UnitWarning) as caught:
            pf.temperature(X + 273, fs=4)
        assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("good", "bad"), [({"n_jobs": 1}, {"n_jobs": True}), ({"axis": -1}, {"axis": -1.0})]
)
def test_an_equal_argument_of_another_type_is_refused(good, bad):
    pf.temperature(X, fs=4, **good)
    with pytest.raises(TypeError):
        pf.temperature(X, fs=4, **bad)


def test_another_dtype_or_class_of_array_is_checked():
    pf.temperature(X, fs=4)
    with pytest.raises(ValueError, match="Complex"):
        pf.temperature(X.astype(complex), fs=4)
    with pytest.raises(ValueError, match="NaN"):
        pf.temperature(np.ma.masked_greater(X, 33), fs=4)


def test_a_transposed_input_stays_so():
    square = np.tile(X, (20, 1))
    for _ in range(2):
        assert_array_equal(pf.temperature(square, fs=4, axis=0), pf.temperature(square.T, fs=4))


def test_a_list_may_change_in_place():
    names = ["temp_mean"]
    transformer = pf.Temperature(fs=4, features=names)
    for width in (1, 2):
        assert pf.temperature(X, fs=4, features=names).shape == (2, width)
        assert transformer.transform(X).shape == (2, width)
        names.append("temp_range")


def test_a_list_that_holds_itself_is_refused():
    names = []
    names.append(names)
    with pytest.raises(TypeError, match="list of names"):
        pf.temperature(X, fs=4, features=names)


def test_a_transformer_follows_its_parameters_its_fit_and_its_output():
    transformer = pf.Temperature(fs=4).fit(X)
    stored = pickle.dumps(transformer)
    transformer.transform(X)
    assert pickle.dumps(transformer) == stored
    with config_context(transform_output="pandas"):
        assert list(transformer.transform(X)) == ["temp_mean", "temp_slope", "temp_range"]
    assert_array_equal(transformer.set_params(fs=8).transform(X), pf.temperature(X, fs=8))
    with pytest.raises(ValueError, match="expecting 30 features"):
        transformer.fit(X[:, :30]).transform(X)


def test_channels_stay_side_by_side():
    transformer = pf.Temperature(fs=4)
    assert [transformer.transform(X[None]).shape for _ in range(2)] == [(1, 6)] * 2
