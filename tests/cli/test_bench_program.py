"""The program ``painfeat-bench`` prints what ``painfeat bench`` does, but for the figures."""

import json
import subprocess

import pytest

from painfeat._cli import main


@pytest.fixture(scope="module")
def program(root):
    # With the packages that scripts/test names, its build serves and nothing is compiled again.
    packages = [f"--package=painfeat-{name}" for name in ("core", "table", "bench", "c")]
    build = ["cargo", "test", "--locked", "--no-run", "--test=program", "--message-format=json"]
    printed = subprocess.check_output([*build, *packages], cwd=root, text=True)
    artifacts = [json.loads(line) for line in printed.splitlines()]
    (path,) = (each["executable"] for each in artifacts if _is_program(each))
    return path


def _is_program(artifact):
    return artifact["reason"] == "compiler-artifact" and artifact["target"]["kind"] == ["bin"]


@pytest.fixture
def printed_by_both(program, capsys):
    def run(options):
        with subprocess.Popen([program, *options], stdout=subprocess.PIPE, text=True) as process:
            assert main(["bench", *options]) == 0
            by_program, _ = process.communicate()
        assert process.returncode == 0
        return by_program, capsys.readouterr().out

    return run


def test_the_default_sets_are_skipped_in_the_same_words(printed_by_both):
    by_program, by_command = printed_by_both(["--fs", "1", "--window", "1"])
    assert by_program == by_command.replace("Python process", "process")
    assert by_program.count("skipped: ") == 11
    assert "bag_of_words  skipped: a window must have at least 128 samples" in by_program


def test_the_json_has_the_same_sets_keys_and_columns(printed_by_both):
    options = "--threads 1 --json --features catch22,motion,resp --features bag_of_words"
    settings = "catch22.edition=0.4", "catch22.catch24=yes", "bag_of_words.n_words=20"
    words = [*options.split(), "--window=4", *(f"--set={setting}" for setting in settings)]
    by_program, by_command = map(json.loads, printed_by_both(words))
    families = by_program.pop("families"), by_command.pop("families")
    assert list(by_program.items()) == list(by_command.items())
    ours, theirs = ([(name, *outcome) for name, outcome in each.items()] for each in families)
    assert ours == theirs
    for each in families:
        assert [outcome.get("columns") for outcome in each.values()] == [24, 3, None, 20]
