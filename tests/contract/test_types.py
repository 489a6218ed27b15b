"""The dtypes, layouts and containers that are taken."""

import tracemalloc
from itertools import product

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from support.contract import (
    N,
    assert_same_bits,
    each_extractor,
    each_kind,
    gate_cases,
    one_by_one,
)

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def record_field(x):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


LAYOUTS = {
    "fortran": np.asfortranarray,
    "c": np.ascontiguousarray,
    "strided": lambda x: np.repeat(x, 2, axis=-1)[..., ::2],
    "reversed": lambda x: x[::-1, ::-1].copy()[::-1, ::-1],
    "other-byte-order": lambda x: x.astype(x.dtype.newbyteorder()),
    "unaligned-read-only": unaligned,
    "record-field": record_field,
}


CONTAINERS = {
    "lists": np.ndarray.tolist,
    "objects": lambda x: x.astype(object),
    "memoryview": memoryview,
    "masked": np.ma.array,
    "pandas": pd.DataFrame,
    "pandas-nullable": lambda x: pd.DataFrame(x, dtype="Float64"),
    "pandas-rows": lambda x: [pd.Series(row, index=np.arange(N)[::-1]) for row in x],
    "polars": lambda x: pl.DataFrame(x, orient="row"),
    "polars-rows": lambda x: [pl.Series(row) for row in x],
    "polars-arrays": pl.Series,
}


class TestTypes:
    @pytest.mark.filterwarnings("ignore:skin temperature must be")
    @gate_cases("layout", LAYOUTS)
    def test_any_real_dtype_and_layout(self, extractor, layout):
        x = extractor.windows(3, 5 * N)
        counts = (x - x.min()) / np.ptp(x) * 127
        found, expected = [], []
        for dtype in np.typecodes["Float"] + np.typecodes["AllInteger"] + "?":
            shift = {"i": -100, "u": 128}.get(np.dtype(dtype).kind, 0)
            typed = counts > 60 if dtype == "?" else (counts / 2 + shift).astype(dtype)
            arranged = LAYOUTS[layout](typed)
            expected += one_by_one(extractor, typed)
            before = typed.copy()
            found += extractor.by_window(arranged, 3)
            assert_array_equal(arranged, before, err_msg="the input was written")
        assert_same_bits(found, expected)

    @gate_cases("container", CONTAINERS)
    def test_any_container(self, extractor, container):
        x = extractor.windows(3, N)
        assert_same_bits(extractor.by_window(CONTAINERS[container](x), 3), one_by_one(extractor, x))

    @each_kind
    def test_memory_mapped(self, extractor, tmp_path):
        x = extractor.windows(3, N)
        np.save(tmp_path / "x.npy", x)
        mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
        assert_same_bits(extractor.by_window(mapped, 3), one_by_one(extractor, x))

    @each_extractor
    def test_overlapping_views_of_a_long_recording(self, extractor):
        recording = extractor.windows(12_000).astype(np.float32)
        x = np.lib.stride_tricks.sliding_window_view(recording, 9001)[::1000]
        assert_same_bits(extractor.by_window(x, 3), one_by_one(extractor, x))

    @gate_cases(
        "x",
        [
            np.ones(N, complex),
            np.full(N, "5.0"),
            np.full(N, "5.0", object),
            np.arange(N).astype("M8[s]"),
            np.array([np.timedelta64(1, "s")] * N, object),
            {"eda": np.ones(N)},
            iter([np.ones(N)]),
            "eda.csv",
            None,
        ],
        ids=[
            "complex",
            "text",
            "text-objects",
            "dates",
            "time-objects",
            "dict",
            "iterator",
            "path",
            "none",
        ],
    )
    def test_what_is_not_real_numbers_is_refused(self, extractor, x):
        with pytest.raises((TypeError, ValueError), match=r"real numbers|expected"):
            extractor(x)

    @gate_cases(
        "dtype, container",
        list(product(["f4", "f8", ">f8", "i2"], [np.asfortranarray, np.asarray, list])),
    )
    def test_input_is_not_copied(self, extractor, dtype, container):
        # This sees NumPy's allocations; TestGrowth sees Rust's.
        n = 4000 if extractor.is_quadratic else 20_000
        x = container(np.tile(extractor.windows(n), (20, 1)).astype(dtype))
        tracemalloc.start()
        result = extractor(x)
        kept, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert len(extractor.rows(result, 20)) == 20
        assert peak - kept < 100_000
