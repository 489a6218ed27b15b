"""What a flagged and repaired row costs, as a multiple of the bare features of the same windows."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import painfeat as pf
from measure import DATA, race, report_cost, report_speed
from painfeat._cli.arguments import parser
from painfeat._cli.extract import settings_of
from painfeat._pipeline.worker import Job, process
from painfeat._readers.options import ReadOptions
from painfeat._readers.source import Source

PEERS: list[str] = []


@dataclass(frozen=True, slots=True)
class AlreadyRead(Source):
    """A file whose signal is in memory."""

    signal: pf.io.Signal | None = None

    def _read(self, path: Path, options: ReadOptions) -> list[pf.io.Recording]:
        return [pf.io.Recording({self.signal.name: self.signal})]


def table_maker(signals: list[pf.io.Signal], window: float, threads: int = 1) -> Callable[[], list]:
    """Give a call that takes recordings to their rows of `hcf`, as `extract` does."""
    sources = [AlreadyRead(f"{k}.csv", str(k), signal=signal) for k, signal in enumerate(signals)]
    arguments = parser().parse_args(["extract", "-", "--window", str(window), "-o", "rows.csv"])
    job = Job(settings=settings_of(arguments), n_jobs=threads)
    return lambda: [rows for report in process(sources, job) for rows in report.rows]


def time_table(name: str, signals: list[pf.io.Signal], window: float) -> None:
    """Hold recordings' tables against `hcf` of each one's windows."""
    table, windows = table_maker(signals, window), [pf.io.sliding(x, window).X for x in signals]
    qualities = [quality for rows in table() for quality in rows.quality]
    fs, count = signals[0].fs, len(qualities)
    ours, bare = race(table, lambda: [pf.hcf(X, fs=fs, n_jobs=1) for X in windows])
    repaired = f"{qualities.count('repaired') / count:.0%} repaired"
    report_cost(f"{name}, {repaired}", ours / count, "`hcf`", bare / count)


def time_extract(name: str, signal: pf.io.Signal, window: float) -> None:
    """Hold `pf.io.extract` of one file, less its reading, against `hcf` of its windows."""
    windows = pf.io.sliding(signal, window)
    with TemporaryDirectory() as folder:
        np.savez(path := Path(folder) / "a.npz", eda=signal.values, eda_fs=signal.fs)
        whole, reading, bare = race(
            partial(pf.io.extract, path, window=window, n_jobs=1),
            partial(pf.io.read, path),
            partial(pf.hcf, windows, n_jobs=1),
        )
    report_cost(name, (whole - reading) / len(windows), "`hcf`", bare / len(windows))


def time_stream(name: str, signals: list[pf.io.Signal], features: str, window: float) -> None:
    """Hold streams with flags against those without, and against the array function."""
    fs, function = signals[0].fs, getattr(pf, features)
    windows = [pf.io.sliding(signal, window).X for signal in signals]
    count = sum(map(len, windows))

    def run(packets: list[list[np.ndarray]], quality: bool) -> None:
        for recording in packets:
            stream = pf.Stream(fs=fs, window=window, features=features, quality=quality)
            for packet in recording:
                stream.push(packet)

    by_window, whole = [list(X) for X in windows], [[X.ravel()] for X in windows]
    ours, bare = race(partial(run, by_window, True), partial(run, by_window, False), rounds=7)
    report_cost(f"{name}, a window a push", ours / count, "without flags", bare / count)
    ours, bare = race(
        partial(run, whole, True), lambda: [function(X, fs=fs, n_jobs=1) for X in windows], rounds=7
    )
    report_cost(f"{name}, a recording a push", ours / count, f"`{features}`", bare / count)


def laboratory(hours: float, fs: int = 512) -> np.ndarray:
    """Give synthetic EDA without artefacts: a response every 11 s, and noise."""
    time = np.arange(round(hours * 3600 * fs)) / fs
    since = time % 11
    noise = np.random.default_rng(0).normal(0, 0.002, len(time))
    return 5 + 0.5 * np.sin(time / 300) + np.exp(-since / 2) - np.exp(-since / 0.7) + noise


def wrists(name: str) -> Iterator[pf.io.Signal]:
    """Give one signal of each subject of Stress-Predict."""
    for path in sorted(DATA.glob("stress-e4-predict/*.npz")):
        yield pf.io.read(path)[name]


def run() -> None:
    """Print the rows."""
    clean = laboratory(1)
    spiked = clean.copy()
    for sample in range(8):
        spiked[1400 + sample :: 2816] += 2
    eda = list(wrists("eda"))
    day = pf.io.Signal(np.concatenate([signal.values for signal in eda]), fs=4, name="EDA")
    for name, signal, window in [
        ("5.5 s at 512 Hz", pf.io.Signal(clean, fs=512, name="EDA"), 5.5),
        ("5.5 s at 512 Hz with a spike", pf.io.Signal(spiked, fs=512, name="EDA"), 5.5),
        ("10 s of a wrist at 4 Hz, all in one file", day, 10),
    ]:
        time_table(f"Rows, {name}", [signal], window)
        time_extract(f"A DataFrame, {name}", signal, window)
    time_table("Rows, 10 s of a wrist at 4 Hz, an hour a file", eda, 10)
    night = pf.io.Signal(laboratory(8), fs=512, name="EDA")
    two, one = race(table_maker([night], 5.5, threads=2), table_maker([night], 5.5))
    report_speed("Rows of one recording of 8 hours, two threads", two, "one", one)
    time_stream("Stream of `hcf`, 10 s at 4 Hz", eda, "hcf", 10)
    time_stream("Stream of `ppg`, 30 s at 64 Hz", list(wrists("bvp"))[:6], "ppg", 30)
