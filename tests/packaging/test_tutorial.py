"""Each way into the manual works as it is typed, in an empty folder, and prints what it shows."""

import os

import matplotlib.pyplot as plt
import pytest

from painfeat._cli import main
from support import examples
from support.examples import ROOT, WAYS_IN


@pytest.mark.parametrize("name", WAYS_IN)
def test_a_way_in(name, tmp_path):
    page, picture = ROOT / "docs" / name, WAYS_IN[name]
    if examples.console_steps(page) and os.name == "nt":
        pytest.skip("the commands are for a POSIX shell")
    examples.follow(page, tmp_path)
    stored = ROOT / "docs" / "tutorial" / picture
    assert plt.imread(tmp_path / picture).shape == plt.imread(stored).shape


def test_simulate_replaces_nothing(tmp_path, capsys):
    (tmp_path / "labels.csv").write_text("mine")
    assert main(["simulate", str(tmp_path)]) == 1
    assert "is not empty" in capsys.readouterr().err
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]
