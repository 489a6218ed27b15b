"""The feature sets that tables and the command line know by name."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import NamedTuple

from ._catalogue import FAMILIES, as_names, feature_names
from ._catch22 import catch22
from ._eda import hcf
from ._emg import emg
from ._hrv import hrv
from ._parameters import one_of
from ._sympathetic import combined, edasymp, sympathetic
from ._windows import Floats


class FeatureSet(NamedTuple):
    """An array function of one signal, whose columns the catalogue has under the same name."""

    function: Callable[..., Floats]
    takes_rate: bool
    #: The kind of signal that it is meant for, or None for any.
    kind: str | None


FEATURE_SETS = {
    "hcf": FeatureSet(hcf, takes_rate=True, kind="eda"),
    "catch22": FeatureSet(catch22, takes_rate=False, kind=None),
    "catch24": FeatureSet(partial(catch22, catch24=True), takes_rate=False, kind=None),
    "sympathetic": FeatureSet(sympathetic, takes_rate=True, kind="eda"),
    "edasymp": FeatureSet(edasymp, takes_rate=True, kind="eda"),
    "combined": FeatureSet(combined, takes_rate=True, kind="eda"),
    "hrv": FeatureSet(hrv, takes_rate=True, kind="ecg"),
    "emg": FeatureSet(emg, takes_rate=True, kind="emg"),
    "emg_entropies": FeatureSet(partial(emg, entropies=True), takes_rate=True, kind="emg"),
}
#: Those, and the one set that takes several signals.
SET_NAMES = [*FEATURE_SETS, "autonomic"]
#: The sets that must be fitted in each fold, and their transformers' names.
FITTED_SETS = {
    "bag_of_words": "BagOfWords",
    "mlp": "MLP",
    "cnn": "CNN",
    "convlstm": "ConvLSTM",
    "autoencoder": "Autoencoder",
}


def as_set_names(features: str | Iterable[str]) -> list[str]:
    """Check a user's choice of sets."""
    names = [one_of("features", name, SET_NAMES) for name in as_names("features", features)]
    if not names:
        raise ValueError(f"features must name at least one of {SET_NAMES}")
    return list(dict.fromkeys(names))


def extract_set(name: str, windows: Floats, fs: float, mains: float, n_jobs: int) -> Floats:
    """Give a set's features of (windows, n). A window with a gap gives a row of NaN."""
    function, takes_rate, kind = FEATURE_SETS[name]
    if (samples := windows.shape[1]) < (least := FAMILIES[name].fewest_at(fs)):
        raise ValueError(f"a window has {samples} samples at {fs:g} Hz, but {name} needs {least}")
    settings = ({"fs": fs} if takes_rate else {}) | ({"mains": mains} if kind == "ecg" else {})
    return function(windows, nan_policy="propagate", n_jobs=n_jobs, **settings)


def column_names(sets: Sequence[str]) -> list[str]:
    """Give the sets' columns in order. A name that an earlier set has becomes ``set__name``."""
    columns: list[str] = []
    for name in sets:
        columns += [f"{name}__{own}" if own in columns else own for own in feature_names(name)]
    return columns


def columns_in(table: Iterable[str], feature_set: str) -> list[str]:
    """Give a set's columns as a table names them, or nothing if it lacks a tenth of them."""
    present = set(table)
    columns = [
        f"{feature_set}__{name}" if f"{feature_set}__{name}" in present else name
        for name in feature_names(feature_set)
    ]
    found = [column for column in columns if column in present]
    return found if len(found) > 0.9 * len(columns) else []
