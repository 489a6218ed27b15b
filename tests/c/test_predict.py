"""The example `predict`, through ONNX Runtime's C interface. scripts/test-c fetches that."""

import io
import os
import subprocess

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import painfeat as pf
from support.c_programs import EXAMPLES, lines_of, make
from support.models import recording, streamed, table_of, write_study


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    make("predict", f"ONNXRUNTIME={os.environ['PAINFEAT_TEST_ONNXRUNTIME']}")
    folder = tmp_path_factory.mktemp("study")
    write_study(folder)
    return table_of(folder)


@pytest.mark.parametrize(
    ("target", "model"), [("pain", None), ("pain", "forest"), ("rating", "svr")]
)
def test_it_predicts_as_python_does(table, tmp_path, target, model):
    trained = pf.evaluate.train(table, target, model=model, calibrate=40, n_jobs=1)
    trained.save(tmp_path / "m.onnx")
    samples = {"EDA": recording(7)["EDA"]}
    samples["EDA"][900] = np.nan
    command, lines = [EXAMPLES / "predict", tmp_path / "m.onnx"], lines_of(samples, {"EDA": 8})
    ran = subprocess.run(command, input=lines, capture_output=True, text=True, check=True)
    assert len({line.count(",") for line in ran.stdout.splitlines()}) == 1
    found = pd.read_csv(io.StringIO(ran.stdout))
    expected = streamed(trained.stream(8), samples, [100])
    assert found["quality"].tolist() == expected["quality"].tolist()
    assert {"ok", "gap", "calibrating"} <= set(found["quality"])
    if target == "rating":
        assert_allclose(found["prediction"], expected["prediction"], rtol=1e-6)
    else:
        assert found["prediction"].fillna("").tolist() == expected["prediction"].fillna("").tolist()
        assert_allclose(found["probability"], expected.filter(like="p_").max(axis=1), atol=1e-6)
