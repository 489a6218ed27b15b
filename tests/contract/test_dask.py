"""Dask arrays stay lazy, and a cluster on loopback gives the bits of one process."""

import os
from pathlib import Path

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal

import painfeat as pf
from support import signals
from support.extractors import BY_NAME
from painfeat._cli import main

each_extractor = pytest.mark.parametrize("extractor", BY_NAME.values(), ids=BY_NAME)


def computed(result):
    parts = result if isinstance(result, tuple) else (result,)
    assert all(isinstance(part, da.Array) for part in parts)
    values = da.compute(*parts)
    assert all(np.isnan(p.size) or p.shape == v.shape for p, v in zip(parts, values, strict=True))
    return values if isinstance(result, tuple) else values[0]


def assert_same(ours, expected):
    assert np.shape(ours) == np.shape(expected)
    if np.asarray(ours).dtype == object:
        ours, expected = (np.concatenate([[-1, *own] for own in x.flat]) for x in (ours, expected))
    assert np.ascontiguousarray(ours).tobytes() == np.ascontiguousarray(expected).tobytes()


def never(shape):
    return da.ones(shape, chunks=2).map_blocks(
        lambda block: 1 / 0, meta=np.empty((0,) * len(shape))
    )


@each_extractor
@pytest.mark.parametrize(
    ("outer", "chunks", "axis"),
    [((), 100, -1), ((7,), (3, -1), -1), ((7,), (100, 2), 0), ((5, 2), (2, 150, 1), 1)],
)
def test_any_chunks_give_the_same_bits(extractor, outer, chunks, axis):
    x = np.moveaxis(extractor.windows(*outer, 400), -1, axis)
    lazy = extractor(da.from_array(x, chunks), axis=axis)
    assert_same(computed(lazy), extractor(x, axis=axis))


@each_extractor
def test_nothing_is_computed_but_mistakes_show_at_once(extractor):
    extractor(never((4, 400)))
    with pytest.raises(ValueError, match="at least"):
        extractor(never((400, 4)))
    with pytest.raises(ValueError, match="nan_policy"):
        extractor(never((4, 400)), nan_policy="omit")


@each_extractor
def test_a_bad_window_is_named_by_its_place_in_the_whole(extractor):
    x = extractor.windows(6, 400)
    x[5, 3] = np.nan
    with pytest.raises(ValueError, match="window 5 has NaN"):
        computed(extractor(da.from_array(x, (2, -1))))


@pytest.mark.parametrize("outer", [(6,), (6, 2)])
@pytest.mark.parametrize(
    "transformer", [pf.HCF(fs=32), pf.Catch22(), pf.BagOfWords(n_words=4, channels="concat")]
)
def test_transformers_stay_lazy(transformer, outer):
    x = BY_NAME["catch22"].windows(*outer, 400)
    expected = transformer.fit_transform(x)
    if not isinstance(transformer, pf.BagOfWords):
        transformer.fit(never(x.shape))
    transformer.transform(never(x.shape))
    assert_same(computed(transformer.transform(da.from_array(x, 4))), expected)


def test_rows_of_unknown_count():
    x = BY_NAME["catch22"].windows(6, 400)
    lazy = da.from_array(x, (2, -1))
    assert_same(computed(pf.catch22(lazy[lazy[:, 0] > 0])), pf.catch22(x))


@pytest.fixture(scope="module")
def client():
    settings = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": 50}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **settings) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    for seed in range(20):
        np.savez(f"study/S{seed:02}.npz", eda=signals.eda(800, 8, seed), eda_fs=8)
    return "study"


def test_an_array_on_a_cluster(client):
    x = BY_NAME["catch22"].windows(8, 400)
    lazy = pf.hcf(da.from_array(x, (2, -1)), fs=32)
    assert_array_equal(client.compute(lazy).result(), pf.hcf(x, fs=32))


def test_the_command_writes_the_same_bytes(client, study, capsys):
    Path("study/bad.npz").write_text("no")
    arguments = ["extract", study, "--window", "10", "--features", "hcf,catch22", "-o"]
    assert main([*arguments, "here.csv"]) == 3
    assert main([*arguments, "there.csv", "--scheduler", client.scheduler.address]) == 3
    assert Path("there.csv").read_bytes() == Path("here.csv").read_bytes()
    assert capsys.readouterr().err.count("bad.npz") == 2


def test_a_killed_worker_loses_nothing(client, study):
    tombstone = Path("killed").absolute()

    def arm():
        real = np.load

        def load(path):
            if path.name == "S11.npz" and not tombstone.exists():
                tombstone.touch()
                os.kill(os.getpid(), 9)
            return real(path)

        np.load = load

    client.run(arm)
    table = pf.io.extract(study, window=10, scheduler=client)
    assert tombstone.exists()
    assert_frame_equal(table, pf.io.extract(study, window=10), check_exact=True)
