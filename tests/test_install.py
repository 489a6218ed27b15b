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
    "CARGO_TARGET_DIR": str(Path(__file__).parents[1] / "target" / "install"),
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


def test_the_wheel(root, tmp_path):
    wheel = build(["build", "--release"], root, tmp_path)
    assert "abi3" in wheel.name
    with zipfile.ZipFile(wheel) as archive:
        assert {"painfeat/py.typed", "painfeat/_core.pyi"} <= set(archive.namelist())
        assert any(name.endswith("LICENSE") for name in archive.namelist())
    assert_installs_and_runs(wheel, tmp_path)


def test_the_source_archive(root, tmp_path):
    assert_installs_and_runs(build(["sdist"], root, tmp_path), tmp_path)


def test_the_last_commit(root, tmp_path):
    if not (root / ".git").exists():
        pytest.skip("this is not a git checkout")
    assert_installs_and_runs(f"git+{root.as_uri()}", tmp_path)
