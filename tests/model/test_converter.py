"""skl2onnx loads beside a scikit-learn that has dropped names, or the error says what to do."""

import re

import pytest

from support.processes import run_python

ATTEMPT = """
try:
    import_skl2onnx()
except ImportError as error:
    print(error)
"""


def run_after(change, code):
    imports = "import sys\nfrom sklearn import linear_model\n"
    imports += "from painfeat._model.converter import import_skl2onnx\n"
    return run_python(f"{imports}{change}\n{code}")


def test_it_converts_without_the_removed_models_and_leaves_none_behind():
    removal = """
for kind in ("Classifier", "Regressor"):
    vars(linear_model).pop(f"PassiveAggressive{kind}", None)
"""
    code = """
import numpy as np
X = np.eye(3)
graph = import_skl2onnx().to_onnx(linear_model.LinearRegression().fit(X, [1, 2, 3]), X).graph
print(len(graph.node) > 0, [name for name in dir(linear_model) if "Passive" in name])
"""
    assert run_after(removal, code) == "True []"


@pytest.mark.parametrize(
    ("change", "lost"),
    [
        ("del linear_model.Perceptron", "Perceptron"),
        ("sys.modules['sklearn.calibration'] = None", "sklearn.calibration"),
    ],
)
def test_another_lost_name_is_told_with_both_versions(change, lost):
    versions = r"skl2onnx \d\S+ does not work with scikit-learn \d\S+"
    assert re.match(rf"{versions} .*{lost}.* --upgrade skl2onnx", run_after(change, ATTEMPT))


def test_without_it_the_extra_is_named():
    assert run_after("sys.modules['skl2onnx'] = None", ATTEMPT).endswith('install ".[train]"')
