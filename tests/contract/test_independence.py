"""A window's values depend on that window alone."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

from painfeat import _core
from painfeat._features import feature_set
from support import probes
from support.contract import (
    N,
    any_unit,
    assert_same_bits,
    each_extractor,
    gate_cases,
    one_by_one,
)
from support.extractors import EXTRACTORS

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


class TestIndependence:
    @gate_cases("n_jobs", [1, 5, 2, -1, None], for_all=2)
    @pytest.mark.kernels
    def test_of_batch_position_and_threads(self, extractor, n_jobs):
        distinct = extractor.windows(7, 2001)
        order = np.random.default_rng(0).integers(7, size=200)
        alone = one_by_one(extractor, distinct)
        found = extractor.by_window(distinct[order], 200, n_jobs=n_jobs)
        assert_same_bits(found, [alone[index] for index in order])

    @each_extractor
    @any_unit
    def test_of_what_the_thread_did_before(self, extractor):
        x = extractor.windows(N)
        before = [1e200 * extractor.windows(5 * N), np.full(N + 9, np.nan)]
        found = extractor.by_window([*before, x], 3, nan_policy="propagate")
        assert_same_bits(found[2:], one_by_one(extractor, [x]))

    @each_extractor
    def test_of_the_lengths_that_came_before(self, extractor, monkeypatch):
        def on_a_new_thread(windows):
            # An extractor keeps its working memory from call to call.
            monkeypatch.setattr(feature_set, "_EXTRACTORS", _core.Cache())
            with ThreadPoolExecutor(1) as pool:
                return pool.submit(extractor.by_window, windows, len(windows), n_jobs=1).result()

        windows = [extractor.windows(n) for n in (280, 1100, 400, 2200, 9000, 150, 3000, 700)]
        assert_same_bits(on_a_new_thread(windows), [on_a_new_thread([x])[0] for x in windows])


@pytest.mark.parametrize("level", _core.simd_levels())
def test_instruction_sets_agree(level):
    found = probes.measure(probes.simd_level_and_values, EXTRACTORS, PAINFEAT_SIMD=level)
    for extractor in EXTRACTORS:
        used, values = found[extractor.name]
        _, expected = probes.simd_level_and_values(extractor)
        assert used == level
        assert_allclose(values, expected, rtol=1e-9, atol=1e-11, err_msg=extractor.name)
