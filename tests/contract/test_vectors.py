"""The contract for ``motion``, whose windows have three axes."""

import pickle
import tracemalloc

import dask.array as da
import numpy as np
import pandas as pd
import pytest
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from support import signals

X = np.array([signals.acc(203, 32, seed) for seed in range(6)])
ROWS = np.array([pf.motion(window, fs=32) for window in X])


def test_every_layout_gives_the_same_bits():
    assert ROWS.shape == (6, 3)
    assert_array_equal(pf.motion(X, fs=32, n_jobs=2), ROWS)
    assert_array_equal(pf.motion(X.reshape(2, 3, 3, -1), fs=32), ROWS.reshape(2, 3, 3))
    assert_array_equal(pf.motion(X.transpose(0, 2, 1).astype(">f8"), fs=32, axis=1), ROWS)
    assert_array_equal(pf.motion(pd.DataFrame(X[0].T), fs=32, axis=0), ROWS[0])
    assert_array_equal(pf.motion([pf.io.Signal(axis, fs=32) for axis in X[0]]), ROWS[0])
    assert_array_equal(pf.motion([X[0], X[1, :, :99]], fs=32)[0], ROWS[0])
    assert pf.motion(X[:0], fs=32).shape == pf.motion([], fs=32).shape == (0, 3)


@pytest.mark.parametrize(
    ("x", "cause"),
    [
        (X[0, 0], "expected three axes"),
        (X[0].T, "pass axis=0"),
        (X[:, :2], r"the shape is \(6, 2, 203\)"),
        ([X[0, 0], X[0, 1], X[0, 2, :99]], "equally long"),
        (X[..., :20], "window 0 has 20 samples, but at least 32"),
    ],
)
def test_other_shapes_are_refused(x, cause):
    with pytest.raises(ValueError, match=cause):
        pf.motion(x, fs=32)


@pytest.mark.parametrize("bad", [np.nan, -np.inf])
def test_missing_data_in_one_axis_spoils_its_window(bad):
    x = X.copy()
    x[4, 1, 7] = bad
    for given in (x, da.from_array(x, chunks=(2, 1, 50))):
        with pytest.raises(ValueError, match="window 4 has NaN or infinity at sample 7"):
            np.asarray(pf.motion(given, fs=32))
        rows = pf.motion(given, fs=32, nan_policy="propagate")
        assert_array_equal(rows, np.where(np.arange(6)[:, None] == 4, np.nan, ROWS))


@pytest.mark.parametrize("factor", [1e-300, 1e300])
def test_extreme_sizes(factor):
    assert_allclose(pf.motion(factor * X, fs=32)[:, :2], factor * ROWS[:, :2], rtol=1e-12)


def test_sliding_windows_are_not_copied():
    windows = sliding_window_view(signals.acc(3000, 32), 960, axis=1).transpose(1, 0, 2)
    tracemalloc.start()
    pf.motion(windows, fs=32)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200_000


def test_a_dask_array_stays_lazy():
    lazy = pf.motion(da.from_array(X[0], chunks=(1, 50)), fs=32)
    assert isinstance(lazy, da.Array)
    assert_array_equal(lazy, ROWS[0])
    assert_array_equal(pf.Motion(fs=32).fit_transform(da.from_array(X, chunks=2)), ROWS)


def test_the_transformer_takes_the_axes_for_one_channel():
    fitted = pickle.loads(pickle.dumps(pf.Motion(fs=32).fit(X)))
    assert fitted.get_feature_names_out().tolist() == pf.feature_names("motion")
    assert_array_equal(fitted.transform(list(X)), ROWS)
    frame = pd.DataFrame({name: list(X[:, axis]) for axis, name in enumerate("xyz")})
    assert_array_equal(pf.Motion(fs=32).fit_transform(frame), ROWS)
    wrists = pf.Motion(fs=32, features="motion_sd", channel_names=["left", "right"])
    assert_array_equal(wrists.fit_transform(X.reshape(3, 2, 3, -1)), ROWS[:, 1].reshape(3, 2))
    assert wrists.get_feature_names_out().tolist() == ["left__motion_sd", "right__motion_sd"]


@pytest.mark.parametrize(("column", "name"), list(enumerate(pf.feature_names("motion"))))
def test_a_column_alone_has_the_same_bits(column, name):
    assert_array_equal(pf.motion(X, fs=32, features=name), ROWS[:, [column]])


def test_a_stream_takes_one_sample_or_many():
    x, stream = signals.acc(640, 32), pf.Stream(fs=32, window=5, features=["motion", "catch24"])
    pieces = [*x.T[:100], x[:, 100:103], [], x[:, 103:]]
    rows = np.concatenate([stream.push(piece).X for piece in pieces])
    assert_array_equal(rows[:, :3], pf.motion(x.reshape(3, 4, 160).transpose(1, 0, 2), fs=32))
    assert_allclose(rows[:, -2], rows[:, 0])
    with pytest.raises(ValueError, match="expected three axes"):
        stream.push(x.T)
