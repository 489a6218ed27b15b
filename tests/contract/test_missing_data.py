"""NaN, infinite, masked and null samples."""

from collections import deque
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest

from support.contract import (
    N,
    assert_same_bits,
    each_extractor,
    gate_cases,
    one_by_one,
)

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


class TestMissingData:
    @each_extractor
    @pytest.mark.parametrize(
        ("bad", "sample"), list(product([np.nan, np.inf, -np.inf], [0, 100, N - 1]))
    )
    def test_raises_or_spoils_one_row(self, extractor, bad, sample):
        x = extractor.windows(2, 3, N)
        clean = extractor.by_window(x, 6)
        x[1, 1, sample] = bad
        with pytest.raises(ValueError, match=rf"window 4 .* sample {sample} .*\[1, 1\]"):
            extractor(x)
        rows = extractor.by_window(x, 6, nan_policy="propagate")
        spoiled = rows.pop(4)
        assert len(spoiled) > 0
        assert np.isnan(spoiled).all()
        assert_same_bits(rows, clean[:4] + clean[5:])

    @gate_cases("n_jobs, tries", [(4, 1), (4, 10), (1, 1)])
    def test_names_the_first_bad_window(self, extractor, n_jobs, tries):
        x = np.tile(extractor.windows(2000), (300, 1))
        x[135:, -1] = np.nan
        for _ in range(tries):
            with pytest.raises(ValueError, match="window 135 "):
                extractor(x, n_jobs=n_jobs)

    @gate_cases(
        "with_gap",
        [
            lambda x, gap: np.ma.array(x, mask=gap),
            lambda x, gap: np.ma.array(x.astype(int), mask=gap),
            lambda x, gap: deque(np.ma.array(x, mask=gap)),
            lambda x, gap: [[row] for row in np.ma.array(x, mask=gap)],
            lambda x, gap: np.where(gap, None, x).tolist(),
            lambda x, gap: pd.DataFrame(x, dtype="Float64").mask(gap),
            lambda x, gap: pl.DataFrame(np.where(gap, None, x).tolist(), orient="row"),
        ],
        ids=["masked", "masked-int", "masked-rows", "masked-nested", "none", "pandas", "polars"],
    )
    def test_masked_and_null_entries_count_as_nan(self, extractor, with_gap):
        gap = np.zeros((3, N), dtype=bool)
        gap[1, 7] = True
        with pytest.raises(ValueError, match=r"window 1 .* sample 7"):
            extractor(with_gap(extractor.windows(3, N), gap))

    @gate_cases(
        "column, missing",
        [(list, None), (pd.Series, np.nan), (pd.Series, pd.NA), (pl.Series, None)],
    )
    def test_a_window_that_is_missing_whole(self, extractor, column, missing):
        x = extractor.windows(N)
        windows = column([missing, x.tolist(), missing])
        with pytest.raises(ValueError, match="window 0 has NaN"):
            extractor(windows)
        first, middle, last = extractor.by_window(windows, 3, nan_policy="propagate")
        assert np.isnan([first, last]).all()
        assert_same_bits([middle], one_by_one(extractor, [x]))

    @each_extractor
    def test_an_unknown_policy_is_refused(self, extractor):
        with pytest.raises(ValueError, match="nan_policy must be one of"):
            extractor(extractor.windows(N), nan_policy="omit")
