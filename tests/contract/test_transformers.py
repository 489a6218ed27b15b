"""Each family as a scikit-learn transformer."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import estimator_checks

import painfeat as pf
from support.contract import (
    N,
    any_unit,
    each_family,
)
from support.extractors import EXTRACTORS

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


def widened(name, transformer, repeats, **arguments):
    """The transformer, made to stretch scikit-learn's few columns into a long enough window."""

    class Widened(getattr(pf, transformer)):
        _fixed_width = True  # The checks demand it, though BagOfWords takes any length.

        def _windows(self, X, *, reset):
            windows = super()._windows(X, reset=reset)
            wide = [np.repeat(array, repeats, axis=-1) for array in windows.arrays]
            return windows._replace(arrays=wide)

    # Some checks pickle it.
    Widened.__qualname__ = Widened.__name__ = "Widened_" + name.replace("-", "_")
    globals()[Widened.__name__] = Widened
    return Widened(**arguments)


WIDENED = [
    *(
        widened(e.name, e.transformer, e.min_samples, **e.arguments)
        for e in EXTRACTORS
        if e.transformer
    ),
    widened("bag-of-words", "BagOfWords", 10, segment_length=8, step=1, n_words=1),
]


@any_unit
@pytest.mark.parametrize("transformer", WIDENED, ids=lambda widened: type(widened).__name__)
class TestScikitLearnChecks:
    @pytest.mark.parametrize("nan_policy", ["raise", "propagate"])
    def test_the_common_checks(self, transformer, nan_policy):
        transformer = clone(transformer).set_params(nan_policy=nan_policy)
        results = estimator_checks.check_estimator(transformer, on_skip=None)
        not_passed = {result["check_name"] for result in results if result["status"] != "passed"}
        assert not_passed == set()
        assert len(results) >= 40

    @pytest.mark.filterwarnings("ignore:X (does not have valid|has) feature names")
    @pytest.mark.parametrize(
        "check",
        [
            "check_set_output_transform",
            "check_set_output_transform_pandas",
            "check_set_output_transform_polars",
            "check_global_output_transform_pandas",
            "check_global_set_output_transform_polars",
            "check_transformer_get_feature_names_out",
            "check_transformer_get_feature_names_out_pandas",
            "check_get_feature_names_out_error",
            "check_dataframe_column_names_consistency",
        ],
    )
    def test_the_checks_of_names_and_output(self, transformer, check):
        getattr(estimator_checks, check)(type(transformer).__name__, transformer)


@each_family
class TestTransformer:
    def test_equals_the_function(self, extractor):
        x = extractor.windows(3, N)
        assert_array_equal(extractor.make_transformer().transform(x), extractor(x))
        table = extractor.make_transformer().set_output(transform="pandas").fit(x).transform(x)
        assert list(table) == pf.feature_names(extractor.feature_set)
        assert_array_equal(table, extractor(x))

    @pytest.mark.parametrize("channels", [None, ["left", "right"]])
    def test_prefixes_columns_by_channel(self, extractor, channels):
        x = extractor.windows(3, 2, N)
        names = pf.feature_names(extractor.feature_set)[3::-1]
        transformer = extractor.make_transformer(features=names, channel_names=channels)
        table = transformer.set_output(transform="pandas").fit_transform(x)
        assert table.shape == (3, 2 * len(names))
        for channel, prefix in enumerate(channels or ["ch0", "ch1"]):
            columns = [f"{prefix}__{name}" for name in names]
            assert_array_equal(table[columns], extractor(x[:, channel], features=names))

    @pytest.mark.parametrize("frame", [pd.DataFrame, pl.DataFrame])
    @pytest.mark.parametrize("selected", [["left"], ["left", "right"]])
    def test_columns_of_windows_are_channels(self, extractor, frame, selected):
        windows = [extractor.windows(2, n) for n in (N, 2 * N, 3 * N)]
        left, right = ([window[channel].tolist() for window in windows] for channel in (0, 1))
        table = frame({"age": [1, 2, 3], "left": left, "right": right})
        columns = ColumnTransformer([("eda", extractor.make_transformer(), selected)])
        expected = extractor(windows)[:, : len(selected)].reshape(3, -1)
        assert_array_equal(columns.fit_transform(table), expected)
        assert columns.transform(table[:0]).shape == (0, len(columns.get_feature_names_out()))

    def test_a_list_may_hold_any_lengths(self, extractor):
        windows = [extractor.windows(n) for n in (N, 2 * N, 3 * N)]
        transformer = extractor.make_transformer().fit(extractor.windows(2, N + 1)).fit(windows[:1])
        assert_array_equal(transformer.transform(windows[1:]), extractor(windows[1:]))
        assert_array_equal(transformer.transform(windows[2][None]), extractor(windows[2:]))

    @pytest.mark.parametrize("layout", [(N,), (2, N)])
    def test_zero_windows_give_zero_rows(self, extractor, layout):
        transformer = extractor.make_transformer().fit(extractor.windows(3, *layout))
        expected = (0, len(transformer.get_feature_names_out()))
        assert transformer.transform([]).shape == expected
        assert transformer.transform(np.empty((0, *layout))).shape == expected
        assert transformer.fit_transform(np.empty((0, *layout))).shape == expected

    @pytest.mark.parametrize("shape", [(3, N), (3, 3, N), (N,), (3, 2, 2, N)])
    def test_another_layout_than_the_fitted_one_is_refused(self, extractor, shape):
        transformer = extractor.make_transformer().fit(extractor.windows(3, 2, N))
        with pytest.raises(ValueError, match=r"fitted on 2 channel|Reshape"):
            transformer.transform(extractor.windows(*shape))

    @pytest.mark.parametrize(
        ("parameters", "shape", "message"),
        [
            ({"features": ["nonesuch"]}, (3, N), "nonesuch"),
            ({"channel_names": ["left"]}, (3, 2, N), "channel_names"),
            ({"channel_names": ["left", "left"]}, (3, 2, N), "channel_names"),
            ({"channel_names": ["left"]}, (3, N), "channel_names"),
            ({}, (3, N, 2), "has 2 samples"),
        ],
    )
    def test_fit_finds_mistakes(self, extractor, parameters, shape, message):
        with pytest.raises(ValueError, match=message):
            extractor.make_transformer(**parameters).fit(np.ones(shape))

    def test_pickles_hold_plain_values_and_a_version(self, extractor):
        x = extractor.windows(3, 2, N)
        transformer = extractor.make_transformer().fit(x)
        state = transformer.__getstate__()
        values = [*state.pop("_input").values(), *state.values()]
        assert all(isinstance(v, int | float | str | np.ndarray | None) for v in values)
        assert b"painfeat._" not in pickle.dumps(transformer)
        restored = pickle.loads(pickle.dumps(transformer))
        assert vars(restored) == vars(transformer)
        assert_array_equal(restored.transform(x), transformer.transform(x))
        with pytest.raises(ValueError, match="upgrade painfeat"):
            restored.__setstate__({**state, "_format_version": state["_format_version"] + 1})
