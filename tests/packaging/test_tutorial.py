"""The tutorial works as it is typed, in an empty folder, and prints what it shows."""

import doctest
import os
import re
import subprocess
import sysconfig
from contextlib import chdir

import matplotlib.pyplot as plt
import pytest

from painfeat._cli import main
from support import examples
from support.examples import TUTORIAL


@pytest.mark.skipif(os.name == "nt", reason="the commands are for a POSIX shell")
def test_the_tutorial(tmp_path):
    blocks = "".join(re.findall(r"(?s)```console\n(.*?)```", TUTORIAL.read_text("utf-8")))
    steps = re.findall(r"(?ms)^\$ ([^\n]*)\n(.*?)(?=^\$ |\Z)", blocks)
    assert len(steps) == blocks.count("$ ") > 5
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    for command, shown in steps:
        done = subprocess.run(
            command,
            shell=True,
            cwd=tmp_path,
            env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        assert done.returncode == 0, done.stdout
        assert doctest.OutputChecker().check_output(shown, done.stdout, doctest.ELLIPSIS), (
            done.stdout
        )
    with chdir(tmp_path):
        examples.run_session(TUTORIAL.name, "\n".join(examples.python_blocks(TUTORIAL)))
    plt.close("all")
    for name in ("signal.png", "live.png"):
        stored = TUTORIAL.with_suffix("") / name
        assert plt.imread(tmp_path / name).shape == plt.imread(stored).shape


def test_simulate_replaces_nothing(tmp_path, capsys):
    (tmp_path / "labels.csv").write_text("mine")
    assert main(["simulate", str(tmp_path)]) == 1
    assert "is not empty" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
