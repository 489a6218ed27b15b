"""From held-out predictions to scores."""

from collections.abc import Iterator
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from .._model.outputs import label_text, probability_of
from .._util.parameters import one_of

#: The columns that tell one result from another.
CONDITIONS = ["features", "model", "top", "protocol", "level", "cluster"]
CLASS_METRICS = ["accuracy", "balanced_accuracy", "f1", "auc", "sensitivity", "specificity"]
REGRESSION_METRICS = ["mae", "rmse"]
TIMES = ["fit_s", "extract_us"]
_REST_NAMES = ("baseline", "rest", "bl1")


def rest_labels(classes: list[Any]) -> list[Any]:
    """Give the labels whose names mean rest."""
    return [name for name in classes if str(name).lower() in _REST_NAMES]


def is_predictions(table: pd.DataFrame) -> bool:
    """Tell predictions from scores."""
    return {"truth", "prediction", "window", "subject", "repeat"} <= set(table)


def conditions_of(table: pd.DataFrame) -> list[str]:
    """Give those of its columns that tell one result from another."""
    return [name for name in CONDITIONS if name in table]


def metrics_of(table: pd.DataFrame) -> list[str]:
    """Give those of its columns that are metrics."""
    return [name for name in CLASS_METRICS + REGRESSION_METRICS if name in table]


def grouped(table: pd.DataFrame, by: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Give each group's keys and rows, in the table's order."""
    for keys, rows in table.groupby(by, sort=False, dropna=False) if by else [((), table)]:
        yield dict(zip(by, keys, strict=True)), rows


def checked_conditions(predictions: pd.DataFrame) -> list[str]:
    if not (isinstance(predictions, pd.DataFrame) and is_predictions(predictions)):
        raise ValueError("expected what a protocol gives with predictions=True")
    return conditions_of(predictions)


def _classes(keys: dict[str, Any], rows: pd.DataFrame) -> list[Any]:
    """Give a result's labels, with the negative one of two first. A regression has none."""
    if pd.notna(keys.get("protocol")):
        return []
    classes = sorted({*rows["truth"].unique().tolist(), *rows["prediction"].unique().tolist()})
    if pd.notna(keys.get("level")):
        return [label for label in classes if label != keys["level"]] + [keys["level"]]
    if len(classes) == 2:
        return sorted(classes, key=lambda label: label not in rest_labels(classes))
    return classes


def score(
    predictions: pd.DataFrame, by: Literal["subject", "fold"] | None = "subject"
) -> pd.DataFrame:
    """Score held-out predictions: each subject's, each fold's, or all of them pooled.

    Parameters
    ----------
    predictions : DataFrame
        As any protocol gives it with ``predictions=True``.
    by : {"subject", "fold"} or None
        What gets a row of its own in each repeat. None pools all windows.

    Returns
    -------
    DataFrame
        The number of ``windows``, and ``mae`` and ``rmse``, or ``accuracy``,
        ``balanced_accuracy``, macro ``f1``, ``auc``, ``sensitivity`` and ``specificity``. Of two
        classes the level, or the one that is not rest, is positive. With more, the last three are
        means of each class against the others. What needs a class that is absent is NaN.

    Examples
    --------
    >>> import painfeat as pf
    >>> study = pf.datasets.make_heat_pain(n_subjects=4, fs=8)  # synthetic
    >>> data = pf.hcf(study.X, fs=8), study.y, study.subjects
    >>> held_out = pf.evaluate.levels(*data, model="lda", repeats=1, predictions=True, n_jobs=1)
    >>> pf.evaluate.score(held_out, by=None)[["level", "windows"]].values.tolist()
    [[1, 160], [2, 160], [3, 160], [4, 160]]
    """
    units = ["repeat"] if by is None else ["repeat", one_of("by", by, ("subject", "fold"))]
    scores = []
    for keys, rows in grouped(predictions, checked_conditions(predictions)):
        classes = _classes(keys, rows)
        truth, predicted = _truth_and_prediction(rows, classes)
        probabilities = rows.reindex(columns=list(map(probability_of, classes))).to_numpy(float)
        times = {name: rows[name].to_numpy() for name in TIMES if name in rows}
        for unit, at in rows.groupby(units).indices.items():
            unit_keys = dict(zip(units, unit if by else [unit], strict=True))  # type: ignore[arg-type]
            if classes:
                metrics = _class_metrics(truth[at], predicted[at], probabilities[at])
            else:
                errors = predicted[at] - truth[at]
                metrics = {"mae": np.abs(errors).mean(), "rmse": np.sqrt(np.square(errors).mean())}
            mean_times = {name: values[at].mean() for name, values in times.items()}
            scores.append(keys | unit_keys | {"windows": len(at)} | metrics | mean_times)
    return pd.DataFrame(scores)


def _truth_and_prediction(rows: pd.DataFrame, classes: list[Any]) -> list[NDArray[Any]]:
    """Give those two columns, as indices into `classes` unless it is a regression."""
    columns = [rows["truth"].to_numpy(), rows["prediction"].to_numpy()]
    return [pd.Index(classes).get_indexer(column) for column in columns] if classes else columns


def _confusion_counts(
    truth: NDArray[Any], predicted: NDArray[Any], classes: int
) -> NDArray[np.intp]:
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _class_metrics(
    truth: NDArray[Any], predicted: NDArray[Any], probabilities: NDArray[Any]
) -> dict[str, float]:
    counts = _confusion_counts(truth, predicted, probabilities.shape[1])
    hits, actual, claimed = counts.diagonal(), counts.sum(axis=1), counts.sum(axis=0)
    with np.errstate(invalid="ignore"):
        recalls, f1s = hits / actual, 2 * hits / (actual + claimed)
        specificities = 1 - (claimed - hits) / (len(truth) - actual)
    present = np.flatnonzero(actual)
    positives = [1] if len(counts) == 2 else present
    metrics = dict.fromkeys(CLASS_METRICS, np.nan) | {
        "accuracy": hits.sum() / len(truth),
        "sensitivity": recalls[positives].mean(),
        "specificity": specificities[positives].mean(),
    }
    if len(present) > 1:
        metrics |= {"balanced_accuracy": recalls[present].mean(), "f1": np.nanmean(f1s)}
        if not np.isnan(probabilities[:, positives]).any():
            areas = [roc_auc_score(truth == code, probabilities[:, code]) for code in positives]
            metrics["auc"] = np.mean(areas)
    return metrics


def confusion(predictions: pd.DataFrame, *, percent: bool = False) -> pd.DataFrame:
    """Count what each true class was taken for, as a mean over the repeats.

    Parameters
    ----------
    predictions : DataFrame
        As `levels`, `classifiers` or `compare` gives it with ``predictions=True``. For one
        subject's matrix, pass only their rows.
    percent : bool
        Whether each row adds up to 100.

    Returns
    -------
    DataFrame
        Indexed by the feature set, the model, any level and ``truth``, with a column for each
        predicted class.
    """
    conditions = checked_conditions(predictions)
    matrices = {}
    for keys, rows in grouped(predictions, conditions):
        if not (classes := _classes(keys, rows)):
            raise ValueError("a regression has no confusion matrix")
        truth, predicted = _truth_and_prediction(rows, classes)
        counts = _confusion_counts(truth, predicted, len(classes)) / rows["repeat"].nunique()
        labels = pd.Index(classes)
        matrix = pd.DataFrame(counts, labels.rename("truth"), labels.rename("prediction"))
        if percent:
            matrix = 100 * matrix.div(matrix.sum(axis=1), axis=0)
        matrices[*keys.values()] = matrix
    return pd.concat(matrices, names=conditions)


def chance(predictions: pd.DataFrame) -> pd.DataFrame:
    """Give what the best constant answer scores on the test windows, all pooled.

    For the dependent protocol, each subject has a constant of their own.

    Parameters
    ----------
    predictions : DataFrame
        As any protocol gives it with ``predictions=True``.

    Returns
    -------
    DataFrame
        A row for each level or protocol: the ``windows``, then each class's count in ``classes``,
        ``accuracy`` and ``balanced_accuracy``, or else ``mae`` and ``rmse``.
    """
    results = []
    checked_conditions(predictions)
    conditions = [name for name in ("protocol", "level") if name in predictions]
    for keys, rows in grouped(predictions, conditions):
        truth = rows.drop_duplicates("window")["truth"]
        result = keys | {"windows": len(truth)}
        if classes := _classes(keys, rows):
            counts = truth.value_counts().reindex(classes).dropna()
            result["classes"] = ", ".join(f"{label_text(k)}: {n:,.0f}" for k, n in counts.items())
        metrics = ["accuracy", "balanced_accuracy"] if classes else REGRESSION_METRICS
        means = pd.DataFrame([table[metrics].mean() for table in constant_scores(keys, rows, None)])
        results.append(result | dict(means.max() if classes else means.min()))
    return pd.DataFrame(results)


def constant_scores(
    keys: dict[str, Any], predictions: pd.DataFrame, by: Literal["subject"] | None
) -> list[pd.DataFrame]:
    """Score each constant answer that could be the best, on the windows of one result."""
    rows = predictions.drop_duplicates("window")[[*keys, "subject", "window", "truth"]]
    answers: list[Any]
    if _classes(keys, predictions):
        answers = rows["truth"].unique().tolist()
    else:
        # A model of one subject learns their usual level from no feature at all.
        groups = rows["subject"] if keys["protocol"] == "dependent" else np.zeros(len(rows))
        answers = [rows["truth"].groupby(groups).transform(how) for how in ("median", "mean")]
    return [score(rows.assign(repeat=0, prediction=answer), by) for answer in answers]


def positive_class(predictions: pd.DataFrame) -> object:
    """Give the class that sensitivity is about, or None unless there are two."""
    classes = _classes({}, predictions)
    return classes[1] if len(classes) == 2 else None


def same_windows(predictions: pd.DataFrame) -> pd.DataFrame:
    """Keep the predictions of the windows that every set, model and protocol has tested.

    Parameters
    ----------
    predictions : DataFrame
        Those of several calls on the same table, joined by ``pandas.concat``.

    Returns
    -------
    DataFrame
    """
    compared = [
        name for name in checked_conditions(predictions) if name not in ("level", "cluster")
    ]
    rows = predictions.reset_index(drop=True)
    if (rows.groupby("window")[["subject", "truth"]].nunique() > 1).any(axis=None):
        raise ValueError("the predictions must come from one table, with the same labels")
    methods = rows.groupby(compared, dropna=False).ngroup()
    windows = [rows[name] for name in ("level", "window") if name in rows]
    shared = rows[methods.groupby(windows, dropna=False).transform("nunique") == methods.nunique()]
    if shared.empty:
        raise ValueError("no window was tested by every set, model and protocol")
    return shared
