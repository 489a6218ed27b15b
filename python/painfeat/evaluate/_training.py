"""From a table of features to a model that can be stored."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor

from .. import _core
from .._features.sets import BASELINE_SET
from .._model.calibration import Calibration, checked_calibration
from .._model.model import Model as StoredModel
from .._model.recipe import ModelRecipe
from .._pipeline.table_sets import TableSets
from .._util.arg_names import arg_name
from .._util.parameters import as_names, count, flag
from .._util.types import Names
from .._util.warnings import warn
from . import _calibrating
from ._classification import stratified
from ._data import usable_windows
from ._folds import CrossValidation
from ._fusion import FusedModel, used_by
from ._guards import MOST_CLASSES
from ._model_spec import ModelSpec, model_specs
from ._models import CLASSIFIERS, DEFAULT_CLASSIFIER, REGRESSORS, Estimator, Grid
from ._onnx import as_onnx
from ._regression import independent
from ._scores import metrics_of
from ._significance import against_chance
from ._stored_recipe import checked_record, in_recorded_order, sources_of, window_settings
from ._summary import summary

_FOLDS = 10


def train(
    table: pd.DataFrame,
    target: str,
    *,
    features: Names | None = None,
    model: Estimator = None,
    regression: bool | None = None,
    calibrate: Calibration | None = None,
    balanced: bool = True,
    tune: bool | Grid = False,
    top: int | None = None,
    random_state: int = 0,
    n_jobs: int | None = None,
    scheduler: object = None,
) -> StoredModel:
    """Score a model on subjects that are left out, and then fit it on all, as ``painfeat train``.

    Parameters
    ----------
    table : DataFrame
        As `painfeat.io.extract` or `painfeat.io.read_features` gives it, or some of its rows.
    target : str
        The label to predict.
    features : str or list of str, optional
        Signals, sets or columns, which are used together; by default all. Where some of several
        signals are flagged, the others predict.
    model : str or estimator, optional
        A name such as ``"logistic"`` or ``"linear"``, or anything that skl2onnx converts. The
        default is ``"rank_logistic"`` for classes, and ``"svr"`` for a regression.
    regression : bool, optional
        By default it is one if the model can be nothing else, or the target has over 20 numbers.
    calibrate : float or (str, str), optional
        A subject's first seconds, or the column and value of their rest; see `calibrate`.
    balanced : bool
        Whether each class weighs the same.
    tune : bool or dict
        Whether to search the model's named grid, or which grid, by folds of subjects.
    top : int, optional
        How many of the most important features to keep. Only those are ever computed again.
    random_state, n_jobs, scheduler
        The seed, the most processes, and a Dask cluster for the folds.

    Returns
    -------
    Model
        Its ``recipe["scores"]`` are means over subjects, in up to 10 folds of them for classes, and
        one at a time for a regression. ``low``, ``high`` and ``p`` are those of `against_chance`.
        A single subject gives no score.
    """
    record = checked_record(table)
    calibration = checked_calibration(calibrate)
    has_baseline = bool(record["parameters"]["baseline"])
    if has_baseline and calibration:
        raise ValueError(f"{BASELINE_SET} has its baseline already: drop {arg_name('calibrate')}")
    table_sets = TableSets(table.columns, record)
    if features is None:
        chosen = table_sets.all_columns()
    else:
        chosen = table_sets.chosen("+".join(as_names("features", features)))
    columns = in_recorded_order(chosen, record)
    if target not in table or target in columns:
        others = [name for name in table if name not in table_sets.features]
        raise ValueError(
            f"the target must be a label of the table, got {target!r}. Its "
            f"columns besides the features are {others}"
        )
    is_regression = _is_regression(table[target], model, regression)
    if model is None:
        model = "svr" if is_regression else DEFAULT_CLASSIFIER
    top = None if top is None else count("top", top)
    (spec,) = model_specs(
        [model], is_classifier=not is_regression, tune=tune, top=top, balanced=balanced
    )
    validation = CrossValidation(1, random_state, n_jobs, scheduler)
    windowing = window_settings(table, record)
    sources_of(columns, record)  # This refuses per-sample series now, and not after the fits.
    _require_conversion(spec, len(columns))

    if calibration:
        table = _calibrating.calibrate(table, calibration, columns)
    X = table[columns].astype(float)
    for signal, of_signal in table_sets.by_signal(columns).items():
        X.loc[~_calibrating.is_predictable(table, signal, of_signal), of_signal] = np.nan
    if has_baseline:  # A window whose signals are all flagged has only its baseline's values.
        X.loc[X.loc[:, _core.are_of_state(columns)].isna().all(axis=1)] = np.nan
    data = usable_windows(X, table[target], table["subject"], scale=False, times=table)
    data = data.as_regression() if is_regression else data
    classes = None if is_regression else data.classes()
    scores: dict[str, float] = {"subjects": len(data.subject_names), "windows": len(data.y)}
    if len(data.subject_names) > 1:
        problem = stratified(data, _FOLDS, by_subject=True) if classes else independent(data, None)
        held_out = validation.run(data, [spec], [problem])
        means, test = summary(held_out), against_chance(held_out)[["low", "high", "p"]]
        scores.update(means[metrics_of(means)].join(test).iloc[0].dropna())
    else:
        data.warn_of_lost_labels()
        warn(UserWarning("with one subject, none can be left out: the model has no score"))

    (values,), (by_signal,) = data.sets.values(), data.signals.values()
    y = np.searchsorted(classes, data.y) if classes else data.y
    fitted = spec.fused(values, y, data.subjects, random_state, data.runs, by_signal)
    kept = np.array(columns)[used_by(fitted.joint)].tolist()
    recipe = ModelRecipe(
        fallback=bool(fitted.signals),
        painfeat=_core.VERSION,
        columns=kept,
        calibration=calibration,
        target=target,
        classes=classes,
        model=spec.title,
        scores=scores,
        **sources_of(kept, record),
        **windowing,
    ).trained_on(record.get("revision", 0))
    try:
        return StoredModel(as_onnx(fitted, values, recipe.text()))
    except ValueError as error:
        raise ValueError(f"{spec.title} cannot be stored: {error}") from None


def _is_regression(y: "pd.Series[Any]", model: Estimator, stated: bool | None) -> bool:
    if stated is not None:
        return flag("regression", stated)
    if model is not None and not isinstance(model, str):
        return bool(is_regressor(model))
    if (model in REGRESSORS) != (model in CLASSIFIERS):
        return model in REGRESSORS
    return pd.api.types.is_numeric_dtype(y) and y.nunique() > MOST_CLASSES


def _require_conversion(spec: ModelSpec, width: int) -> None:
    """Fit and convert the model on a little noise, so that a failure comes before the long work."""
    rows = np.arange(60 + 2 * width)  # QDA needs more of each class than there are columns.
    X = np.random.default_rng(0).normal(size=(len(rows), width))
    with warnings.catch_warnings(action="ignore"):
        pipeline = replace(spec, grid=None, top=None).fitted(X, rows % 2, rows % 5, 0)
    try:
        as_onnx(FusedModel(pipeline, spec.is_classifier), X, "")
    except ImportError:
        raise
    except Exception as error:  # The converters' errors share no other base.
        raise ValueError(
            f"{spec.title} cannot be stored as ONNX: choose another model, such as forest"
        ) from error
