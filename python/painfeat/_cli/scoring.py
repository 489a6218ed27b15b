"""The options that `evaluate` and `compare` share."""

from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import pandas as pd

from .._model.outputs import label_text
from .._pipeline.record import KEY_TYPES, trial_columns
from .._pipeline.store import check_output, write_table
from .._util.types import AnyPath
from ..evaluate import _significance
from ..evaluate._scores import conditions_of, score
from .sections import Section


def check_outputs(arguments: Namespace, inputs: Iterable[AnyPath]) -> None:
    """Refuse files for the scores and the predictions that could not be written."""
    paths = [path for path in (arguments.output, arguments.predictions) if path]
    inputs = list(inputs)
    for path in paths:
        check_output(path, inputs)
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("--output and --predictions must be two files")


def write_outputs(arguments: Namespace, predictions: pd.DataFrame, table: pd.DataFrame) -> None:
    """Store each subject's scores, and the predictions with the times of their windows."""
    if arguments.output:
        write_table(arguments.output, score(predictions))
    if arguments.predictions:
        rows = predictions.reset_index(drop=True)
        place = list(rows).index("truth")
        for name in reversed(["source", "start_s", "end_s", *trial_columns(table.columns)]):
            if name in table:
                rows.insert(place, name, table[name].to_numpy()[rows["window"]])
        write_table(arguments.predictions, rows)


def table_section(title: str, lines: Sequence[str], table: pd.DataFrame) -> Section:
    """Give a section with the table's titles and cells as text."""
    rows = [[label_text(name) for name in table.columns]]
    for cells in table.astype(object).itertuples(index=False):
        rows.append(list(map(_cell_text, table.columns, cells)))
    return Section(title, lines, rows)


def _cell_text(column: object, cell: Any) -> str:  # noqa: ANN401
    if pd.isna(cell):
        return ""
    if not isinstance(cell, float) or column in ("level", "truth", "first", "second"):
        return label_text(cell)
    return f"{cell:.1e}" if column in ("p", "p_corrected") and cell < 0.001 else f"{cell:.3f}"


def against_chance(predictions: pd.DataFrame, metric: str) -> Section:
    """Give the intervals and tests of that metric, or of the usual one if it has no test."""
    is_tested = metric in _significance.TESTED_METRICS
    table = _significance.against_chance(predictions, metric if is_tested else None)
    note = "low to high is the 95 % interval over subjects. p_corrected is Holm's, over the rows."
    return table_section("Against chance", [note], table)


def tuning(predictions: pd.DataFrame) -> Iterator[Section]:
    """Give the settings that most folds chose."""
    if "tuned" in predictions:
        conditions = conditions_of(predictions)
        folds = predictions.dropna(subset="tuned").drop_duplicates([*conditions, "repeat", "fold"])
        frequencies = folds.groupby(conditions, sort=False)["tuned"].value_counts(normalize=True)
        table = frequencies.rename("share_of_folds").reset_index()
        best = table.loc[table.groupby(conditions, sort=False)["share_of_folds"].idxmax()]
        yield table_section("Tuning", ["The most usual choice of the training subjects."], best)


def labels_and_features(table: pd.DataFrame) -> list[str]:
    """Give all columns except the keys, which only identify a window."""
    keys = {*KEY_TYPES, *trial_columns(table.columns)}
    return [name for name in table.columns if name not in keys]


def target_of(table: pd.DataFrame, wanted: str | None, features: set[str]) -> str:
    """Give the label column that the user means."""
    labels = [name for name in labels_and_features(table) if name not in features]
    if wanted is None and len(labels) == 1:
        return labels[0]
    name = wanted or "level"
    if name in table:
        return name
    matches = [label for label in labels if label.lower() == name.lower()]
    if len(matches) == 1:
        return matches[0]
    if not labels:
        raise ValueError("the windows have no labels: cut them with --labels or --events")
    if wanted is None:
        raise ValueError(f"there are several labels, {labels}: choose one with --target")
    raise ValueError(f"--target must be one of {labels}, got {wanted!r}")


def baseline_of(y: "pd.Series[Any]", typed: str | None) -> object:
    """Give the level that the user typed, which may be a number."""
    labels = y.dropna().unique().tolist()
    return next((label for label in labels if typed in (label_text(label), str(label))), typed)


def baseline_name(predictions: pd.DataFrame) -> str:
    """Give the level that the others were told from."""
    is_baseline = predictions["truth"] != predictions["level"]
    return label_text(predictions["truth"][is_baseline].tolist()[0])
