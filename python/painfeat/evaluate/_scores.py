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
METRICS = [*CLASS_METRICS, "mae", "rmse"]
TIMES = ["fit_s", "extract_us"]
_RESTING = ("baseline", "rest", "bl1")


def resting(classes: list[Any]) -> list[Any]:
    """Give the labels whose names mean rest."""
    return [name for name in classes if str(name).lower() in _RESTING]


def is_predictions(table: pd.DataFrame) -> bool:
    """Tell predictions from scores."""
    return {"truth", "prediction", "window", "subject", "repeat"} <= set(table)


def conditions_of(table: pd.DataFrame) -> list[str]:
    """Give those of its columns that tell one result from another."""
    return [name for name in CONDITIONS if name in table]


def grouped(table: pd.DataFrame, by: list[str]) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
    """Give each group's keys and rows, in the table's order."""
    for keys, rows in table.groupby(by, sort=False, dropna=False) if by else [((), table)]:
        yield dict(zip(by, keys, strict=True)), rows


def _checked(predictions: pd.DataFrame) -> list[str]:
    if not (isinstance(predictions, pd.DataFrame) and is_predictions(predictions)):
        raise ValueError("expected what a protocol gives with predictions=True")
    return conditions_of(predictions)


def _classes(keys: dict[str, Any], rows: pd.DataFrame) -> list[Any]:
    """Give a result's labels, with the negative one of two first. A regression has none."""
    if pd.notna(keys.get("protocol")):
        return []
    classes = sorted({*rows["truth"].unique().tolist(), *rows["prediction"].unique().tolist()})
    if pd.notna(keys.get("level")):
        return [*(own for own in classes if own != keys["level"]), keys["level"]]
    return sorted(classes, key=lambda own: len(classes) == 2 and own not in resting(classes))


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
    units = [] if by is None else [one_of("by", by, ("subject", "fold"))]
    scores = []
    for keys, rows in grouped(predictions, _checked(predictions)):
        classes = _classes(keys, rows)
        truth, predicted = rows["truth"].to_numpy(), rows["prediction"].to_numpy()
        if classes:
            truth, predicted = (pd.Index(classes).get_indexer(own) for own in (truth, predicted))
        shares = rows.reindex(columns=[probability_of(own) for own in classes]).to_numpy(float)
        times = {name: rows[name].to_numpy() for name in TIMES if name in rows}
        for unit, own in rows.groupby(["repeat", *units]).indices.items():
            own_keys = dict(zip(["repeat", *units], unit if units else [unit], strict=True))  # type: ignore[arg-type]
            metrics = (
                _class_metrics(truth[own], predicted[own], shares[own])
                if classes
                else _errors(predicted[own] - truth[own])
            )
            spent = {name: values[own].mean() for name, values in times.items()}
            scores.append(keys | own_keys | {"windows": len(own)} | metrics | spent)
    return pd.DataFrame(scores)


def _errors(errors: NDArray[Any]) -> dict[str, float]:
    return {"mae": np.abs(errors).mean(), "rmse": np.sqrt(np.square(errors).mean())}


def _counts(truth: NDArray[Any], predicted: NDArray[Any], classes: int) -> NDArray[np.intp]:
    return np.bincount(truth * classes + predicted, minlength=classes**2).reshape(classes, classes)


def _class_metrics(
    truth: NDArray[Any], predicted: NDArray[Any], shares: NDArray[Any]
) -> dict[str, float]:
    counts = _counts(truth, predicted, shares.shape[1])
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
        if not np.isnan(shares[:, positives]).any():
            areas = [roc_auc_score(truth == own, shares[:, own]) for own in positives]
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
    conditions, matrices = _checked(predictions), {}
    for keys, rows in grouped(predictions, conditions):
        if not (classes := pd.Index(_classes(keys, rows))).size:
            raise ValueError("a regression has no confusion matrix")
        truth, predicted = (classes.get_indexer(rows[name]) for name in ("truth", "prediction"))
        counts = _counts(truth, predicted, len(classes)) / rows["repeat"].nunique()
        matrix = pd.DataFrame(counts, classes.rename("truth"), classes.rename("prediction"))
        matrices[*keys.values()] = (
            100 * matrix.div(matrix.sum(axis=1), axis=0) if percent else matrix
        )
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
    return chance_by(predictions, None)


def chance_by(predictions: pd.DataFrame, by: Literal["subject"] | None) -> pd.DataFrame:
    """Score constant answers as the models are scored: pooled, or as a mean over subjects."""
    results = []
    kinds = [name for name in _checked(predictions) if name in ("protocol", "level")]
    for keys, every in grouped(predictions, kinds):
        rows = every.drop_duplicates("window")[[*kinds, "subject", "window", "truth"]]
        truth, own = rows["truth"], dict[str, Any](windows=len(rows))
        answers: list[Any]
        if classes := _classes(keys, every):
            counts = truth.value_counts().reindex(classes).dropna()
            own["classes"] = ", ".join(f"{label_text(k)}: {n:,.0f}" for k, n in counts.items())
            answers, metrics, best = list(counts.index), ["accuracy", "balanced_accuracy"], "max"
        else:
            # A model of one subject learns their usual level from no feature at all.
            known = rows["subject"] if keys["protocol"] == "dependent" else np.zeros(len(rows))
            answers = [truth.groupby(known).transform(usual) for usual in ("median", "mean")]
            metrics, best = ["mae", "rmse"], "min"
        scores = [score(rows.assign(repeat=0, prediction=answer), by) for answer in answers]
        means = pd.DataFrame([table[metrics].mean() for table in scores])
        results.append(keys | own | dict(means.agg(best)))
    return pd.DataFrame(results)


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
    rivals = [name for name in _checked(predictions) if name not in ("level", "cluster")]
    rows = predictions.reset_index(drop=True)
    if (rows.groupby("window")[["subject", "truth"]].nunique() > 1).any(axis=None):
        raise ValueError("the predictions must come from one table, with the same labels")
    rival = rows.groupby(rivals, dropna=False).ngroup()
    places = [rows[name] for name in ("level", "window") if name in rows]
    shared = rows[rival.groupby(places, dropna=False).transform("nunique") == rival.nunique()]
    if shared.empty:
        raise ValueError("no window was tested by every set, model and protocol")
    return shared
