"""From each subject's scores to a paper's table."""

from itertools import combinations
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.stats import ttest_rel, wilcoxon

from .._util.docstrings import documented
from .._util.parameters import one_of
from ._scores import conditions_of, grouped, is_predictions, metrics_of, same_windows, score

#: The column of the cluster protocol's predictions that tells which subjects are alike.
SUBJECT_CLUSTER = "subject_cluster"


def by_subject(scores: pd.DataFrame) -> pd.DataFrame:
    """Average each subject's repeats, which are not independent of each other."""
    scores = score(scores) if is_predictions(scores) else scores
    conditions, metrics = conditions_of(scores), metrics_of(scores)
    if not metrics or not conditions or "subject" not in scores:
        raise ValueError("expected the scores that levels, regression or classifiers gives")
    groups = scores.groupby([*conditions, "subject"], sort=False, dropna=False)
    return groups[[*metrics, "windows"]].mean().reset_index()


def chosen_metric(metric: str | None, metrics: list[str]) -> str:
    """Give the user's metric, or one that a large class cannot flatter."""
    usual = "balanced_accuracy" if "balanced_accuracy" in metrics else metrics[0]
    return one_of("metric", metric or usual, metrics)


def summary(scores: pd.DataFrame) -> pd.DataFrame:
    """Give each metric's mean and SD over subjects, after averaging each subject's repeats.

    Parameters
    ----------
    scores : DataFrame
        The scores or the predictions of any protocol.

    Returns
    -------
    DataFrame
        One row for each feature set, model and level: the numbers of ``subjects`` and test
        ``windows``, and each metric with its ``_sd``.
    """
    means = by_subject(scores)
    columns = {"subjects": ("subject", "size"), "windows": ("windows", "sum")}
    for metric in metrics_of(means):
        columns |= {metric: (metric, "mean"), f"{metric}_sd": (metric, "std")}
    table = means.groupby(conditions_of(means), sort=False, dropna=False).agg(**columns)
    return table.astype({"windows": int}).reset_index()


def paired_test(
    scores: pd.DataFrame,
    metric: str | None = None,
    *,
    between: str = "features",
    test: Literal["t", "wilcoxon"] = "t",
) -> pd.DataFrame:
    """Compare each two feature sets on the same windows, by a two-sided test paired by subject.

    Parameters
    ----------
    scores : DataFrame
        The scores or the predictions of any protocols. Predictions are cut down to the windows
        that all have tested. Scores cannot be, and are refused if their windows differ.
    metric : str, optional
        The default is ``balanced_accuracy``, or ``mae`` for a regression.
    between : {"features", "model", "protocol", "level", "top"}
        What to compare.
    test : {"t", "wilcoxon"}
        Student's t-test, or the signed-rank test.

    Returns
    -------
    DataFrame
        The other conditions, ``first``, ``second``, ``subjects``, the mean ``difference`` (first
        minus second), ``t`` or ``w``, ``p``, ``p_corrected`` by Holm's method for all the rows,
        and whether that is ``significant`` at 5 %. `p` is NaN where no test is possible, as when
        no subject differs.
    """
    one_of("test", test, ("t", "wilcoxon"))
    scores = same_windows(scores) if is_predictions(scores) else scores
    means = by_subject(scores)
    conditions, metric = conditions_of(means), chosen_metric(metric, metrics_of(means))
    others = [name for name in conditions if name != one_of("between", between, conditions)]
    if means[between].nunique() < 2:
        raise ValueError(f"there is nothing to compare: {between} is always {means[between][0]!r}")
    rows = []
    for keys, group in grouped(means, others):
        wide = group.pivot(index="subject", columns=between, values=[metric, "windows"])
        for first, second in combinations(group[between].dropna().unique().tolist(), 2):
            counts = wide["windows"][[first, second]].dropna()
            if between != "level" and (counts[first] != counts[second]).any():
                raise ValueError(
                    f"{first!r} was scored on {counts[first].sum():,.0f} windows and {second!r} "
                    f"on {counts[second].sum():,.0f}: to compare them on the same ones, pass "
                    "what the protocols give with predictions=True"
                )
            a, b = wide[metric][[first, second]].dropna().to_numpy(float).T
            pair = {"first": first, "second": second, "subjects": len(a)}
            rows.append(keys | pair | _test_pair(a, b, test))
    if not rows:
        raise ValueError(f"there is nothing to compare: no two results differ in {between} alone")
    table = with_correction(pd.DataFrame(rows))
    return table.assign(significant=table["p_corrected"] < 0.05)


def _test_pair(a: NDArray[Any], b: NDArray[Any], test: str) -> dict[str, float]:
    statistic = p = np.nan
    # Rounding would break the ties between equal shares of windows.
    differences = np.round(a - b, 12)
    if test == "t" and len(a) > 1 and np.ptp(differences) > 0:
        statistic, p = ttest_rel(a, b)
    elif test == "wilcoxon" and len(a) > 1 and differences.any():
        statistic, p = wilcoxon(differences)
    return {"difference": pd.Series(a - b).mean(), "t" if test == "t" else "w": statistic, "p": p}


def with_correction(tests: pd.DataFrame) -> pd.DataFrame:
    """Add ``p_corrected``, by Holm's method over the tests that have a ``p``."""
    p = tests["p"].dropna().astype(float).sort_values()
    # The smallest of n is multiplied by n, the next by n - 1, and none may overtake a larger one.
    corrected = (p * np.arange(len(p), 0, -1)).cummax().clip(upper=1)
    return tests.assign(p_corrected=corrected)


@documented(paired_test)
def by_cluster(
    predictions: pd.DataFrame,
    metric: str | None = None,
    *,
    test: Literal["t", "wilcoxon"] = "wilcoxon",
) -> pd.DataFrame:
    """Compare the cluster protocol with others within each cluster of subjects.

    Parameters
    ----------
    predictions : DataFrame
        Those of `regression` with ``protocol="cluster"`` and with another, joined by
        ``pandas.concat``.

    Returns
    -------
    DataFrame
        The rows of `paired_test` for each ``cluster``, with the mean scores of its ``first`` and
        ``second`` protocol.
    """
    if SUBJECT_CLUSTER not in predictions:
        raise ValueError("expected predictions, some of them from the cluster protocol")
    shared = same_windows(predictions)
    clusters = shared.groupby(["features", "subject"])[SUBJECT_CLUSTER].transform("first")
    scores = score(
        shared.assign(cluster=clusters.astype(np.int64)).sort_values("cluster", kind="stable")
    )
    metric = metric or "mae"
    table = paired_test(scores, metric, between="protocol", test=test)
    means = summary(scores)[[*conditions_of(scores), metric]]
    for side in ("first", "second"):
        table = table.merge(means.rename(columns={"protocol": side, metric: f"{side}_{metric}"}))
    return table
