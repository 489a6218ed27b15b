"""How sure a mean score is, and whether it beats chance."""

import numpy as np
import pandas as pd
from scipy import stats

from ._scores import REGRESSION_METRICS, checked_conditions, constant_scores, grouped
from ._summary import by_subject, chosen_metric, with_correction

#: The metrics that can be tested. A constant answer has a perfect sensitivity, for one.
TESTED_METRICS = ["balanced_accuracy", "accuracy", "auc", *REGRESSION_METRICS]


def against_chance(predictions: pd.DataFrame, metric: str | None = None) -> pd.DataFrame:
    """Give each mean score's 95 % interval over subjects, and test it against chance.

    The t-test is one-sided, and pairs each subject's score with that of the best constant answer.
    Folds share training subjects, so the variance is widened after Nadeau and Bengio (2003).

    Parameters
    ----------
    predictions : DataFrame
        As any protocol gives it with ``predictions=True``.
    metric : str, optional
        ``balanced_accuracy`` (the default), ``accuracy`` or ``auc``; ``mae`` or ``rmse``.

    Returns
    -------
    DataFrame
        A row for each feature set, model and level: the ``subjects``, their mean score, its
        interval from ``low`` to ``high``, ``chance``, ``p``, ``p_corrected`` by Holm's method for
        all the rows, and whether it ``beats_chance`` at 5 %. One subject gives NaN.
    """
    results = []
    for keys, rows in grouped(predictions, checked_conditions(predictions)):
        means = by_subject(rows).set_index("subject")
        metric = chosen_metric(metric, [name for name in TESTED_METRICS if name in means])
        is_error = metric in REGRESSION_METRICS
        scores = means[metric].dropna()
        tables = constant_scores(keys, rows, "subject")
        constants = [table.set_index("subject")[metric][scores.index] for table in tables]
        chance = (min if is_error else max)(constants, key=pd.Series.mean)
        chance = chance.fillna(0.5)  # The AUC, as a constant answer has no probabilities.
        # Subjects are independent in a fixed split, and where each has a separate model.
        folds = 1 if keys.get("protocol") == "dependent" else rows["fold"].nunique()
        widening = np.sqrt(1 + folds / (folds - 1)) if folds > 1 else 1.0
        margin = stats.t.ppf(0.975, len(scores) - 1) * widening * scores.sem()
        low, high = np.clip(scores.mean() + np.array([-margin, margin]), 0, None if is_error else 1)
        result = {"subjects": len(scores), metric: scores.mean(), "low": low, "high": high}
        p = _p_of_gains(chance - scores if is_error else scores - chance, widening)
        results.append(keys | result | {"chance": chance.mean(), "p": p})
    table = with_correction(pd.DataFrame(results))
    return table.assign(beats_chance=table["p_corrected"] < 0.05)


def _p_of_gains(gains: "pd.Series[float]", widening: float) -> float:
    if len(gains) < 2:
        return np.nan
    gains = gains.round(12)  # Rounding errors would pass for a spread.
    if gains.nunique() == 1:  # As when all score 1. Only the signs can tell.
        return float(stats.binomtest((gains > 0).sum(), len(gains), alternative="greater").pvalue)
    return float(stats.t.sf(stats.ttest_1samp(gains, 0).statistic / widening, len(gains) - 1))
