"""OpenSignals' HDF5 files, of BITalino, biosignalsplux and respiBAN."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._core import read_opensignals_groups
from ..._signal.recording import Recording
from ..._util.extras import require
from ..options import ReadOptions
from .table import as_recording

_SETTINGS = ("device", "sampling rate", "resolution", "convertedValues", "date", "time")


def read_opensignals_h5(path: Path, options: ReadOptions) -> Recording:
    """Read a file that has a group for each device."""
    h5py = require("h5py", "formats")
    with path.open("rb"):  # A file without read permission is not a damaged one.
        try:
            file = h5py.File(path, "r")
        except OSError:
            raise ValueError("it is no HDF5 file, or it is cut short") from None
    with file:
        if not len(file) or not all(f"{name}/raw/nSeq" in file for name in file):
            raise ValueError(
                "it is HDF5, but only OpenSignals' layout is read: save its signals as .npz"
            )
        return as_recording(read_opensignals_groups(list(map(_device, file.values())), options))


def _device(group: Any) -> tuple[str, ArrayLike, list[ArrayLike]]:  # noqa: ANN401
    """Give a device's settings as the text format has them, its counter and its inputs."""
    inputs = [group[f"raw/channel_{number}"] for number in group.attrs["channels"]]
    settings = {key: np.asarray(group.attrs.get(key)).tolist() for key in _SETTINGS}
    settings |= {key: [data.attrs[key] for data in inputs] for key in ("sensor", "label")}
    counter = group["raw/nSeq"][:, 0]
    return json.dumps(settings, default=str), counter, [data[:, 0] for data in inputs]
