"""What the times of a table's rows say about its windows."""

from typing import TYPE_CHECKING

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
    lengths = lengths_of(table)
    differ = None if lengths is None else bool(lengths.max() > ALIKE * lengths.min())
    follow = _follow(table)
    return {"lengths_differ": differ, "overlap": _overlap(table, lengths), "follow": follow}


def owners_of(table: "pd.DataFrame") -> list[str]:
    """Give the columns that tell one recording from another."""
    return [name for name in ("subject", "source") if name in table]


def _follow(table: "pd.DataFrame") -> bool | None:
    if "start_s" not in table or not (owners := owners_of(table)):
        return None
    return bool((table.groupby(owners, dropna=False)["start_s"].nunique() > 1).any())


def lengths_of(table: "pd.DataFrame") -> "pd.Series[float] | None":
    """Give each window's seconds, if the table or its record has them."""
    if {"start_s", "end_s"} <= set(table):
        return table["end_s"] - table["start_s"]
    window = table.attrs.get("painfeat", {}).get("parameters", {}).get("window")
    return table["start_s"] * 0 + window if window and "start_s" in table else None


def _overlap(table: "pd.DataFrame", lengths: "pd.Series[float] | None") -> bool | None:
    if "start_s" not in table or not (owners := owners_of(table)):
        return None
    rows = table[[*owners, "start_s"]].assign(length=0.0 if lengths is None else lengths)
    by_file = rows.sort_values("start_s").groupby(owners, dropna=False)
    steps = -by_file["start_s"].diff(-1)
    # The trials of a data set can share a file, and each has a clock of its own.
    is_shared = by_file["start_s"].transform("nunique") > 1
    if lengths is None:
        return None if is_shared.any() else False
    return bool((is_shared & (steps < (1 - _ROUNDING) * by_file.obj["length"])).any())
