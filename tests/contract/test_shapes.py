"""Which axes are windows, and which is time."""

from array import array
from collections import deque
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from support.contract import (
    FAMILIES,
    N,
    assert_same_bits,
    each_extractor,
    each_family,
    gate_cases,
    one_by_one,
)
from support.extractors import EXTRACTORS, ONE_OF_EACH_KIND

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


def test_every_kind_of_output_gets_all_of_the_gates_cases():
    def kind(extractor):
        result = extractor(extractor.windows(2, N))
        array = result[0] if isinstance(result, tuple) else result
        return type(result), array.dtype.kind, array.ndim, extractor.like_input, N in array.shape

    assert set(map(kind, EXTRACTORS)) == set(map(kind, ONE_OF_EACH_KIND))


class TestShape:
    @gate_cases(
        "outer",
        [(2, 3), (), (2, 0), (1,), (3,), (2, 1, 2), (0,), (0, 2)],
        for_all=3,
        among=FAMILIES,
    )
    def test_features_replace_time(self, extractor, outer):
        result = extractor(extractor.windows(*outer, N))
        assert result.shape == (*outer, len(pf.feature_names(extractor.feature_set)))
        assert result.dtype == np.float64

    @each_extractor
    def test_windows_are_counted_in_c_order(self, extractor):
        x = extractor.windows(2, 3, N)
        assert_same_bits(extractor.by_window(x, 6), one_by_one(extractor, x.reshape(6, N)))

    @gate_cases("axis, container", list(product([0, 1, -2], [np.array, list])))
    def test_axis_moves_time(self, extractor, axis, container):
        x = extractor.windows(2, 3, N)
        result = extractor(container(np.moveaxis(x, -1, axis)), axis=axis)
        if extractor.like_input and isinstance(result, tuple):
            result = tuple(np.moveaxis(part, axis, -1) for part in result)
        elif extractor.like_input:
            result = np.moveaxis(result, axis, -1)
        assert_same_bits(extractor.rows(result, 6), extractor.by_window(x, 6))

    @gate_cases(
        "container",
        [
            list,
            tuple,
            lambda windows: deque(array("d", window) for window in windows),
            pd.Series,
            lambda windows: [window.tolist() for window in windows],
            lambda windows: np.array(windows, dtype=object),
            lambda windows: pl.Series([window.tolist() for window in windows]),
        ],
        ids=["list", "tuple", "deque", "pandas", "lists", "objects", "polars"],
    )
    def test_unequal_windows(self, extractor, container):
        windows = [extractor.windows(n) for n in (N, extractor.min_samples, 3 * N)]
        assert_same_bits(extractor.by_window(container(windows), 3), one_by_one(extractor, windows))

    @each_family
    def test_unequal_windows_with_channels(self, extractor):
        windows = [extractor.windows(2, n) for n in (N, 2 * N, 3 * N)]
        assert_array_equal(extractor(windows), [extractor(window) for window in windows])
        assert_array_equal(extractor([window.T for window in windows], axis=1), extractor(windows))

    @gate_cases(
        "empty",
        [[], np.empty((0, N)), np.empty((0, 0)), pd.Series([[1.0]])[:0], pl.Series([[1.0]])[:0]],
    )
    def test_zero_windows_give_zero_rows(self, extractor, empty):
        result = extractor(empty)
        assert len(result[0] if isinstance(result, tuple) else result) == 0

    @gate_cases(
        "x, axis, message",
        [
            (5.0, -1, "single value"),
            (np.ones((2, N)), 2, "out of bounds"),
            ([np.ones((2, N)), np.ones((3, N))], -1, "item 1 has shape"),
            ([np.ones(N), np.ones((1, N))], -1, "item 1 has shape"),
            ([np.ones(N), 5.0], -1, "item 1 has shape"),
            ([5.0, np.ones(N)], -1, "item 1 has shape"),
            ([np.ones(N), np.ones(N + 1)], 0, "differ in shape"),
        ],
    )
    def test_shapes_that_mean_nothing(self, extractor, x, axis, message):
        with pytest.raises(ValueError, match=message):
            extractor(x, axis=axis)
