"""What live use costs: a push, and memory over ten million samples."""

from functools import partial

import numpy as np

import painfeat as pf
from compare_rows import laboratory
from measure import anonymous_memory, race, report, report_speed
from through_c import c_stream

PEERS: list[str] = []
FS = 512


def through_c() -> None:
    """Time a flagged row in C and in Python, on a synthetic hour that does not fit the cache."""
    hour = laboratory(1)
    windows = hour[: len(hour) // 2816 * 2816].reshape(-1, 2816)
    stream = pf.Stream(fs=FS, window=5.5, quality=True)
    usable = np.isfinite(stream.push(hour).X[:, 0]).mean()
    in_c, in_python = race(
        c_stream(windows, FS, "hcf", "blank"), lambda: [stream.push(window) for window in windows]
    )
    title = f"A flagged `hcf` row of 5.5 s at 512 Hz through C, of which {usable:.0%} are usable"
    report_speed(title, in_c / len(windows), "`Stream`", in_python / len(windows))


def run() -> None:
    """Print the rows."""
    through_c()
    record = pf.datasets.make_heat_pain(1, 1, fs=FS, duration=100).X[0]
    pieces = np.split(record, len(record) // 32)
    stream, detector = pf.Stream(fs=FS, window=5.5, hop=1), pf.ResponseStream(fs=FS)

    def feed(live: pf.Stream | pf.ResponseStream) -> None:
        for piece in pieces:
            live.push(piece)

    names = ["`Stream`, `hcf` of 5.5 s every second", "`ResponseStream`"]
    for name, seconds in zip(
        names, race(partial(feed, stream), partial(feed, detector)), strict=True
    ):
        each = f"{seconds / len(pieces) * 1e6:.1f} µs a push"
        report(name, each, "real time", f"{100 / seconds:,.0f} × faster")

    before = anonymous_memory()
    for _ in range(-(-(10**7) // len(record))):
        feed(stream)
        feed(detector)
    report(
        "Memory gained over 10,000,000 samples, both",
        f"{(anonymous_memory() - before) / 1e6:.2f} MB",
    )
