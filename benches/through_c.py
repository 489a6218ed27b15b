"""Runs a stream of the C library in a loop of C, so that no call of Python is timed with it."""

import ctypes
import json
import subprocess
from collections.abc import Callable
from functools import cache

import numpy as np

from measure import ROOT


@cache
def library() -> ctypes.CDLL:
    """Build the library with that loop."""
    subprocess.run(["make", "--quiet", "-C", ROOT / "examples/c", "staticlib"], check=True)
    built = ROOT / "target" / "release"
    sources = [f"-I{ROOT}/rust/c/include", ROOT / "benches/through_c.c", built / "libpainfeat.a"]
    subprocess.run(["cc", "-O2", "-shared", "-fPIC", *sources, "-o", built / "feed.so"], check=True)
    loaded = ctypes.CDLL(str(built / "feed.so"))
    loaded.painfeat_last_error.restype = ctypes.c_char_p
    return loaded


def checked(status: int) -> int:
    """Raise the library's error, if a call had one."""
    if status < 0:
        raise RuntimeError(library().painfeat_last_error().decode())
    return status


def c_stream(windows: np.ndarray, fs: float, feature_set: str, flagging: str) -> Callable[[], int]:
    """Give a call that pushes each window in one piece, and gives the number of rows."""
    signal = {"rates": [fs], "sets": {feature_set: {}}}
    fields = {"window": windows.shape[-1] / fs, "flagging": flagging, "signals": [signal]}
    text, recipe, stream = json.dumps(fields).encode(), ctypes.c_void_p(), ctypes.c_void_p()
    c, size = library(), ctypes.c_size_t
    checked(c.painfeat_recipe_from_json(text, size(len(text)), ctypes.byref(recipe)))
    checked(c.painfeat_stream_new(recipe, None, ctypes.byref(stream)))
    values = np.ascontiguousarray(np.moveaxis(windows, -1, 1))  # Axes come as x, y, z, x, ...
    arguments = (
        stream,
        values.ctypes.data_as(ctypes.c_void_p),
        size(values.size),
        size(values[0].size),
    )
    return lambda: checked(c.feed(*arguments))
