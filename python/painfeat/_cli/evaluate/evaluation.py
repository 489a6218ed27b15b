"""From the options to the table's sets, and on to their held-out predictions."""

import warnings
from argparse import Namespace
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from ... import evaluate
from ..._pipeline.load import read_features
from ..._pipeline.table_sets import TableSets
from ..._util.parameters import one_of
from ...evaluate._data import ALL, Features
from ...evaluate._guards import refuse_continuous
from ...evaluate._model_spec import model_specs
from ...evaluate._models import CLASSIFIERS, DEFAULT_CLASSIFIER, REGRESSORS
from ...evaluate._scores import CLASS_METRICS, REGRESSION_METRICS
from ...evaluate._summary import chosen_metric
from ..messages import say
from ..option_values import CLASS_PROTOCOLS
from ..scoring import baseline_of, target_of

#: The options that only some protocols have.
_ONLY_WITH = {
    "baseline": ["levels"],
    "folds": ["classifiers", "dependent"],
    "mix_subjects": ["classifiers"],
    "unbalanced": CLASS_PROTOCOLS,
}
#: A gain in balanced accuracy that is worth a word.
_CLEAR_GAIN = 0.03


class Evaluation:
    """A table, what is asked of it, and the results, each made when it is first needed."""

    def __init__(self, arguments: Namespace) -> None:
        self.arguments = arguments
        self.protocols = arguments.protocol
        self.is_regression = self.protocols[0] not in CLASS_PROTOCOLS
        for option, allowed in _ONLY_WITH.items():
            value = getattr(arguments, option)
            if value is not None and value is not False and set(allowed).isdisjoint(self.protocols):
                spelling = option.replace("_", "-")
                raise ValueError(f"--{spelling} goes with --protocol {' or '.join(allowed)}")
        if self.is_regression and "confusion" in arguments.show:
            raise ValueError("--show confusion needs classes, and not a regression")
        metrics = REGRESSION_METRICS if self.is_regression else CLASS_METRICS
        self.metric = chosen_metric(arguments.metric, metrics)
        names = arguments.model or ["svr" if self.is_regression else DEFAULT_CLASSIFIER]
        known = REGRESSORS if self.is_regression else CLASSIFIERS
        self.models = {name: known[one_of("model", name, known)] for name in names}
        # A missing extra, or nothing to tune, must show before the first model's work.
        model_specs(list(self.models), not self.is_regression, arguments.tune, arguments.top)
        if arguments.scale and arguments.calibrate is not None:
            raise ValueError("--calibrate takes the place of --scale: give one of them")
        scales_by_default = self.is_regression and arguments.calibrate is None
        self.scale = scales_by_default if arguments.scale is None else arguments.scale

        self.table = read_features(arguments.table)
        self.record: dict[str, Any] = self.table.attrs.get("painfeat", {})
        self.table_sets = TableSets(self.table.columns, self.record)
        #: The columns of each set.
        self.sets = self._sets()
        #: The columns of all the sets.
        self.used = list(dict.fromkeys(name for columns in self.sets.values() for name in columns))
        self.target = target_of(
            self.table, arguments.target, {*self.table_sets.features, *self.used}
        )
        if self.target in self.used:
            raise ValueError(f"{self.target!r} cannot be both the target and a feature")
        if needs := {"anova", "discriminant"} & {*arguments.show}:
            refuse_continuous(self.table[self.target].dropna().to_numpy(), f"--show {min(needs)}")
        if arguments.calibrate is not None:
            if arguments.impute:
                raise ValueError("--calibrate scores a live model, which has no --impute")
            self.table = evaluate.calibrate(self.table, arguments.calibrate, self.used)
        self.X = {name: self.table[columns] for name, columns in self.sets.items()}
        #: For each window and set, whether it has no feature at all.
        self.is_blank = pd.DataFrame({name: X.isna().all(axis=1) for name, X in self.X.items()})
        self._is_lost = self.is_blank.all(axis=1) if arguments.impute else self.is_blank.any(axis=1)
        #: The windows that have features and a label.
        self.is_scored = ~self._is_lost & self.table[self.target].notna()

    def count_lacking_a_signal(self, name: str) -> int:
        """Count the scored windows in which a set has some of its signals, but not all."""
        signals = self.table_sets.by_signal(self.sets[name]).values()
        lacks_one = np.any([self.X[name][signal].isna().all(axis=1) for signal in signals], axis=0)
        return int((lacks_one & self.is_scored & ~self.is_blank[name]).sum())

    def _sets(self) -> dict[str, list[str]]:
        if chosen := self.arguments.features:
            return {joined: self._columns(joined) for joined in chosen}
        if not self.table_sets.features:
            raise ValueError(
                f"{self.arguments.table} has no known feature set: name columns with --features"
            )
        if unused := self.table_sets.unused():
            say(f"with no record to tell, these are taken for labels: {', '.join(unused)}")
        return {ALL: self.table_sets.all_columns()}

    def _columns(self, joined: str) -> list[str]:
        columns = self.table_sets.chosen(joined)
        for name in columns:
            if not pd.api.types.is_numeric_dtype(self.table[name]):
                raise ValueError(f"column {name!r} does not hold numbers")
        return columns

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions of the windows that every protocol tests."""
        y, runs = self.table[self.target], product(self.protocols, self.models)
        results = [self._run(protocol, model, self.X, y, self.scale) for protocol, model in runs]
        joined = pd.concat(results, ignore_index=True)
        return evaluate.same_windows(joined) if len(self.protocols) > 1 else joined

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each subject's scores in each repeat."""
        return evaluate.score(self.predictions)

    @property
    def has_subject_scores(self) -> bool:
        """Whether any subject has the main metric, as none does if each is of one class."""
        return bool(self.scores[self.metric].notna().any())

    @cached_property
    def compared(self) -> list[str]:
        """Those of the features, the model and the protocol of which there are several."""
        counts = self.scores.filter(["features", "model", "protocol"]).nunique()
        return list(counts.index[counts > 1])

    @property
    def tested_metric(self) -> str:
        """The metric by which subjects are compared."""
        return self.metric if self.has_subject_scores else "accuracy"

    @cached_property
    def scaling_advice(self) -> list[str]:
        """A line if ``--scale`` does clearly better. To save time, one result is run again."""
        arguments, metric = self.arguments, "balanced_accuracy"
        choices = [arguments.model, arguments.scale, arguments.calibrate, arguments.top]
        if self.is_regression or any(choice is not None for choice in choices):
            return []
        # A subject's AUC ignores their offset, so it shows where scaling could gain most.
        best = evaluate.summary(self.scores).sort_values("auc", ascending=False).iloc[0]
        if not best[metric] <= 1 - _CLEAR_GAIN:  # It is NaN if each subject is of one class.
            return []
        X, y = self.X[best["features"]].mask(self._is_lost, axis=0), self.table[self.target]
        if "level" in best:
            y = y.where(y.isin(self.predictions.groupby("level")["truth"].unique()[best["level"]]))
        with warnings.catch_warnings(action="ignore"):  # The first run has given them.
            scaled = self._run(self.protocols[0], DEFAULT_CLASSIFIER, X, y, scale=True)
        result = evaluate.against_chance(scaled).iloc[0]
        if result[metric] < best[metric] + _CLEAR_GAIN or not result["beats_chance"]:
            return []
        return [
            f"{best['features']}: --scale would raise {metric} from {best[metric]:.3f} to "
            f"{result[metric]:.3f}. It reads each subject's whole recording, so it cannot run live."
        ]

    @cached_property
    def importance(self) -> pd.DataFrame:
        """The features of each set, by rank."""
        arguments = self.arguments
        is_tested = self.table["subject"].astype(str).isin(arguments.test_subjects or [])
        table = self.table[self.is_scored & ~is_tested]
        return pd.concat(
            evaluate.importance(
                {name: table[columns]},
                table[self.target],
                table["subject"],
                regression=self.is_regression,
                scale=self.scale,
                times=table if "start_s" in table else None,
                random_state=arguments.seed,
                n_jobs=arguments.jobs,
            )
            for name, columns in self.sets.items()
        )

    def _run(
        self, protocol: str, model: str, X: Features, y: "pd.Series[Any]", scale: bool
    ) -> pd.DataFrame:
        arguments, subjects = self.arguments, self.table["subject"]
        settings: dict[str, Any] = {
            "scale": scale,
            "tune": arguments.tune and bool(self.models[model].grid),
            "top": arguments.top,
            "test_subjects": arguments.test_subjects,
            "times": self.table if "start_s" in self.table else None,
            "impute": arguments.impute,
            "predictions": True,
            "random_state": arguments.seed,
            "n_jobs": arguments.jobs,
            "scheduler": arguments.scheduler,
        }
        for name in ("repeats", "folds"):  # Each protocol has its own default for these.
            if getattr(arguments, name) is not None:
                settings[name] = getattr(arguments, name)
        if self.is_regression:
            settings["protocol"] = protocol
            return evaluate.regression(X, y, subjects, model=model, **settings)
        settings["balanced"] = not arguments.unbalanced
        if protocol == "classifiers":
            settings["by_subject"] = not arguments.mix_subjects
            return evaluate.classifiers(X, y, subjects, models=[model], **settings)
        settings["baseline"] = baseline_of(y, arguments.baseline)
        return evaluate.levels(X, y, subjects, model=model, **settings)
