"""From each subject's scores to a paper's table."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.stats import ttest_rel

from .._util.parameters import one_of

CONDITIONS = ["features", "model", "protocol", "level"]
METRICS = ["accuracy", "balanced_accuracy", "f1", "mae", "rmse"]


def by_subject(scores: pd.DataFrame) -> tuple[pd.DataFrame, list[str], list[str]]:
    """Average over repeats, which are not independent. Also give the conditions and metrics."""
    conditions = [name for name in CONDITIONS if name in scores]
    metrics = [name for name in METRICS if name in scores]
    if not metrics or not conditions or "subject" not in scores:
        raise ValueError("expected the scores that levels, regression or classifiers gives")
    groups = scores.groupby([*conditions, "subject"], sort=False, dropna=False)
    return groups[[*metrics, "windows"]].mean().reset_index(), conditions, metrics


def summary(scores: pd.DataFrame) -> pd.DataFrame:
    """Give each metric's mean and SD over subjects, after averaging each subject's repeats.

    Parameters
    ----------
    scores : DataFrame
        As `levels`, `regression` or `classifiers` gives it.

    Returns
    -------
    DataFrame
        One row for each feature set, model and level: the numbers of ``subjects`` and test
        ``windows``, and each metric with its ``_sd``.
    """
    means, conditions, metrics = by_subject(scores)
    columns = {"subjects": ("subject", "size"), "windows": ("windows", "sum")}
    for metric in metrics:
        columns |= {metric: (metric, "mean"), f"{metric}_sd": (metric, "std")}
    table = means.groupby(conditions, sort=False, dropna=False).agg(**columns)
    return table.astype({"windows": int}).reset_index()


def paired_test(
    scores: pd.DataFrame, metric: str | None = None, *, between: str = "features"
) -> pd.DataFrame:
    """Compare each two feature sets by a two-sided t-test, paired by subject.

    Parameters
    ----------
    scores : DataFrame
        As `levels`, `regression` or `classifiers` gives it.
    metric : str, optional
        The default is ``accuracy``, or ``mae`` for a regression.
    between : {"features", "model", "protocol", "level"}
        What to compare.

    Returns
    -------
    DataFrame
        The other conditions, ``first``, ``second``, ``subjects``, the mean ``difference`` (first
        minus second), ``t``, ``p``, and whether it is ``significant`` at 5 %. `p` is not corrected
        for the number of comparisons, and is NaN where all subjects differ by the same amount.
    """
    means, conditions, metrics = by_subject(scores)
    metric = one_of("metric", metric or metrics[0], metrics)
    others = [name for name in conditions if name != one_of("between", between, conditions)]
    if means[between].nunique() < 2:
        raise ValueError(f"there is nothing to compare: {between} is always {means[between][0]!r}")
    rows = []
    for keys, own in means.groupby(others, sort=False, dropna=False):
        wide = own.pivot(index="subject", columns=between, values=metric)
        for first, second in combinations(own[between].unique(), 2):
            a, b = wide[[first, second]].dropna().to_numpy().T
            varies = len(a) > 1 and np.ptp(a - b) > 1e-12
            t, p = ttest_rel(a, b) if varies else (np.nan, np.nan)
            rows.append((*keys, first, second, len(a), pd.Series(a - b).mean(), t, p, p < 0.05))
    names = ["first", "second", "subjects", "difference", "t", "p", "significant"]
    return pd.DataFrame(rows, columns=[*others, *names])
