"""The windows that a protocol works on: the same in every feature set."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .._core import listed
from .._engine.arrays import as_floats
from .._pipeline.table_sets import TableSets
from .._sklearn.labels import as_column, as_subjects
from .._util.arg_names import arg_name
from .._util.parameters import flag
from .._util.types import Floats, Mask
from .._util.warnings import warn
from ._guards import MOST_CLASSES, checked_times, refuse_continuous, refuse_revealing_lengths
from ._runs import Indices, runs_of
from ._scaling import as_table, scale_by_subject

Features: TypeAlias = ArrayLike | Mapping[str, ArrayLike]

#: The name of a feature set that was given without one.
ALL = "all"


class Dataset(NamedTuple):
    """The windows that have a label and features."""

    sets: dict[str, Floats]
    y: NDArray[Any]
    #: Each window's subject, as an index into `subject_names`.
    subjects: Indices
    subject_names: list[Any]
    #: Each window's row in the user's input.
    rows: Indices
    #: Each window's run of one label, which no fold within a subject may split.
    runs: Indices
    #: The labels that were given, but that no usable window has.
    lost_labels: list[Any]
    #: Whether windows overlap, or None if their times cannot tell.
    overlap: bool | None
    #: For a set of several signals: the places of each one's columns.
    signals: Mapping[str, list[Indices]]
    #: For a set that holds samples: the transformer to its features, which each fold fits anew.
    learners: Mapping[str, Any] = {}

    def classes(self) -> list[Any]:
        """Give the labels in order, of which there must be at least two."""
        refuse_continuous(self.y, "this")
        classes: list[Any] = np.unique(self.y).tolist()
        if len(classes) < 2:
            raise ValueError(
                f"every usable window has the label {classes[0]!r}, so there is nothing to tell "
                "apart: check the labels, or choose another target"
            )
        return classes

    def as_regression(self) -> "Dataset":
        """Give the same windows, with their labels as a regression's target."""
        if self.y.dtype.kind not in "biuf":
            raise ValueError(f"regression needs numbers as labels, got {self.y[0].item()!r}")
        return self._replace(y=self.y.astype(np.float64))

    def require_subjects(self, least: int) -> None:
        """Refuse too few subjects."""
        if len(self.subject_names) < least:
            raise ValueError(
                f"testing on unseen subjects needs at least {least} subjects, but the usable "
                f"windows are of {self.subject_names} only: add other subjects' recordings"
            )

    def warn_of_lost_labels(self) -> None:
        """Name the labels that cannot be scored."""
        if self.lost_labels:
            warn(UserWarning(f"no usable window has the label(s) {listed(self.lost_labels)}"))

    def test_masks(self, test_subjects: Iterable[Any] | None) -> list[Mask]:
        """Mark each fold's test windows: every subject's in turn, or those of one fixed split.

        Subjects are compared as text, because a command line gives numbers as text.
        """
        self.require_subjects(2)
        known = [str(name) for name in self.subject_names]
        if test_subjects is None:
            return [self.subjects == subject for subject in range(len(known))]
        wanted = [test_subjects] if np.isscalar(test_subjects) else list(test_subjects)
        if unknown := [name for name in wanted if str(name) not in known]:
            raise ValueError(
                f"{arg_name('test_subjects')} names {unknown[0]!r}, but the subjects with usable "
                f"windows are {listed(known)}"
            )
        is_test = np.isin(self.subjects, [known.index(str(name)) for name in wanted])
        if is_test.all() or not is_test.any():
            raise ValueError(f"{arg_name('test_subjects')} must name some subjects, and not all")
        return [is_test]


def by_name(X: Features) -> Mapping[str, Any]:
    """Give the feature sets by name."""
    return X if isinstance(X, Mapping) else {ALL: X}


def usable_windows(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    scale: bool,
    times: pd.DataFrame | None = None,
    impute: bool = False,
) -> Dataset:
    """Check the input, leave out the same windows from every set, and warn of lost subjects."""
    sets = {name: _flattened(table) for name, table in by_name(X).items()}
    lengths = {len(table) for table in sets.values()}
    if len(lengths) != 1:
        raise ValueError(f"the feature sets must have the same windows, got {sorted(lengths)} rows")
    (n_windows,) = lengths
    y = as_column("y", y, n_windows)
    subjects = as_subjects(subjects, n_windows)
    if empty := [name for name, table in sets.items() if np.isnan(table).all()]:
        raise ValueError(f"the features {empty[0]!r} are NaN in every window")

    in_each_set = np.array([~np.isnan(table).all(axis=1) for table in sets.values()])
    has_features: Mask = in_each_set.sum(axis=0) >= (1 if flag("impute", impute) else len(sets))
    sets = {name: table[has_features] for name, table in sets.items()}
    if flag("scale", scale):
        # This comes before any window is left out for its label, so that no label affects it.
        sets = {name: scale_by_subject(rows, subjects[has_features]) for name, rows in sets.items()}
    is_labelled = ~pd.isna(y)
    sets = {name: table[is_labelled[has_features]] for name, table in sets.items()}
    rows = np.flatnonzero(has_features & is_labelled)
    if not len(rows):
        raise ValueError("no window has both features and a label")

    all_labels = np.array(y[is_labelled].tolist())
    if all_labels.dtype.kind in "if" and (all_labels == all_labels.round()).all():
        all_labels = all_labels.astype(np.int64)  # A missing label makes whole numbers floats.
    labels = all_labels[has_features[is_labelled]]
    is_continuous = all_labels.dtype.kind == "f" and len(np.unique(all_labels)) > MOST_CLASSES
    lost_labels = [] if is_continuous else np.setdiff1d(all_labels, labels).tolist()
    codes, names = pd.factorize(subjects[rows], sort=True)

    known = checked_times(by_name(X).values(), times, n_windows)
    if known.seconds is not None:
        refuse_revealing_lengths(known.seconds[rows], labels, codes)
    if gone := [name for name in pd.unique(subjects).tolist() if name not in set(names.tolist())]:
        warn(UserWarning(f"subject(s) {listed(gone)} have no usable window, and are left out"))
    if known.starts is None:
        runs = np.arange(len(rows))  # Without times, each window is a run.
    else:
        runs = runs_of(known.starts.iloc[rows], labels, codes)
    signals = {name: places_by_signal(_signals_of(table)) for name, table in by_name(X).items()}
    return Dataset(
        sets, labels, codes, names.tolist(), rows, runs, lost_labels, known.overlap, signals
    )


def places_by_signal(signals: list[str]) -> list[Indices]:
    """Given each column's signal, give the places of each signal's columns."""
    return [np.flatnonzero(np.equal(signals, signal)) for signal in dict.fromkeys(signals)]


def _signals_of(X: object) -> list[str]:
    if not isinstance(X, pd.DataFrame):
        return []
    names = list(map(str, X.columns))
    return list(map(TableSets(names, X.attrs.get("painfeat")).signal_of, names))


def _flattened(X: object) -> Floats:
    """Put the features of several channels side by side."""
    table = as_floats(X)
    return as_table(table.reshape(len(table), -1) if table.ndim == 3 and table.size else table)
