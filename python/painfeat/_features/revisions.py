"""Which columns' values have changed, so that a model that learned the earlier ones can say so."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from typing import Any, NamedTuple


class Change(NamedTuple):
    """Some columns of one set, which the same samples now give other values."""

    #: A count of such changes. A version cannot tell, as the code between releases has the last's.
    revision: int
    #: The first release that has it.
    version: str
    set_name: str
    #: Names, in which ``*`` is any text.
    columns: list[str]
    #: The settings that it is limited to. None stands for one that the set lacks.
    settings: Mapping[str, object] = {}

    def affects(self, set_name: str, settings: Mapping[str, Any], column: str) -> bool:
        """Tell whether it holds for a column of a set with these settings."""
        return (
            set_name == self.set_name
            and all(settings.get(name) == value for name, value in self.settings.items())
            and any(fnmatchcase(column, pattern) for pattern in self.columns)
        )


CHANGES = [
    Change(1, "0.3.0", "scr", ["amplitude", "latency", "rise_time", "half_recovery", "scr_*"]),
    Change(1, "0.3.0", "autonomic", ["*_scr", "*_scr_count"]),
    Change(1, "0.3.0", "hcf", ["scr_*"], {"scr_method": "slope"}),
    Change(1, "0.3.0", "combined", ["scr_*"], {"scr_method": "slope"}),
    Change(1, "0.3.0", "resp", ["resp_*"]),
    Change(1, "0.3.0", "hrv", ["*"]),
    Change(1, "0.3.0", "ppg", ["*"]),
    Change(1, "0.3.0", "autonomic", ["*_hr", "*_lf", "*_hf", "*_bvp", "*_ptt"]),
    Change(1, "0.3.0", "emg", ["*"], {"band_pass": True}),
    Change(1, "0.3.0", "emg_entropies", ["*"], {"band_pass": True}),
    # Only at events has it a latency.
    Change(2, "0.3.0", "scr", ["scr_*", "driver_*"], {"latency": None}),
]
#: That of the values computed now. A table or a model that states none has revision 0.
REVISION = max(change.revision for change in CHANGES)
