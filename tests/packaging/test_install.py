"""Each way to install gives a working demo, in a new environment outside the checkout."""

import os
import subprocess
import sys
import venv
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.install

# These tests are about what the archives hold, so they need no optimised code.
QUICK_BUILD = {
    "CARGO_TARGET_DIR": str(Path(__file__).parents[2] / "target" / "install"),
    "CARGO_PROFILE_RELEASE_OPT_LEVEL": "1",
    "CARGO_PROFILE_RELEASE_LTO": "off",
    "CARGO_PROFILE_RELEASE_CODEGEN_UNITS": "16",
}


def run(*command, cwd):
    environment = {**os.environ, "PYTHONPATH": "", **QUICK_BUILD}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(kind, root, folder):
    run(sys.executable, "-m", "maturin", *kind, "--out", folder / "dist", cwd=root)
    (archive,) = (folder / "dist").iterdir()
    return archive


def assert_installs_and_runs(source, folder):
    venv.create(folder / "env")
    scripts = folder / "env" / ("Scripts" if os.name == "nt" else "bin")
    pip = [sys.executable, "-m", "pip", "--python", folder / "env"]
    run(*pip, "install", "--no-compile", source, cwd=folder)
    assert "Accuracy" in run(scripts / "painfeat", "demo", cwd=folder)


EVERY_FUNCTION = """
import importlib.util, numpy as np, painfeat as pf
from support.extractors import EXTRACTORS
assert not any(map(importlib.util.find_spec, ["pandas", "scipy", "sklearn", "tqdm"]))
for extractor in EXTRACTORS:
    assert len(extractor.by_window(extractor.windows(2, 400), 2)) == 2
x = pf.datasets.make_heat_pain(1, 1, fs=8, duration=60).X[0]
assert pf.Stream(fs=8, window=10, features=["combined", "catch22"]).push(x).X.shape == (6, 66)
assert pf.ResponseStream(fs=8).push(x).dtype.names
signal = pf.io.Signal(x, fs=8, name="EDA")
assert set(pf.io.quality(pf.io.sliding(signal, 10))) == {"ok"}
assert pf.autonomic({"eda": signal}, baseline=(0, 30), state=(30, 60)).shape == (27,)
assert pf.hrv_from_intervals([1, 2], [1, 1])[0] == 60
words = pf.bow.fit_codebook(pf.bow.descriptors(x), 4)
assert pf.bow.distances(pf.bow.histograms([x, -x], words)).shape == (2, 2)
"""


def assert_works_with_numpy_alone(wheel, folder, root):
    venv.create(folder)
    pip = [sys.executable, "-m", "pip", "--python", folder]
    run(*pip, "install", "--no-compile", "--no-deps", "numpy", wheel, cwd=folder)
    scripts = folder / ("Scripts" if os.name == "nt" else "bin")
    run(scripts / "python", "-B", "-c", EVERY_FUNCTION, cwd=root / "tests")
    assert "windows/s" in run(scripts / "painfeat", "bench", "--features", "hcf", cwd=folder)


def test_the_wheel(root, tmp_path):
    wheel = build(["build", "--release"], root, tmp_path)
    assert "abi3" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        assert {"painfeat/py.typed", "painfeat/_core.pyi"} <= set(archive.namelist())
        assert any(name.endswith("LICENSE") for name in archive.namelist())
    assert_installs_and_runs(wheel, tmp_path)
    assert_works_with_numpy_alone(wheel, tmp_path / "lean", root)


def test_the_source_archive(root, tmp_path):
    assert_installs_and_runs(build(["sdist"], root, tmp_path), tmp_path)


def test_the_last_commit(root, tmp_path):
    if not (root / ".git").exists():
        pytest.skip("this is not a git checkout")
    assert_installs_and_runs(f"git+{root.as_uri()}", tmp_path)
