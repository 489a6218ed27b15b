"""The sampling rate, and the warning about units."""

import warnings

import numpy as np
import pytest

import painfeat as pf
from support.contract import (
    WITH_RATE,
    N,
    assert_same_bits,
    each_for_eda,
    each_with_rate,
    gate_cases,
)

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


class TestRate:
    @each_with_rate
    def test_is_a_required_keyword(self, extractor):
        with pytest.raises(TypeError, match="fs"):
            extractor.function(extractor.windows(N))
        with pytest.raises(TypeError, match="positional"):
            extractor.function(extractor.windows(N), 32)

    @gate_cases("fs", [0, "32", True, -4, np.nan, np.inf, None, [32]], for_all=3, among=WITH_RATE)
    def test_must_be_a_positive_real(self, extractor, fs):
        with pytest.raises((ValueError, TypeError), match="fs must be"):
            extractor(extractor.windows(N), fs=fs)

    @gate_cases("fs", [np.array(62.5), 62.5, np.float32(62.5), np.int16(62)], among=WITH_RATE)
    def test_may_be_any_kind_of_number(self, extractor, fs):
        x = extractor.windows(2, 2 * N)
        assert_same_bits(extractor.by_window(x, 2, fs=fs), extractor.by_window(x, 2, fs=float(fs)))


@each_for_eda
class TestUnits:
    @pytest.mark.parametrize(
        ("factor", "cause"), [(400, "counts"), (1e-6, "siemens"), (-1e-6, "siemens")]
    )
    def test_one_warning_names_the_likely_cause(self, extractor, factor, cause):
        x = np.tile(factor * extractor.windows(2000), (100, 1))
        x[3, 0] = np.nan
        with pytest.warns(pf.UnitWarning, match=cause) as caught:
            extractor(x, nan_policy="propagate")
        assert len(caught) == 1
        assert caught[0].filename.endswith("extractors.py"), "it should point at the caller"

    @pytest.mark.parametrize("means", [[0], [0, 1e-6], [200], [0.001], [300, 5], [1e-6, 300]])
    def test_possible_eda_draws_none(self, extractor, means):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            extractor(np.outer(np.repeat(means, 50), np.ones(2000)))
        assert caught == []
