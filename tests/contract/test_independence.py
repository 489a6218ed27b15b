"""A window's values depend on that window alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from painfeat import _core
from support.contract import N, any_unit, assert_same_bits, each_extractor, in_process, one_by_one

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


@each_extractor
class TestIndependence:
    @pytest.mark.parametrize("n_jobs", [1, 2, 5, -1, None])
    @pytest.mark.kernels
    def test_of_batch_position_and_threads(self, extractor, n_jobs):
        distinct = extractor.windows(7, 2001)
        order = np.random.default_rng(0).integers(7, size=200)
        alone = one_by_one(extractor, distinct)
        found = extractor.by_window(distinct[order], 200, n_jobs=n_jobs)
        assert_same_bits(found, [alone[index] for index in order])

    @any_unit
    def test_of_what_the_thread_did_before(self, extractor):
        x = extractor.windows(N)
        before = [1e200 * extractor.windows(5 * N), np.full(N + 9, np.nan)]
        found = extractor.by_window([*before, x], 3, nan_policy="propagate")
        assert_same_bits(found[2:], one_by_one(extractor, [x]))

    def test_of_the_lengths_that_came_before(self, extractor):
        def on_a_new_thread(windows):
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(extractor.by_window, windows, len(windows), n_jobs=1).result()

        windows = [extractor.windows(n) for n in (280, 1100, 400, 2200, 9000, 150, 3000, 700)]
        assert_same_bits(on_a_new_thread(windows), [on_a_new_thread([x])[0] for x in windows])

    @pytest.mark.parametrize("level", _core.simd_levels())
    def test_instruction_sets_agree(self, extractor, level):
        code = """
            import painfeat as pf
            print(pf.simd_level(), *np.concatenate(f.by_window(f.windows(5, 2001), 5)))
        """
        used, *values = in_process(extractor, code, PAINFEAT_SIMD=level).split()
        assert used == level
        expected = np.concatenate(extractor.by_window(extractor.windows(5, 2001), 5))
        assert_allclose(np.array(values, dtype=float), expected, rtol=1e-9, atol=1e-11)
