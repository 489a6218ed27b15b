"""The shortest and longest windows, memory, and extreme values."""

import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st
from hypothesis.extra.numpy import arrays

import painfeat as pf
from support import probes
from support.contract import (
    WITH_SMALL_OUTPUT,
    N,
    any_unit,
    each,
    each_extractor,
    each_with_small_output,
)
from support.extractors import EXTRACTORS

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


@each_extractor
class TestTooShort:
    def test_the_minimum_works(self, extractor):
        assert len(extractor.by_window(extractor.windows(2, extractor.min_samples), 2)) == 2

    @pytest.mark.parametrize("nan_policy", ["raise", "propagate"])
    def test_below_it_is_an_error(self, extractor, nan_policy):
        required = extractor.min_samples
        for x, window, found in [
            (np.ones(required - 1), 0, required - 1),
            (np.ones(2), 0, 2),
            (np.ones(0), 0, 0),
            (np.ones((N, 1)), 0, 1),
            (np.ones((4, N, 3)), 0, 3),
            ([np.ones(N), np.ones(5)], 1, 5),
        ]:
            message = rf"window {window} has {found} samples.* {required} .*axis="
            with pytest.raises(ValueError, match=message):
                extractor(x, nan_policy=nan_policy)


class TestGrowth:
    @pytest.mark.skipif(not probes.CAN_FORK, reason="it takes the peak memory of forks")
    def test_memory_is_the_output_plus_scratch(self):
        peaks = probes.measure(probes.peak_bytes_beyond_the_output, WITH_SMALL_OUTPUT)
        for name, (few, many, on_two_threads) in peaks.items():
            assert on_two_threads < 20e6, name
            assert many - few < 1e6, name  # The input would take 32 MB as float64.

    @each_with_small_output
    def test_a_window_beyond_the_limit_or_memory_is_an_error(self, extractor):
        if limit := extractor.max_samples:
            assert len(extractor.by_window(np.broadcast_to(5.0, limit), 1)) == 1
            with pytest.raises(ValueError, match=f"{limit + 1} samples, but at most {limit}"):
                extractor(np.broadcast_to(5.0, limit + 1))
        else:
            with pytest.raises(MemoryError):
                extractor(np.broadcast_to(5.0, 2**58))


def drawn(extractor, data, samples):
    """Give a short window of such samples, and its row at any rate that the extractor takes."""
    lengths = st.integers(extractor.min_samples, extractor.min_samples + 90)
    x = data.draw(arrays(float, lengths, elements=samples))
    rates = st.floats(extractor.min_rate, extractor.max_rate)
    rate = {"fs": data.draw(rates)} if "fs" in extractor.arguments else {}
    (row,) = extractor.by_window(x, 1, **rate)
    return x, row


@any_unit
class TestFailure:
    @each(lambda extractor: extractor.degrees)
    @pytest.mark.parametrize("factor", [1e-300, 1e-165, 1e-30, 1e30, 1e155, 1e300])
    @pytest.mark.kernels
    def test_extreme_scales_give_the_right_value(self, extractor, factor):
        x = extractor.windows(3 * N)
        (usual,) = extractor.by_window(x, 1)
        (found,) = extractor.by_window(x * factor, 1, **extractor.scaled_arguments(factor))
        with np.errstate(over="ignore"):
            unit = factor ** extractor.degrees(usual).astype(float)
        representable = np.isfinite(unit)
        assert len(found) == len(usual) > 0
        assert np.isnan(found[~representable]).all()
        error = np.abs(found - usual * unit) - 1e-9 * (1 + np.abs(usual)) * unit
        assert np.array_equal(np.isnan(found[representable]), np.isnan(usual[representable]))
        assert not (error[representable] > 0).any()

    @each_extractor
    @given(data=st.data())
    def test_no_finite_input_gives_infinity(self, extractor, data):
        _, row = drawn(extractor, data, st.floats(allow_nan=False, allow_infinity=False))
        assert not np.isinf(row).any()

    # Such noise is one long artefact, which leaves nothing to measure.
    @pytest.mark.parametrize(
        "extractor",
        [extractor for extractor in EXTRACTORS if not extractor.marks_artefacts],
        ids=lambda extractor: extractor.name,
    )
    @settings(max_examples=settings().max_examples // 2)
    @given(data=st.data())
    def test_ordinary_input_gives_numbers_wherever_they_are_defined(self, extractor, data):
        x, row = drawn(extractor, data, st.integers(-(10**5), 10**5).map(lambda k: k / 1000))
        assume(np.ptp(x) > 0)
        if extractor.undefined:
            row = row[~np.isin(pf.feature_names(extractor.feature_set), extractor.undefined)]
        assert np.isfinite(row).all()

    @each_extractor
    def test_a_typical_window_gives_nothing_but_numbers(self, extractor):
        n = 3000 if extractor.is_quadratic else 70 * extractor.arguments.get("fs", 32)
        (row,) = extractor.by_window(extractor.windows(n), 1)
        assert len(row) > 0
        assert np.isfinite(row).all()
