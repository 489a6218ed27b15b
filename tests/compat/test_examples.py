"""The examples in the docs and docstrings of each release still run, and print what they showed."""

import re
import shlex
from typing import NamedTuple

import matplotlib.pyplot as plt
import pytest

from painfeat._cli import main
from support import examples


class Break(NamedTuple):
    """A deliberate change to what an example prints."""

    #: Its release, and its title in that release's file of stored/.
    example: str
    old: str
    new: str
    #: The words of CHANGELOG.md that tell users of it.
    announced_as: str


RELEASES = ("0.1.0", "0.2.0", "0.3.0")
MARKED_TIMES = str([sample / 4 for sample in range(140, 243)])
SLOPE = "The `slope` detector's values change"
CONTACT = "partial electrode contact is marked from its drop to its return"
BREAKS = [
    Break(
        "0.1.0 command-line.md",
        "'start_s', 'quality', 'stage', 'pain', 'max', 'min']",
        "'start_s', 'end_s', 'quality', 'stage', 'pain', 'max']",
        "New tables have `end_s` after `start_s`",
    ),
    Break("0.1.0 fnirs.md", "(2, 20)", "(2, 60)", "`BagOfWords.fnirs_preset` gives each channel"),
    Break("0.1.0 painfeat.cvxeda", "4.99 0.56", "5.0 0.5", "raise `alpha` with the noise"),
    Break("0.1.0 painfeat.io.quality", "'jump'", "'repaired'", "EDA windows can be `repaired`"),
    Break("0.2.0 artefacts.md", "[35.0, 59.75, 60.0, 60.25, 60.5]", MARKED_TIMES, CONTACT),
    Break("0.2.0 artefacts.md", "'ok', 'repaired'", "'ok', 'artefact'", CONTACT),
    Break("0.2.0 responses.md", "1.9        1.2", "2.0        1.1", SLOPE),
]
for release in RELEASES[:2]:
    BREAKS += [
        Break(f"{release} eda.md", "0   29.9 ", "0   30.0 ", SLOPE),
        Break(f"{release} eda.md", "1  117.9 ", "1  118.0 ", SLOPE),
        Break(f"{release} painfeat.scr_peaks", "4.9 6.1", "5.0 6.1", SLOPE),
        Break(f"{release} painfeat.ResponseStream", "6.1 7.5", "6.1 7.7", SLOPE),
    ]


def parts_of(name):
    text = (examples.ROOT / "tests" / "stored" / name).read_text("utf-8")
    _, *parts = re.split(r"(?m)^## (.*)\n", text)
    return {name: body.strip() + "\n" for name, body in zip(parts[::2], parts[1::2], strict=True)}


def expected_today(name):
    text = STORED[name]
    for change in BREAKS:
        if change.example == name:
            text = text.replace(change.old, change.new)
    return text


STORED = {
    f"{release} {title}": text
    for release in RELEASES
    for title, text in parts_of(f"examples-{release}.txt").items()
}
# Each text runs once, and test_docs.py runs those that have not changed.
CURRENT = set((examples.on_pages() | examples.in_docstrings()).values())
NAMES = {expected_today(name): name for name in STORED}


@pytest.mark.parametrize("name", [name for text, name in NAMES.items() if text not in CURRENT])
def test_an_example_of_a_release(name, tmp_path):
    examples.assert_passes(name, expected_today(name), tmp_path)


def test_the_tutorial_of_0_2_0(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tutorial = parts_of("tutorial-0.2.0.txt")
    for line in tutorial["commands"].splitlines():
        assert main(shlex.split(line.removeprefix("$ painfeat "))) == 0, line
    assert re.search(r"EDA +logistic +1 +8 +304 +0.925 ± 0.045", capsys.readouterr().out)
    examples.run_session("the tutorial of 0.2.0", tutorial["session"])
    plt.close("all")


def test_nothing_is_lost_or_changed_unannounced(root):
    assert len(STORED) == 72 + 93 + 95
    changelog = " ".join((root / "CHANGELOG.md").read_text("utf-8").split())
    for change in BREAKS:
        assert STORED[change.example].count(change.old) == 1
        assert change.announced_as
        assert change.announced_as in changelog
