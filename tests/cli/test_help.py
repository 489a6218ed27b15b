"""The pages of ``--help``: their examples run, and they stay short and complete."""

import re
from contextlib import chdir

import pytest

from painfeat._cli import main
from painfeat._features.sets import FITTED_SETS, SETS, WINDOW_SETS

COMMANDS = "simulate inspect extract evaluate train predict compare beats bench demo"


@pytest.fixture
def help_of(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setenv("NO_COLOR", "1")

    def page(*command):
        capsys.readouterr()
        with pytest.raises(SystemExit, match="0"):
            main([*command, "--help"])
        return capsys.readouterr().out

    return page


def test_the_examples_run_in_the_order_of_the_overview(help_of, tmp_path, monkeypatch):
    monkeypatch.setenv("LOKY_MAX_CPU_COUNT", "1")
    commands = re.findall(r"(?m)^    (\w+)  ", help_of())
    assert commands == COMMANDS.split()
    with chdir(tmp_path):
        for command in commands:
            (example,) = re.findall(r"Example:\n\n  painfeat (.*)\n\n", help_of(command))
            assert example.split()[0] == command
            # The demo reads no files, and test_main.py runs this very line.
            assert example == "demo" or main(example.split()) == 0, example


@pytest.mark.parametrize("command", COMMANDS.split())
def test_a_page_starts_with_a_short_usage_and_few_options(help_of, command):
    page = help_of(command)
    assert re.match(rf"usage: painfeat {command}.{{0,40}}\n\n", page)
    common = page.partition("\noptions:\n")[2].partition("\n\n")[0]
    assert 1 <= len(re.findall(r"(?m)^  -", common)) <= 7
    assert not re.search(r"\w-\n", page)


@pytest.mark.parametrize(
    ("command", "names"), [("extract", SETS), ("compare", [*WINDOW_SETS, *FITTED_SETS])]
)
def test_the_help_lists_every_feature_set(help_of, command, names):
    listed = help_of(command).partition("\nfeature sets:\n")[2].partition("\n\n")[0]
    assert set(names) <= set(re.findall(r"\w+", listed))
