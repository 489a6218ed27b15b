"""The shortest and longest windows, memory, and extreme values."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from support.contract import N, any_unit, each, each_extractor, each_with_small_output, in_process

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


@each_with_small_output
class TestGrowth:
    def test_memory_is_the_output_plus_scratch(self, extractor):
        code = f"""
            import resource, sys
            def peak():
                bytes_per_unit = 1 if sys.platform == "darwin" else 1024
                return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * bytes_per_unit
            count = {20 if extractor.is_quadratic else 2000}
            x = np.broadcast_to(f.windows(20_000).astype("f4"), (count, 20_000))
            before = peak()
            result = f(x, n_jobs=2)
            print(peak() - before - 3 * result.nbytes)
        """
        assert int(in_process(extractor, code)) < 20e6  # The input would take 320 MB as float64.

    def test_a_window_beyond_the_limit_or_memory_is_an_error(self, extractor):
        if limit := extractor.max_samples:
            assert len(extractor.by_window(np.broadcast_to(5.0, limit), 1)) == 1
            with pytest.raises(ValueError, match=f"{limit + 1} samples, but at most {limit}"):
                extractor(np.broadcast_to(5.0, limit + 1))
        else:
            with pytest.raises(MemoryError):
                extractor(np.broadcast_to(5.0, 2**58))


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
    def test_any_finite_input_gives_numbers_or_nan(self, extractor, data):
        finite = st.floats(allow_nan=False, allow_infinity=False)
        lengths = st.integers(extractor.min_samples, extractor.min_samples + 90)
        x = data.draw(arrays(float, lengths, elements=finite))
        rate = (
            {"fs": data.draw(st.floats(extractor.min_rate, extractor.max_rate))}
            if "fs" in extractor.arguments
            else {}
        )
        (row,) = extractor.by_window(x, 1, **rate)
        assert not np.isinf(row).any()
