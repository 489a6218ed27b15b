"""Every feature through each interface, on real recordings, beside a peer or a stated baseline.

It needs the folder that PAINFEAT_TEST_DATA names, and make and cc to build the C library. An
argument keeps only the rows that contain it.
"""

import contextlib
import io
import sys
import tempfile
import warnings
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

import painfeat as pf
from breadth_cases import Case, cases
from measure import race
from painfeat._cli import main
from through_c import c_stream

PEERS = ["scipy", "neurokit2", "sleepecg", "pycatch22-rs", "cvxeda", "scikit-image", "pandas"]
INTERFACES = ["Batch", "One window", "Transformer", "Stream", "C", "Command"]
HEADER = ["Feature", "µs a window", "Baseline", *INTERFACES]
#: A batch repeats its recording until it has so many samples.
BATCH = 200_000
#: The most windows that are timed one by one.
FEW = 8
#: A slow baseline is timed on about so many seconds' worth of a batch.
PATIENCE = 0.05

Call = Callable[[], object]


def looped(work: Callable[[np.ndarray], object], windows: np.ndarray) -> Call:
    """Give a call of `work` on each window, as a batch of one."""
    batches = [window[None] for window in windows]
    return lambda: [work(batch) for batch in batches]


def streamed(case: Case, windows: np.ndarray) -> Call:
    """Give a call that pushes each window in one piece."""
    seconds = windows.shape[-1] / case.fs
    stream = pf.Stream(fs=case.fs, window=seconds, features=case.feature_set)
    return lambda: [stream.push(window) for window in windows]


def command(case: Case, batch: np.ndarray, folder: Path) -> tuple[Call, Call]:
    """Give calls that take a CSV of the batch to a table, and only read and write with pandas."""
    samples = np.moveaxis(batch, 0, -2).reshape(-1, batch.shape[0] * batch.shape[-1])
    names = [f"{case.signal}_{axis}" for axis in "xyz"] if len(samples) == 3 else [case.signal]
    path, seconds = folder / "recording.csv", batch.shape[-1] / case.fs
    np.savetxt(path, samples.T, "%.7g", ",", header=",".join(names), comments="")
    options = f"--fs {case.fs} --window {seconds} --features {case.feature_set} --jobs 1"
    arguments = ["extract", str(path), "--signal", case.signal, *options.split()]

    def extract() -> None:
        with contextlib.redirect_stderr(io.StringIO()) as said, contextlib.redirect_stdout(said):
            if main([*arguments, "-o", str(folder / "table.csv")]):
                raise RuntimeError(said.getvalue())

    extract()
    table = pd.read_csv(folder / "table.csv")
    return extract, lambda: (pd.read_csv(path), table.to_csv(folder / "theirs.csv"))


def measure(case: Case, folder: Path) -> tuple[float, dict[str, float]]:
    """Give the seconds for a window of a batch, and how much faster each interface is."""
    batch = np.concatenate([case.windows] * -(-BATCH // case.windows.size))
    few = case.windows[:: -(-len(case.windows) // FEW)]

    def baseline(windows: np.ndarray) -> object:
        return case.baseline(windows, case.fs)

    (rough,) = race(partial(baseline, few), rounds=1)
    sample = batch[: max(len(few), int(PATIENCE / rough * len(few)))]
    calls = {
        "their batch": (partial(baseline, sample), len(sample)),
        "their one": (looped(baseline, few), len(few)),
        "Batch": (partial(case.function, batch), len(batch)),
        "One window": (looped(case.function, few), len(few)),
    }
    if case.transformer:
        calls["Transformer"] = looped(case.transformer.transform, few), len(few)
    if case.feature_set:
        extract, files = command(case, batch, folder)
        calls["Stream"] = streamed(case, few), len(few)
        calls["C"] = c_stream(few, case.fs, case.feature_set, "off"), len(few)
        calls |= {"Command": (extract, len(batch)), "their files": (files, len(batch))}
    timed = race(*(call for call, _ in calls.values()), rounds=7)
    seconds = {name: total / calls[name][1] for name, total in zip(calls, timed, strict=True)}
    theirs = dict.fromkeys(INTERFACES, seconds["their one"])
    theirs["Batch"] = seconds["their batch"]
    theirs["Command"] = seconds["their batch"] + seconds.get("their files", 0)
    ratios = {name: theirs[name] / seconds[name] for name in INTERFACES if name in seconds}
    return seconds["Batch"], ratios


def run(only: str = "") -> None:
    """Print the rows."""
    with (
        tempfile.TemporaryDirectory() as folder,
        threadpool_limits(1),
        warnings.catch_warnings(action="ignore"),
    ):
        for case in filter(lambda case: only in case.name, cases()):
            seconds, ratios = measure(case, Path(folder))
            micros = f"{seconds * 1e6:,.{2 if seconds < 1e-5 else 0}f}"
            leads = [f"{ratios[name]:,.1f}" if name in ratios else "" for name in INTERFACES]
            print(f"| {' | '.join([case.name, micros, case.baseline_name, *leads])} |", flush=True)


if __name__ == "__main__":
    run(*sys.argv[1:])
