"""From the options to the table's sets, and on to their held-out predictions."""

from argparse import Namespace
from functools import cached_property
from typing import Any

import pandas as pd

from ... import evaluate
from ..._pipeline.load import read_features
from ..._pipeline.record import KEY_TYPES
from ..._pipeline.table_sets import TableSets
from ..._util.parameters import one_of
from ...evaluate._classification import COMPARED_MODELS
from ...evaluate._data import ALL
from ...evaluate._guards import refuse_scale
from ...evaluate._models import CLASSIFIERS, REGRESSORS
from ...evaluate._recipe import recipes
from ...evaluate._scores import CLASS_METRICS
from ...evaluate._summary import chosen_metric
from ..messages import say
from ..scoring import baseline_of, running, target_of
from ..values import CLASS_PROTOCOLS

#: The options that only some protocols have.
_ONLY_WITH = {
    "baseline": ["levels"],
    "folds": ["classifiers", "dependent"],
    "mix_subjects": ["classifiers"],
    "unbalanced": CLASS_PROTOCOLS,
}


class Evaluation:
    """A table, what is asked of it, and the results, each made when it is first needed."""

    def __init__(self, arguments: Namespace) -> None:
        self.arguments, self.protocols = arguments, arguments.protocol
        self.is_regression = self.protocols[0] not in CLASS_PROTOCOLS
        for option, allowed in _ONLY_WITH.items():
            given = getattr(arguments, option)
            if given is not None and given is not False and not {*allowed} & {*self.protocols}:
                spelling = option.replace("_", "-")
                raise ValueError(f"--{spelling} goes with --protocol {' or '.join(allowed)}")
        if self.is_regression and "confusion" in arguments.show:
            raise ValueError("--show confusion needs classes, and not a regression")
        metrics = ["mae", "rmse"] if self.is_regression else CLASS_METRICS
        self.metric = chosen_metric(arguments.metric, metrics)
        usual = {"levels": ["forest"], "classifiers": COMPARED_MODELS}.get(
            self.protocols[0], ["svr"]
        )
        known = REGRESSORS if self.is_regression else CLASSIFIERS
        self.models = {
            name: known[one_of("model", name, known)] for name in arguments.model or usual
        }
        # A missing extra, or nothing to tune, must show before the first model's work.
        named = [(None, name) for name in self.models]
        recipes(named, is_classifier=not self.is_regression, tune=arguments.tune, top=arguments.top)
        if arguments.scale and arguments.calibrate is not None:
            raise ValueError("--calibrate takes the place of --scale: give one of them")
        is_usual = self.is_regression and arguments.calibrate is None
        self.scale = is_usual if arguments.scale is None else arguments.scale

        self.table = read_features(arguments.table)
        self.record: dict[str, Any] = self.table.attrs.get("painfeat", {})
        self.stored = TableSets(self.table.columns, self.record)
        #: The columns of each set.
        self.sets = self._sets()
        self.target = target_of(self.table, arguments.target, {*self.stored.features, *self.used})
        if self.target in self.used:
            raise ValueError(f"{self.target!r} cannot be both the target and a feature")
        if needs := {"anova", "discriminant"} & {*arguments.show}:
            refuse_scale(self.table[self.target].dropna().to_numpy(), f"--show {min(needs)}")
        if arguments.calibrate is not None:
            if arguments.impute:
                raise ValueError("--calibrate scores a live model, which has no --impute")
            self.table = evaluate.calibrate(self.table, arguments.calibrate, self.used)
        self.X = {name: self.table[columns] for name, columns in self.sets.items()}
        self.labelled = self.table[self.target], self.table["subject"]
        self.times = self.table if "start_s" in self.table else None

    @cached_property
    def used(self) -> list[str]:
        """The columns of all the sets."""
        return list(dict.fromkeys(column for own in self.sets.values() for column in own))

    @property
    def unused(self) -> list[str]:
        """The columns that are neither keys, nor the target, nor in a set."""
        taken = {*KEY_TYPES, self.target, *self.used}
        return [name for name in self.table.columns if name not in taken]

    def _sets(self) -> dict[str, list[str]]:
        if chosen := self.arguments.features:
            return {joined: self._columns(joined) for joined in chosen}
        if not self.stored.features:
            raise ValueError(
                f"{self.arguments.table} has no known feature set: name columns with --features"
            )
        if unused := self.stored.unused():
            say(f"with no record to tell, these are taken for labels: {', '.join(unused)}")
        return {ALL: self.stored.all_columns()}

    def _columns(self, joined: str) -> list[str]:
        columns = self.stored.chosen(joined)
        for name in columns:
            if not pd.api.types.is_numeric_dtype(self.table[name]):
                raise ValueError(f"column {name!r} does not hold numbers")
        return columns

    @cached_property
    def reasons(self) -> "pd.Series[Any]":
        """For each window that is left out, why."""
        is_blank = pd.concat([own.isna().all(axis=1) for own in self.X.values()], axis=1)
        lacks = is_blank.all(axis=1) if self.arguments.impute else is_blank.any(axis=1)
        quality = self.table.get("quality", pd.Series("ok", self.table.index)).astype(object)
        why = quality.where(quality.notna() & (quality != "ok"), "no features").where(lacks)
        return why.mask(self.table[self.target].isna(), "no label")

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """The held-out predictions of the windows that every protocol tests."""
        results = [self._run(own, model) for own in self.protocols for model in self.models]
        joined = pd.concat(results, ignore_index=True)
        return evaluate.same_windows(joined) if len(self.protocols) > 1 else joined

    @cached_property
    def scores(self) -> pd.DataFrame:
        """Each subject's."""
        return evaluate.score(self.predictions)

    @property
    def has_subject_scores(self) -> bool:
        """Whether any subject has the main metric, as none does if each is of one class."""
        return bool(self.scores[self.metric].notna().any())

    @cached_property
    def importance(self) -> pd.DataFrame:
        """The features of each set, by rank."""
        given, is_scored = self.arguments, self.reasons.isna()
        if given.test_subjects:
            is_scored &= ~self.table["subject"].astype(str).isin(given.test_subjects)
        y, subjects = (own[is_scored] for own in self.labelled)
        return pd.concat(
            evaluate.importance(
                {name: own[is_scored]},
                y,
                subjects,
                regression=self.is_regression,
                scale=self.scale,
                times=None if self.times is None else self.times[is_scored],
                random_state=given.seed,
                n_jobs=given.jobs,
            )
            for name, own in self.X.items()
        )

    def _run(self, protocol: str, model: str) -> pd.DataFrame:
        given = self.arguments
        settings: dict[str, Any] = running(given)
        settings |= {"scale": self.scale, "times": self.times, "top": given.top}
        settings |= {"test_subjects": given.test_subjects, "impute": given.impute}
        settings["tune"] = given.tune and bool(self.models[model].grid)
        for name in ("repeats", "folds"):
            settings |= {} if getattr(given, name) is None else {name: getattr(given, name)}
        if self.is_regression:
            settings["protocol"] = protocol
            return evaluate.regression(self.X, *self.labelled, model=model, **settings)
        settings["balanced"] = not given.unbalanced
        if protocol == "classifiers":
            settings["by_subject"] = not given.mix_subjects
            return evaluate.classifiers(self.X, *self.labelled, models=[model], **settings)
        settings["baseline"] = baseline_of(self.table[self.target], given.baseline)
        return evaluate.levels(self.X, *self.labelled, model=model, **settings)
