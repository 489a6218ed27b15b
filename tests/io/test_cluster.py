"""A Dask cluster on loopback gives the bits of one process."""

import os
import sys
from pathlib import Path

import cloudpickle
import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_array_equal
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator

import painfeat as pf
from painfeat._cli import main
from support import signals
from support.extractors import BY_NAME
from support.studies import SUBJECTS, X, Y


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


class Where(BaseEstimator):
    """Predicts the process that it runs in."""

    def fit(self, X, y):
        self.process_ = os.getpid()
        return self

    def predict(self, X):
        return np.full(len(X), self.process_)


def test_folds_on_a_cluster(client):
    data, settings = (X, Y, SUBJECTS), {"model": "tree", "repeats": 2, "predictions": True}
    spread = pf.evaluate.levels(*data, **settings, scheduler=client.scheduler.address)
    assert_frame_equal(spread, pf.evaluate.levels(*data, **settings, n_jobs=1))
    cloudpickle.register_pickle_by_value(sys.modules[__name__])
    places = pf.evaluate.regression(*data, model=Where(), predictions=True, scheduler=client)
    assert set(places["prediction"]) <= set(client.run(os.getpid).values())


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
