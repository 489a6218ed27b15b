"""``painfeat evaluate``."""

from argparse import Namespace
from collections.abc import Callable
from typing import Any

import pandas as pd

from .. import evaluate
from .._features.sets import SETS
from .._pipeline.load import read_features
from .._pipeline.record import KEY_TYPES
from .._pipeline.store import check_output, write_table
from .._pipeline.table_sets import TableSets
from ..evaluate._folds import ALL
from ..evaluate._summary import METRICS
from .messages import say


def run(arguments: Namespace) -> int:
    """Print the results, and store each subject's scores if asked."""
    if arguments.output:
        check_output(arguments.output, [arguments.table])
    if arguments.baseline is not None and arguments.protocol != "levels":
        raise ValueError("--baseline goes with --protocol levels")
    table = read_features(arguments.table)
    stored = TableSets(table.columns, table.attrs.get("painfeat"))
    known = set(stored.features)
    sets = {name: _columns(table, stored, name) for name in arguments.features or []}
    if not sets and not known:
        raise ValueError(
            f"{arguments.table} has no known feature set: name columns with --features"
        )
    if not sets and (unused := stored.unused()):
        say(f"with no record to tell, these are taken for labels: {', '.join(unused)}")
    sets = sets or {ALL: stored.all_columns()}
    target = target_of(table, arguments.target, known.union(*sets.values()))
    if any(target in columns for columns in sets.values()):
        raise ValueError(f"{target!r} cannot be both the target and a feature")

    X = {name: table[columns] for name, columns in sets.items()}
    empty = pd.concat([own.isna().all(axis=1) for own in X.values()], axis=1).any(axis=1)
    if left_out := int((empty | table[target].isna()).sum()):
        say(
            f"{left_out:,} of {len(table):,} windows have no features or no label, and are left out"
        )
    scores = _scores(arguments, X, table[target], table["subject"])

    print(f"{target}, {_protocol(arguments, scores, table[target])}; mean ± SD over subjects\n")
    print(_readable(evaluate.summary(scores)).to_string(index=False))
    for between in ("features", "model"):
        if scores[between].nunique() > 1:
            metric = next(name for name in METRICS if name in scores)
            tests = evaluate.paired_test(scores, metric, between=between)
            print(f"\nPaired t-tests of {metric}, not corrected for their number\n")
            print(tests.to_string(index=False, float_format="{:.3f}".format))
    if arguments.output:
        write_table(arguments.output, scores)
    return 0


def _columns(table: pd.DataFrame, stored: TableSets, joined: str) -> list[str]:
    columns = []
    for name in joined.split("+"):
        if name not in SETS and name not in table:
            raise ValueError(f"the table has no feature set or column {name!r}")
        own = stored.columns_of(name) if name in SETS else [name]
        if not pd.api.types.is_numeric_dtype(table[own[0]]):
            raise ValueError(f"column {name!r} does not hold numbers")
        columns += own
    return list(dict.fromkeys(columns))


def target_of(table: pd.DataFrame, wanted: str | None, features: set[str]) -> str:
    """Give the label column that the user means."""
    labels = [name for name in table.columns if name not in {*KEY_TYPES, *features}]
    if wanted is None and len(labels) == 1:
        return labels[0]
    name = wanted or "level"
    matches = [name] if name in table else [own for own in labels if own.lower() == name.lower()]
    if len(matches) == 1:
        return matches[0]
    if not labels:
        raise ValueError("the windows have no labels: cut them with --labels or --events")
    raise ValueError(f"--target must be one of {labels}" + (f", got {wanted!r}" if wanted else ""))


def _scores(
    arguments: Namespace, X: dict[str, Any], y: "pd.Series[Any]", subjects: "pd.Series[Any]"
) -> pd.DataFrame:
    given = {"repeats": arguments.repeats, "scale": arguments.scale}
    settings = {name: value for name, value in given.items() if value is not None}
    settings |= {"random_state": arguments.seed, "n_jobs": arguments.jobs}
    if arguments.protocol == "classifiers":
        models = {"models": arguments.model} if arguments.model else {}
        return evaluate.classifiers(X, y, subjects, **models, **settings)

    function: Callable[..., pd.DataFrame] = evaluate.regression
    if arguments.protocol == "levels":
        function = evaluate.levels
        settings["baseline"] = baseline_of(y, arguments.baseline)
    else:
        settings["protocol"] = arguments.protocol
    each = [{"model": name} for name in arguments.model or []] or [{}]
    return pd.concat(
        [function(X, y, subjects, **own, **settings) for own in each], ignore_index=True
    )


def baseline_of(y: "pd.Series[Any]", typed: str | None) -> object:
    """Give the level that the user typed, which may be a number."""
    return next((own for own in y.dropna().unique().tolist() if _label(own) == typed), typed)


def _label(level: object) -> str:
    return f"{level:.15g}" if isinstance(level, float) else str(level)


def baseline_name(scores: pd.DataFrame, y: "pd.Series[Any]", typed: str | None) -> str | None:
    """Give the level that the others were told from, if any was."""
    if typed is None and "level" in scores:
        return _label(min(set(y.dropna().tolist()) - set(scores["level"])))
    return typed


def _protocol(arguments: Namespace, scores: pd.DataFrame, y: "pd.Series[Any]") -> str:
    baseline = baseline_name(scores, y, arguments.baseline)
    words = {
        "levels": f"{baseline} against each level, leaving one subject out",
        "classifiers": "all classes, in folds by subject",
        "independent": "regression, leaving one subject out",
        "dependent": "regression within each subject",
        "cluster": "regression by the nearest cluster of subjects",
    }[arguments.protocol]
    is_scaled = arguments.scale or (arguments.scale is None and "mae" in scores)
    return f"{words}, {scores['repeat'].nunique()} run(s){', scaled by subject' * is_scaled}"


def _readable(summary: pd.DataFrame) -> pd.DataFrame:
    for metric in (name for name in METRICS if name in summary):
        pairs = zip(summary[metric], summary.pop(f"{metric}_sd"), strict=True)
        summary[metric] = [f"{mean:.3f} ± {sd:.3f}" for mean, sd in pairs]
    return summary
