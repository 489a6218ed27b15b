"""``painfeat extract`` on many files and on long ones: its processes, its memory and its end."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

import painfeat as pf
from support import signals

if sys.platform != "linux":
    pytest.skip("it reads /proc, and only Linux forks workers", allow_module_level=True)

WITH_PEAK = """
from painfeat._cli import console
assert console() == 0
print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
SLOW = ["--window", "30", "--hop", "0.125", "--features", "catch22", "--keep-flagged"]


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def listing():
    return [path.name for path in Path().iterdir()]


def start(*arguments, prelude=""):
    """Run code in the new process first. preexec_fn would fork this one, which may hold JAX."""
    code = f"import resource, signal; {prelude}\nfrom painfeat._cli import console; exit(console())"
    command = [sys.executable, "-c", code, "extract", *arguments, "-o", "f.csv"]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True)


def write_many(samples):
    Path("many").mkdir()
    x = signals.eda(samples, 8, seed=0)
    for number in range(300):
        np.savez(f"many/S{number:03}.npz", eda=x + number / 100, fs=8)


def workers_of(process):
    children = Path(f"/proc/{process.pid}/task/{process.pid}/children")
    while process.poll() is None and len(found := children.read_text().split()) < 2:
        time.sleep(0.01)
    time.sleep(0.1)
    return list(map(int, found))


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except OSError:
        return False


def peak_megabytes(*arguments):
    command = [sys.executable, "-c", WITH_PEAK, "extract", *arguments, "--jobs", "1", "-o", "f.csv"]
    return int(subprocess.run(command, check=True, capture_output=True).stdout) / 1000


def test_processes_give_the_rows_of_one_thread_and_name_a_bad_file():
    write_many(400)
    Path("many/S150.npz").write_bytes(b"damaged")
    process = start("many", "--window", "10", "--jobs", "2")
    assert "S150.npz: " in process.communicate()[1]
    assert process.returncode == 3
    with pytest.warns(UserWarning, match="S150"):
        expected = pf.io.extract("many", window=10, n_jobs=1, errors="warn")
    assert len(expected) == 299 * 5
    assert_frame_equal(pf.io.read_features("f.csv"), expected, check_exact=True)


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="it needs two cores")
class TestWorkers:
    @pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL])
    def test_they_end_with_the_command(self, stop):
        write_many(2000)
        process = start(
            "many", *SLOW, "--jobs", "2", prelude="signal.signal(signal.SIGHUP, signal.SIG_DFL)"
        )
        workers = workers_of(process)
        process.send_signal(stop)
        assert process.communicate(timeout=20)[1] == ""
        deadline = time.monotonic() + 10
        while any(map(is_running, workers)) and time.monotonic() < deadline:
            time.sleep(0.01)
        assert not any(map(is_running, workers))
        if stop != signal.SIGKILL:
            assert (process.returncode, listing()) == (128 + stop, ["many"])

    def test_one_that_is_killed_is_one_line(self):
        write_many(2000)
        process = start("many", *SLOW, "--jobs", "2")
        os.kill(workers_of(process)[0], signal.SIGKILL)
        (line,) = process.communicate(timeout=20)[1].splitlines()
        assert "a worker process was killed" in line
        assert (process.returncode, listing()) == (1, ["many"])


def test_a_long_signal_is_held_once():
    def peak(samples):
        x = 5 + np.sin(np.arange(samples) / 5000)
        x[100_000:100_300], x[200_000:300_000] = 0.001, x[200_000]  # To bridge, and to find still.
        pd.DataFrame({"eda": x.round(6)}).to_parquet("long.parquet", row_group_size=100_000)
        return peak_megabytes("long.parquet", "--fs", "500", "--window", "10")

    assert peak(12_000_000) - peak(2_000_000) < 1.7 * 80
    assert {"repaired", "flat"} < set(pf.io.read_features("f.csv")["quality"])


def test_memory_does_not_grow_with_the_windows():
    np.savez("long.npz", eda=signals.eda(200_000, 4, seed=0), fs=4)
    few, many = (peak_megabytes("long.npz", "--window", "10", "--hop", h) for h in ("2.5", "0.25"))
    assert many < few + 20  # The features alone take 55 MB more.


def test_a_full_disk_is_one_line_and_leaves_nothing():
    np.savez("long.npz", eda=signals.eda(4000, 4, seed=0), fs=4)
    process = start(
        "long.npz",
        "--window",
        "10",
        prelude="resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))",
    )
    (line,) = process.communicate()[1].splitlines()
    assert "f.csv" in line
    assert "too large" in line
    assert (process.returncode, listing()) == (1, ["long.npz"])
