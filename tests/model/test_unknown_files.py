"""A file that cannot be opened as a model is refused with the cause."""

import hashlib
import json
import math

import onnx
import pytest

import painfeat as pf
from painfeat import _core


def unknown_operator(file):
    file.graph.node[0].op_type = "NotYetInvented"


def later_ir_version(file):
    file.ir_version = 99


@pytest.fixture(params=[None, unknown_operator, later_ir_version])
def file(request, model):
    file = onnx.load_from_string(model._runtime.content)
    if request.param:
        request.param(file)
    return file


def written(file, recipe):
    """As 0.2.0 wrote and sealed a file."""
    metadata = {"µ": "x" * 70_000, "painfeat": json.dumps(recipe, indent=1)}
    onnx.helper.set_model_props(file, metadata | {"painfeat_sha256": "0" * 64})
    content = file.SerializeToString()
    return content.replace(b"0" * 64, hashlib.sha256(content).hexdigest().encode())


def test_the_recipe_is_what_onnx_wrote(file, model):
    recipe = model.recipe | {"target": "µ: NaN,\n", "scores": {"r": math.nan, "p": -math.inf}}
    assert _core.open_model(written(file, recipe)) == (json.dumps(recipe, indent=1), None)


def test_a_later_revision(file, model):
    with pytest.raises(ValueError, match="changed the values of its columns: upgrade painfeat"):
        pf.Model(written(file, model.recipe | {"revision": 99}))


def test_another_programs(file):
    onnx.helper.set_model_props(file, {"author": "someone"})
    with pytest.raises(ValueError, match="an ONNX model, but another program's"):
        pf.Model(file.SerializeToString())


def test_a_newer_format(file, model):
    with pytest.raises(ValueError, match=r"model format 9, .* upgrade painfeat"):
        pf.Model(written(file, model.recipe | {"format": 9}))


@pytest.mark.parametrize(
    "change",
    [
        lambda recipe: recipe.update(novelty=1),
        lambda recipe: recipe["signals"][0].update(novelty=1),
        lambda recipe: recipe["signals"][0]["sets"].update(novelty={"features": ["a"]}),
        lambda recipe: recipe["signals"][0]["sets"]["hcf"].update(novelty=1),
    ],
)
def test_a_recipe_with_something_unknown(file, model, change):
    recipe = json.loads(json.dumps(model.recipe)) | {"painfeat": "7.0.0"}
    change(recipe)
    with pytest.raises(ValueError, match=r"painfeat 7\.0\.0 wrote it.*'novelty'.*upgrade painfeat"):
        pf.Model(written(file, recipe))


@pytest.mark.parametrize("change", [unknown_operator, later_ir_version])
def test_our_own_that_the_runtime_cannot_load(model, change):
    file = onnx.load_from_string(model._runtime.content)
    change(file)
    with pytest.raises(ValueError, match="cannot run its graph: upgrade onnxruntime"):
        pf.Model(written(file, model.recipe))


@pytest.mark.parametrize("content", [b"", b"time,EDA\n0,5\n", b"\xff" * 40, b"\x08\x08\x3a\x7f"])
def test_what_is_no_onnx(content):
    with pytest.raises(ValueError, match="is no ONNX model"):
        pf.Model(content)
