"""The examples in the docs and docstrings of 0.1.0 still run, and print what they showed."""

import re
from typing import NamedTuple

import pytest

from support import examples


class Break(NamedTuple):
    """A deliberate change to what an example prints."""

    #: Its title in stored/examples-0.1.0.txt.
    example: str
    old: str
    new: str
    #: The words of CHANGELOG.md that tell users of it.
    announced_as: str


BREAKS = [
    Break(
        "command-line.md",
        "'start_s', 'quality', 'stage', 'pain', 'max', 'min']",
        "'start_s', 'end_s', 'quality', 'stage', 'pain', 'max']",
        "New tables have `end_s` after `start_s`",
    ),
    Break("fnirs.md", "(2, 20)", "(2, 60)", "`BagOfWords.fnirs_preset` gives each channel its own"),
    Break("painfeat.cvxeda", "4.99 0.56", "5.0 0.5", "raise `alpha` with the noise"),
    Break("painfeat.io.quality", "'jump'", "'repaired'", "EDA windows can be `repaired`"),
    Break("eda.md", "0   29.9 ", "0   30.0 ", "The `slope` detector's values change"),
    Break("eda.md", "1  117.9 ", "1  118.0 ", "The `slope` detector's values change"),
    Break("painfeat.scr_peaks", "4.9 6.1", "5.0 6.1", "The `slope` detector's values change"),
    Break("painfeat.ResponseStream", "6.1 7.5", "6.1 7.7", "The `slope` detector's values change"),
]


def stored():
    text = (examples.ROOT / "tests" / "stored" / "examples-0.1.0.txt").read_text("utf-8")
    _, *parts = re.split(r"(?m)^## (.*)\n", text)
    return {name: body.strip() + "\n" for name, body in zip(parts[::2], parts[1::2], strict=True)}


def expected_today(name):
    text = STORED[name]
    for change in BREAKS:
        if change.example == name:
            text = text.replace(change.old, change.new)
    return text


STORED = stored()
# Pages are slow, and test_docs.py runs those that have not changed.
ON_PAGES = set(examples.on_pages().values())


@pytest.mark.parametrize("name", [name for name in STORED if expected_today(name) not in ON_PAGES])
def test_an_example_of_0_1_0(name, tmp_path):
    examples.assert_passes(name, expected_today(name), tmp_path)


def test_nothing_is_lost_or_changed_unannounced(root):
    assert len(STORED) == 72
    changelog = " ".join((root / "CHANGELOG.md").read_text("utf-8").split())
    for change in BREAKS:
        assert STORED[change.example].count(change.old) == 1
        assert change.announced_as
        assert change.announced_as in changelog
