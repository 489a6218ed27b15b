import pytest

import painfeat as pf
from support.models import table_of, write_study


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    write_study(folder)
    return folder


@pytest.fixture(scope="session")
def table(folder):
    return table_of(folder)


@pytest.fixture(scope="session")
def wide(folder):
    return table_of(folder, ["EDA:hcf", "BVP:ppg", "TEMP:temperature"])


@pytest.fixture(scope="session")
def model(table):
    return pf.evaluate.train(table, "pain", model="logistic", n_jobs=1)


@pytest.fixture(scope="session")
def fused(wide):
    return pf.evaluate.train(wide, "hurt", model="logistic", calibrate=40, n_jobs=1)
