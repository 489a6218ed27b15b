"""What live use costs: a push, and memory over ten million samples."""

from functools import partial

import numpy as np

import painfeat as pf
from measure import anonymous_memory, race, report

PEERS: list[str] = []
FS = 512


def run() -> None:
    """Print the rows."""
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
