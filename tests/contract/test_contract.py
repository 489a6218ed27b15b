"""The rules of docs/contract.md, for every entry of extractors.EXTRACTORS."""

import pickle
import tracemalloc
import warnings
from array import array
from collections import deque
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.compose import ColumnTransformer
from sklearn.utils import estimator_checks

import painfeat as pf
from support.extractors import EXTRACTORS
from painfeat import _core
from support.processes import run_python

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")

N = 203  # Leaves a remainder for every vector width.


def each(condition=lambda extractor: True):
    chosen = [extractor for extractor in EXTRACTORS if condition(extractor)]
    return pytest.mark.parametrize("extractor", chosen, ids=lambda extractor: extractor.name)


each_extractor = each()
each_family = each(lambda extractor: extractor.feature_set)
each_with_rate = each(lambda extractor: "fs" in extractor.arguments)
each_for_eda = each(lambda extractor: extractor.microsiemens)
# A series as long as the input would not fit in memory for the largest calls.
each_with_small_output = each(lambda extractor: not extractor.large_output)
any_unit = pytest.mark.filterwarnings("ignore::painfeat.UnitWarning")


def assert_same_bits(found, expected):
    assert [row.tobytes() for row in found] == [row.tobytes() for row in expected]
    assert sum(map(len, expected)) > 0, "nothing was compared"


def one_by_one(extractor, windows):
    return [extractor.by_window(np.array(window, dtype=float), 1)[0] for window in windows]


def in_process(extractor, code, **environment):
    setup = f"import numpy as np; from support.extractors import BY_NAME; f = BY_NAME[{extractor.name!r}]"
    return run_python(f"\n            {setup}{code}", **environment)


def test_every_family_is_under_the_contract():
    declared = {name: family.fewest_at for name, family in pf._catalogue.FAMILIES.items()}
    del declared["autonomic"]  # It takes a whole recording.
    assert set(declared) == {extractor.feature_set for extractor in EXTRACTORS} - {None}
    for extractor in filter(lambda extractor: extractor.feature_set, EXTRACTORS):
        assert (
            declared[extractor.feature_set](extractor.arguments.get("fs")) == extractor.min_samples
        )


class TestShape:
    @each_family
    @pytest.mark.parametrize("outer", [(), (1,), (3,), (2, 3), (2, 1, 2), (0,), (2, 0), (0, 2)])
    def test_features_replace_time(self, extractor, outer):
        result = extractor(extractor.windows(*outer, N))
        assert result.shape == (*outer, len(pf.feature_names(extractor.feature_set)))
        assert result.dtype == np.float64

    @each_extractor
    def test_windows_are_counted_in_c_order(self, extractor):
        x = extractor.windows(2, 3, N)
        assert_same_bits(extractor.by_window(x, 6), one_by_one(extractor, x.reshape(6, N)))

    @each_extractor
    @pytest.mark.parametrize("axis", [0, 1, -2])
    @pytest.mark.parametrize("container", [np.array, list])
    def test_axis_moves_time(self, extractor, axis, container):
        x = extractor.windows(2, 3, N)
        result = extractor(container(np.moveaxis(x, -1, axis)), axis=axis)
        if extractor.like_input and isinstance(result, tuple):
            result = tuple(np.moveaxis(part, axis, -1) for part in result)
        elif extractor.like_input:
            result = np.moveaxis(result, axis, -1)
        assert_same_bits(extractor.rows(result, 6), extractor.by_window(x, 6))

    @each_extractor
    @pytest.mark.parametrize(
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

    @each_extractor
    @pytest.mark.parametrize(
        "empty",
        [[], np.empty((0, N)), np.empty((0, 0)), pd.Series([[1.0]])[:0], pl.Series([[1.0]])[:0]],
    )
    def test_zero_windows_give_zero_rows(self, extractor, empty):
        result = extractor(empty)
        assert len(result[0] if isinstance(result, tuple) else result) == 0

    @each_extractor
    @pytest.mark.parametrize(
        ("x", "axis", "message"),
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


@each_with_rate
class TestRate:
    def test_is_a_required_keyword(self, extractor):
        with pytest.raises(TypeError, match="fs"):
            extractor.function(extractor.windows(N))
        with pytest.raises(TypeError, match="positional"):
            extractor.function(extractor.windows(N), 32)

    @pytest.mark.parametrize("fs", [0, -4, np.nan, np.inf, None, "32", True, [32]])
    def test_must_be_a_positive_real(self, extractor, fs):
        with pytest.raises((ValueError, TypeError), match="fs must be"):
            extractor(extractor.windows(N), fs=fs)

    @pytest.mark.parametrize("fs", [62.5, np.float32(62.5), np.int16(62), np.array(62.5)])
    def test_may_be_any_kind_of_number(self, extractor, fs):
        x = extractor.windows(2, 2 * N)
        assert_same_bits(extractor.by_window(x, 2, fs=fs), extractor.by_window(x, 2, fs=float(fs)))


def unaligned(x):
    return np.frombuffer(b"\0" + x.tobytes(), x.dtype, offset=1).reshape(x.shape)


def record_field(x):
    records = np.zeros(x.shape, [("flag", "u1"), ("value", x.dtype)])
    records["value"] = x
    return records["value"]


LAYOUTS = {
    "c": np.ascontiguousarray,
    "fortran": np.asfortranarray,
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


@each_extractor
class TestTypes:
    @pytest.mark.parametrize("layout", LAYOUTS)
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

    @pytest.mark.parametrize("container", CONTAINERS)
    def test_any_container(self, extractor, container):
        x = extractor.windows(3, N)
        assert_same_bits(extractor.by_window(CONTAINERS[container](x), 3), one_by_one(extractor, x))

    def test_memory_mapped(self, extractor, tmp_path):
        x = extractor.windows(3, N)
        np.save(tmp_path / "x.npy", x)
        mapped = np.load(tmp_path / "x.npy", mmap_mode="r")
        assert_same_bits(extractor.by_window(mapped, 3), one_by_one(extractor, x))

    def test_overlapping_views_of_a_long_recording(self, extractor):
        recording = extractor.windows(12_000).astype(np.float32)
        x = np.lib.stride_tricks.sliding_window_view(recording, 9001)[::1000]
        assert_same_bits(extractor.by_window(x, 3), one_by_one(extractor, x))

    @pytest.mark.parametrize(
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

    @pytest.mark.parametrize("dtype", ["f8", "f4", ">f8", "i2"])
    @pytest.mark.parametrize("container", [np.asarray, np.asfortranarray, list])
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


@each_extractor
class TestMissingData:
    @pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
    @pytest.mark.parametrize("sample", [0, 100, N - 1])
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

    @pytest.mark.parametrize("n_jobs", [1, 4])
    def test_names_the_first_bad_window(self, extractor, n_jobs):
        x = np.tile(extractor.windows(2000), (300, 1))
        x[135:, -1] = np.nan
        for _ in range(10):
            with pytest.raises(ValueError, match="window 135 "):
                extractor(x, n_jobs=n_jobs)

    @pytest.mark.parametrize(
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

    @pytest.mark.parametrize(
        ("column", "missing"),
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

    def test_an_unknown_policy_is_refused(self, extractor):
        with pytest.raises(ValueError, match="nan_policy must be one of"):
            extractor(extractor.windows(N), nan_policy="omit")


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


class TestThreads:
    @pytest.mark.parametrize(
        ("n_jobs", "cap", "expected"),
        [(None, "1", "1"), (-1, "1,4", "1"), (3, "1", "3"), (-999, "", "1")],
    )
    def test_count(self, n_jobs, cap, expected):
        assert self.count(n_jobs, cap) == expected

    @pytest.mark.parametrize("cap", ["", "0", "many", "9999"])
    def test_default_is_all_cores(self, cap):
        cores = run_python("import joblib; print(joblib.cpu_count())")
        # A fractional container quota may be rounded either way.
        assert self.count(None, cap) in (cores, str(max(int(cores) - 1, 2)))

    def count(self, n_jobs, cap):
        code = f"""
            import numpy as np
            from painfeat._windows import as_windows
            windows = as_windows(np.broadcast_to(5.0, (10**4, 10**4)))
            print(windows.batch(10, "raise", {n_jobs}).threads)
        """
        return run_python(code, OMP_NUM_THREADS=cap)

    @each_extractor
    @pytest.mark.parametrize("n_jobs", [0, 1.5, "2", True])
    def test_a_meaningless_count_is_refused(self, extractor, n_jobs):
        with pytest.raises((ValueError, TypeError), match="n_jobs must be"):
            extractor(extractor.windows(N), n_jobs=n_jobs)

    @each_with_small_output
    @pytest.mark.parametrize(
        ("shape", "n_jobs"), [((10**5, 10**6), 1), ((10**5, 10**6), 3), ((4, 3 * 10**8), 2)]
    )
    def test_ctrl_c_from_a_python_thread_ends_a_long_call(self, extractor, shape, n_jobs):
        # The timer can only fire if the GIL is released.
        code = f"""
            import signal, threading, time
            signal.signal(signal.SIGINT, signal.default_int_handler)
            n = {min(shape[1], extractor.max_samples or np.inf)}
            count = {shape[0] * shape[1]} // n
            window = np.tile((20 * f.windows(2**16)).astype('u1'), 1 + n // 2**16)[:n]
            x = np.broadcast_to(window, (count, n))
            start = time.monotonic()
            threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
            try:
                f(x, n_jobs={n_jobs})
            except KeyboardInterrupt:
                print(time.monotonic() - start - 0.2)
        """
        assert float(in_process(extractor, code)) < 1

    @each_extractor
    def test_a_forked_child_can_call(self, extractor):
        code = """
            import multiprocessing
            x = np.tile(f.windows(2000), (200, 1))
            def last_row():
                return f.by_window(x, 200, n_jobs=2)[-1].tobytes()
            in_parent = last_row()
            with multiprocessing.get_context("fork").Pool(1) as pool:
                print(pool.apply(last_row) == in_parent)
        """
        assert in_process(extractor, code) == "True"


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


@each_family
class TestColumns:
    def test_each_has_a_name_a_unit_and_a_definition(self, extractor):
        table = pd.DataFrame(pf.describe(extractor.feature_set))
        assert list(table) == ["name", "unit", "definition"]
        assert table["name"].tolist() == pf.feature_names(extractor.feature_set)
        assert table["name"].is_unique
        assert table["definition"].is_unique
        assert (table != "").all(axis=None)

    def test_can_be_selected_by_name(self, extractor):
        x = extractor.windows(3, N)
        names, whole = pf.feature_names(extractor.feature_set), extractor(x)
        assert_array_equal(extractor(x, features=names[::-3]), whole[:, ::-3])
        for column, name in enumerate(names):
            assert_array_equal(extractor(x, features=name), whole[:, [column]])

    def test_a_bad_selection_is_refused(self, extractor):
        name = pf.feature_names(extractor.feature_set)[0]
        for features, message in [
            ([name, "nonesuch"], f"{name}.*nonesuch"),
            ([name, name], "repeats"),
            ([], "at least one"),
            ([0], "list of names"),
            ({name}, "order"),
        ]:
            with pytest.raises((ValueError, TypeError), match=message):
                extractor(extractor.windows(N), features=features)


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
        assert all(isinstance(v, int | float | str | np.ndarray | None) for v in state.values())
        assert b"painfeat._" not in pickle.dumps(transformer)
        restored = pickle.loads(pickle.dumps(transformer))
        assert vars(restored) == vars(transformer)
        assert_array_equal(restored.transform(x), transformer.transform(x))
        with pytest.raises(ValueError, match="upgrade painfeat"):
            restored.__setstate__({**state, "_format_version": state["_format_version"] + 1})
