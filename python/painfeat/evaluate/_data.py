"""The windows that a protocol works on: the same in every feature set."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from .._engine.arrays import as_floats
from .._signal.names import listed
from .._sklearn.columns import as_column, as_subjects
from .._util.parameters import flag
from .._util.spelling import spelled
from .._util.types import Floats, Mask
from .._util.warnings import warn
from ._guards import MOST_CLASSES, refuse_scale, refuse_telling_lengths
from ._runs import Indices, runs_of
from ._scaling import as_table, scale_by_subject

Features: TypeAlias = ArrayLike | Mapping[str, ArrayLike]

#: The name of a feature set that was given without one.
ALL = "all"


class Data(NamedTuple):
    """The windows that have a label and features."""

    sets: dict[str, Floats]
    y: NDArray[Any]
    #: Each window's subject, as its place in `names`.
    subjects: Indices
    names: list[Any]
    #: Each window's place in the input.
    rows: Indices
    #: Each window's run of one label, which no fold within a subject may split.
    runs: Indices
    #: The labels that were given, but that no usable window has.
    lost: list[Any]

    def classes(self) -> list[Any]:
        """Give the labels in order, of which there must be two."""
        refuse_scale(self.y, "this")
        classes: list[Any] = np.unique(self.y).tolist()
        if len(classes) < 2:
            raise ValueError(f"every usable window has the label {classes[0]!r}")
        return classes

    def numbers(self) -> Floats:
        """Give the labels as a regression's target."""
        if self.y.dtype.kind not in "biuf":
            raise ValueError(f"regression needs numbers as labels, got {self.y[0].item()!r}")
        return self.y.astype(np.float64)

    def require_subjects(self, least: int) -> None:
        """Refuse too few subjects."""
        if len(self.names) < least:
            raise ValueError(
                f"this needs at least {least} subjects, but there are only {self.names}"
            )

    def held_out(self, test_subjects: Iterable[Any]) -> Mask:
        """Tell the windows of a fixed split's test subjects, who may be named as text."""
        wanted = [test_subjects] if np.isscalar(test_subjects) else list(test_subjects)
        known = [str(name) for name in self.names]
        if unknown := [name for name in wanted if str(name) not in known]:
            raise ValueError(
                f"{spelled('test_subjects')} names {unknown[0]!r}, but the subjects with usable "
                f"windows are {listed(known)}"
            )
        is_test = np.isin(self.subjects, [known.index(str(name)) for name in wanted])
        if is_test.all() or not is_test.any():
            raise ValueError(f"{spelled('test_subjects')} must name some subjects, and not all")
        return is_test

    def tests(self, test_subjects: Iterable[Any] | None) -> list[Mask]:
        """Tell each fold's test windows: every subject's in turn, or those of a fixed split."""
        if test_subjects is not None:
            return [self.held_out(test_subjects)]
        return [self.subjects == own for own in range(len(self.names))]


def by_name(X: Features) -> Mapping[str, Any]:
    """Give the feature sets by name."""
    return X if isinstance(X, Mapping) else {ALL: X}


def usable(
    X: Features,
    y: ArrayLike,
    subjects: ArrayLike,
    *,
    scale: bool,
    times: pd.DataFrame | None = None,
    impute: bool = False,
) -> Data:
    """Check the input, leave out the same windows from every set, and name what vanishes."""
    sets = {name: _flattened(own) for name, own in by_name(X).items()}
    lengths = {len(table) for table in sets.values()}
    if len(lengths) != 1:
        raise ValueError(f"the feature sets must have the same windows, got {sorted(lengths)} rows")
    labels, owners = as_column("y", y, *lengths), as_subjects(subjects, *lengths)
    if empty := [name for name, table in sets.items() if np.isnan(table).all()]:
        raise ValueError(f"the features {empty[0]!r} are NaN in every window")
    is_described = np.array([~np.isnan(table).all(axis=1) for table in sets.values()])
    keep: Mask = is_described.sum(axis=0) >= (1 if flag("impute", impute) else len(sets))
    sets = {name: table[keep] for name, table in sets.items()}
    if flag("scale", scale):
        # Before any window is left out for its label, so that the scaling reads none.
        sets = {name: scale_by_subject(table, owners[keep]) for name, table in sets.items()}
    is_labelled = ~pd.isna(labels)
    if not len(rows := np.flatnonzero(keep & is_labelled)):
        raise ValueError("no window has both features and a label")
    given = np.array(labels[is_labelled].tolist())
    if given.dtype.kind == "f" and (given == given.round()).all():
        given = given.astype(np.int64)  # A missing label makes whole numbers floats.
    known = given[keep[is_labelled]]
    codes, names = pd.factorize(owners[rows], sort=True)

    refuse_telling_lengths(by_name(X).values(), times, rows, known, codes, len(labels))
    if gone := [name for name in pd.unique(owners).tolist() if name not in set(names.tolist())]:
        warn(UserWarning(f"subject(s) {listed(gone)} have no usable window, and are left out"))
    is_few = len(np.unique(given)) <= MOST_CLASSES or given.dtype.kind != "f"
    lost = np.setdiff1d(given, known).tolist() if is_few else []
    sets = {name: table[is_labelled[keep]] for name, table in sets.items()}
    runs = runs_of(by_name(X).values(), times, rows, known, codes)
    return Data(sets, known, codes, names.tolist(), rows, runs, lost)


def name_lost_labels(data: Data) -> None:
    """Warn of the labels that are scored nowhere."""
    if data.lost:
        warn(UserWarning(f"no usable window has the label(s) {listed(data.lost)}"))


def _flattened(X: object) -> Floats:
    """Put the features of several channels side by side."""
    table = as_floats(X)
    return as_table(table.reshape(len(table), -1) if table.ndim == 3 and table.size else table)
