import json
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

# Tests import ONNX Runtime themselves, and it would report to its makers.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

# On a desktop, Matplotlib would make a window for each figure.
os.environ["MPLBACKEND"] = "agg"

# It needs the values of a second CPU.
collect_ignore = [] if "PAINFEAT_TEST_NATIVE" in os.environ else ["contract/test_across_cpus.py"]

ROOT = Path(__file__).parents[1]
TALLIES = defaultdict(Counter)


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail a test that would be skipped")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if "data" in item.fixturenames:
            item.add_marker("real")
    with_alone = {item.path for item in items if item.get_closest_marker("alone")}

    def turn(item):
        # The longest go first, so that no worker is left with them at the end.
        if item.get_closest_marker("install"):
            return 0
        if item.path.parent.name in ("learned", "packaging"):
            return 1
        # One marked `alone` waits for the other workers' tests, so it comes when those are short.
        return 3 if item.path in with_alone else 2

    items.sort(key=turn)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--no-skips"):
        report.outcome = "failed"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """Keep the other workers of pytest-xdist idle during a test that is marked `alone`."""
    if not hasattr(item.config, "workerinput") or os.name == "nt":  # Windows has no such locks.
        return (yield)
    import fcntl

    # The workers' temporary folders have one parent.
    folder = Path(item.config.option.basetemp).parent
    mode = fcntl.LOCK_EX if item.get_closest_marker("alone") else fcntl.LOCK_SH
    with (folder / "running.lock").open("w") as running:
        # Without a queue, the others could start test after test while one waits to be alone.
        with (folder / "queue.lock").open("w") as queue:
            fcntl.flock(queue, fcntl.LOCK_EX)
            fcntl.flock(running, mode)
        return (yield)


def pytest_runtest_logreport(report):
    for name, value in report.user_properties:
        if name == "tally" and report.when == "call":
            title, counts = json.loads(value)
            TALLIES[title].update(dict(counts))


def pytest_terminal_summary(terminalreporter):
    for title, counts in sorted(TALLIES.items()):
        terminalreporter.write_line(f"{title}: {dict(counts)}")


@pytest.fixture
def tally(record_property):
    """Adds counts to a line that the run prints at its end, for the docs."""

    def add(title, counts):
        # As text in the test's report, which is all that leaves a worker of pytest-xdist.
        pairs = list(Counter(counts).items())
        record_property("tally", json.dumps([title, pairs], default=lambda number: number.item()))

    return add


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings, which docs/development.md describes."""
    folder = Path(os.environ.get("PAINFEAT_TEST_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("no real recordings: set PAINFEAT_TEST_DATA to their folder")
    return folder.absolute()  # Tests change their folder, and on Windows their drive with it.
