import os
from collections import Counter, defaultdict
from pathlib import Path

import pytest
from hypothesis import settings

EXAMPLES = int(os.environ.get("PAINFEAT_TEST_EXAMPLES", 200))
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=EXAMPLES)
settings.load_profile("seeded")

# Without this, scikit-learn skips one of its estimator checks.
os.environ["SCIPY_ARRAY_API"] = "1"

# It needs the values of a second CPU.
collect_ignore = [] if "PAINFEAT_TEST_NATIVE" in os.environ else ["contract/test_across_cpus.py"]

ROOT = Path(__file__).parents[1]
TALLIES = defaultdict(Counter)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


def pytest_terminal_summary(terminalreporter):
    for title, counts in sorted(TALLIES.items()):
        terminalreporter.write_line(f"{title}: {dict(counts)}")


@pytest.fixture
def tally():
    """Adds counts to a line that the run prints at its end, for the docs."""
    return lambda title, counts: TALLIES[title].update(counts)


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which docs/development.md describes."""
    folder = Path(os.environ.get("PAINFEAT_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real recordings: set PAINFEAT_TEST_DATA to their folder")
    return folder
