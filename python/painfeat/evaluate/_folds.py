"""What every protocol shares: the usable windows, and running folds side by side."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.utils.parallel import Parallel, delayed
from tqdm import tqdm

from .. import _core
from .._sklearn.columns import as_column, as_subjects
from .._util.parameters import flag, jobs
from .._util.types import Floats
from ._scaling import as_table, scale_by_subject

Features: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
Indices: TypeAlias = NDArray[np.intp]
Score: TypeAlias = dict[str, Any]

#: The name of a feature set that was given without one.
ALL = "all"


class Data(NamedTuple):
    """The windows that have a label, and features in every set."""

    sets: dict[str, Floats]
    y: NDArray[Any]
    #: Each window's subject, as its place in `names`.
    subjects: Indices
    names: list[Any]


def usable(X: Features, y: ArrayLike, subjects: ArrayLike, scale: bool) -> Data:
    """Check the input, and leave out the same windows from every set."""
    sets = {
        name: as_table(own) for name, own in (X if isinstance(X, Mapping) else {ALL: X}).items()
    }
    lengths = {len(table) for table in sets.values()}
    if len(lengths) != 1:
        raise ValueError(f"the feature sets must have the same windows, got {sorted(lengths)} rows")
    labels, owners = as_column("y", y, *lengths), as_subjects(subjects, *lengths)
    if empty := [name for name, table in sets.items() if np.isnan(table).all()]:
        raise ValueError(f"the features {empty[0]!r} are NaN in every window")
    keep = np.all([~np.isnan(table).all(axis=1) for table in sets.values()], axis=0)
    sets = {name: table[keep] for name, table in sets.items()}
    if flag("scale", scale):
        # Before any window is left out for its label, so that the scaling reads none.
        sets = {name: scale_by_subject(table, owners[keep]) for name, table in sets.items()}
    labels, owners = labels[keep], owners[keep]
    keep = ~pd.isna(labels)
    if not keep.any():
        raise ValueError("no window has both features and a label")
    codes, names = pd.factorize(owners[keep], sort=True)
    known = np.array(labels[keep].tolist())
    if known.dtype.kind == "f" and (known == known.round()).all():
        known = known.astype(np.int64)  # A missing label makes whole numbers floats.
    return Data({name: table[keep] for name, table in sets.items()}, known, codes, names.tolist())


def require_subjects(data: Data, least: int) -> None:
    """Refuse too few subjects."""
    if len(data.names) < least:
        raise ValueError(f"this needs at least {least} subjects, but there are only {data.names}")


def refuse_overlap(X: Features) -> None:
    """Refuse windows that are known to overlap, where one subject's are split between folds."""
    for table in X.values() if isinstance(X, Mapping) else [X]:
        cut = getattr(table, "attrs", {}).get("painfeat", {}).get("parameters", {})
        if cut.get("hop") and cut["hop"] < cut["window"]:
            raise ValueError(
                "the windows overlap, so folds within a subject would test on samples that they "
                "trained on: extract them without a hop"
            )


class Task(NamedTuple):
    """A call that gives scores, and the columns that they share."""

    keys: dict[str, Any]
    function: Callable[..., list[Score]]
    arguments: tuple[Any, ...]
    #: The repeats that it stands for. A model without a seed would give the same in each.
    repeats: Sequence[int]


def repeats_of(count: int, differ: bool) -> Iterable[Sequence[int]]:
    """Give the repeats that each run stands for."""
    return [[repeat] for repeat in range(count)] if differ else [range(count)]


def run(tasks: Sequence[Task], names: Sequence[Any], n_jobs: int | None) -> pd.DataFrame:
    """Give one row for each task, repeat and subject."""
    workers = min(_core.thread_count(jobs(n_jobs)), max(1, len(tasks)))
    calls = (delayed(task.function)(*task.arguments) for task in tasks)
    results = Parallel(workers, return_as="generator")(calls)
    shown = tqdm(results, "Scoring", len(tasks), leave=False, unit="fold", disable=None)
    return pd.DataFrame(
        task.keys | {"repeat": repeat} | score | {"subject": names[score["subject"]]}
        for scores, task in zip(shown, tasks, strict=True)
        for repeat in task.repeats
        for score in scores
    )
