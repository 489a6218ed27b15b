"""Each way to install gives a working package, in a new environment outside the checkout."""

import os
import subprocess
import sys
import zipfile

import pytest

pytestmark = pytest.mark.install

UV = [sys.executable, "-m", "uv"]

EVERY_FUNCTION = """
import numpy as np, painfeat as pf
from support.extractors import EXTRACTORS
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


def run(*command, cwd):
    environment = {**os.environ, "PYTHONPATH": ""}
    result = subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def build(kind, root, folder):
    run(sys.executable, "-m", "maturin", *kind, "--out", folder, cwd=root)
    (archive,) = folder.iterdir()
    return archive


def install(folder, *requirements):
    """Make an environment in the folder, and give the folder of its commands."""
    run(*UV, "venv", "--python", sys.executable, "env", cwd=folder)
    run(*UV, "pip", "install", "--python", folder / "env", *requirements, cwd=folder)
    return folder / "env" / ("Scripts" if os.name == "nt" else "bin")


def assert_every_function_runs(scripts, root):
    run(scripts / "python", "-B", "-c", EVERY_FUNCTION, cwd=root / "tests")
    assert run(scripts / "painfeat", "--version", cwd=scripts).startswith("painfeat ")


class TestWheel:
    @pytest.fixture(scope="class")
    @classmethod
    def wheel(cls, root, tmp_path_factory):
        # After `maturin develop --release` there is nothing to compile.
        return build(["build", "--release", "--locked"], root, tmp_path_factory.mktemp("dist"))

    def test_holds_the_types_and_the_licence(self, wheel):
        assert "abi3" in wheel.name
        with zipfile.ZipFile(wheel) as archive:
            assert {"painfeat/py.typed", "painfeat/_core.pyi"} <= set(archive.namelist())
            assert any(name.endswith("LICENSE") for name in archive.namelist())

    def test_runs_the_demo(self, wheel, tmp_path):
        assert "Accuracy" in run(install(tmp_path, wheel) / "painfeat", "demo", cwd=tmp_path)

    def test_works_with_numpy_alone(self, wheel, root, tmp_path):
        scripts = install(tmp_path, "--no-deps", "numpy", wheel)
        listed = run(*UV, "pip", "freeze", "--python", tmp_path / "env", cwd=tmp_path)
        assert len(listed.splitlines()) == 2
        assert_every_function_runs(scripts, root)
        assert "windows/s" in run(scripts / "painfeat", "bench", "--features", "hcf", cwd=tmp_path)


class TestSources:
    @pytest.fixture(autouse=True)
    def quick_build(self, root, monkeypatch):
        """These tests are about what the sources hold, so they need no optimised code."""
        monkeypatch.setenv("CARGO_TARGET_DIR", str(root / "target" / "install"))
        for name, value in {"OPT_LEVEL": "0", "LTO": "off", "CODEGEN_UNITS": "16"}.items():
            monkeypatch.setenv(f"CARGO_PROFILE_RELEASE_{name}", value)
        # PyO3 is compiled again for each new path to Python, and every build has a new environment.
        monkeypatch.setenv("MATURIN_PEP517_USE_BASE_PYTHON", "true")
        # Cargo goes by file times, so it could take one source's build for another's.
        crates = [f"--package=painfeat-{name}" for name in ("bench", "core", "py", "table")]
        run("cargo", "clean", "--release", *crates, cwd=root)

    def test_the_archive(self, root, tmp_path):
        archive = build(["sdist"], root, tmp_path / "dist")
        assert_every_function_runs(install(tmp_path, archive), root)

    def test_the_last_commit(self, root, tmp_path):
        if not (root / ".git").exists():
            pytest.skip("this is not a git checkout")
        assert_every_function_runs(install(tmp_path, f"git+{root.as_uri()}"), root)
