"""What the times of a table's rows say about its windows."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

#: Under this key of its `attrs`, a table's columns still tell it when they are taken out alone.
TIMING = "painfeat_timing"
#: Lengths within this ratio differ only as they are rounded to samples.
ALIKE = 1.02
# Rounding to samples can also make neighbours overlap, by a sample in ten at most.
_ROUNDING = 0.1 + 1e-9


def timing_of(table: "pd.DataFrame") -> dict[str, bool | None]:
    """Tell whether the windows' ``lengths_differ``, ``overlap`` and ``follow``, or give None."""
    timing: dict[str, bool | None] = dict.fromkeys(["lengths_differ", "overlap", "follow"])
    if (lengths := lengths_of(table)) is not None:
        timing["lengths_differ"] = bool(lengths.max() > ALIKE * lengths.min())
    owners = [name for name in ("subject", "source") if name in table]
    if "start_s" not in table or not owners:
        return timing

    recordings = np.zeros(len(table), np.int64)
    for name in owners:
        codes, values = table[name].factorize(use_na_sentinel=False)
        recordings = recordings * len(values) + codes
    starts = table["start_s"].to_numpy(float, na_value=np.nan)
    order = np.lexsort((starts, recordings))
    recordings, steps = recordings[order], np.diff(starts[order])
    has_next = recordings[:-1] == recordings[1:]
    # The trials of a data set can share a file, and each has a clock of its own.
    on_one_clock = recordings[1:][has_next & (steps > 0)]
    timing["follow"] = bool(len(on_one_clock))
    if lengths is not None:
        seconds = lengths.to_numpy(float, na_value=np.nan)[order]
        overlapping = recordings[1:][has_next & (steps < (1 - _ROUNDING) * seconds[:-1])]
        timing["overlap"] = bool(np.isin(overlapping, on_one_clock).any())
    elif not timing["follow"]:
        timing["overlap"] = False
    return timing


def lengths_of(table: "pd.DataFrame") -> "pd.Series[float] | None":
    """Give each window's seconds, if the table or its record has them."""
    if {"start_s", "end_s"} <= set(table):
        return table["end_s"] - table["start_s"]
    window = table.attrs.get("painfeat", {}).get("parameters", {}).get("window")
    return table["start_s"] * 0 + window if window and "start_s" in table else None
