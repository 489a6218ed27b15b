"""An evaluation as one page."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from ... import plot
from ..._model.outputs import label_text
from ...evaluate._scores import conditions_of, grouped
from ...plot._results import features_by_class
from ..page import picture, write_page
from ..scoring import against_chance, tuning
from ..sections import Picture, Section, first_few
from . import findings
from .evaluation import Evaluation
from .methods import methods

_MOST_PICTURES = 24
_MOST_FEATURES = 120
#: A regression's target with more values than this is drawn in so many ranges.
_MOST_VALUES, _RANGES = 11, 5


def write_report(path: Path, evaluation: Evaluation) -> None:
    """Write the scores with their pictures, all that qualifies them, and the methods."""
    title = f"Evaluation of {evaluation.target} in {evaluation.arguments.table.name}"
    write_page(path, title, list(_sections(evaluation)))


def _sections(evaluation: Evaluation) -> Iterator[Section]:
    scores = findings.scores(evaluation)
    lines = [f"{scores.title}.", *scores.lines]
    yield Section("Scores", lines, scores.rows, list(_score_pictures(evaluation)))
    yield against_chance(evaluation.predictions, evaluation.tested_metric)
    yield from (*findings.tests(evaluation), *tuning(evaluation.predictions))
    yield from findings.EXTRAS["pooled"](evaluation)
    if not evaluation.is_regression:
        yield _confusion(evaluation)
    yield findings.flags(evaluation)
    yield findings.columns(evaluation)
    (best,) = findings.EXTRAS["importance"](evaluation)
    sets = islice(grouped(evaluation.importance, ["features"]), _MOST_PICTURES)
    pictures = [
        picture(keys["features"], plot.importance(rows, findings.TOP_FEATURES))
        for keys, rows in sets
    ]
    yield best._replace(pictures=pictures)
    yield _features_by_class(evaluation)
    for name in evaluation.arguments.show:
        if name not in ("pooled", "confusion", "importance"):
            yield from findings.EXTRAS[name](evaluation)
    yield from methods(evaluation)


def _confusion(evaluation: Evaluation) -> Section:
    """Draw the confusion matrices, and keep their table only if they are too many to draw."""
    (section,) = findings.EXTRAS["confusion"](evaluation)
    results = list(grouped(evaluation.predictions, conditions_of(evaluation.predictions)))
    pictures = [
        picture(", ".join(_captions(keys)), plot.confusion(rows))
        for keys, rows in results[:_MOST_PICTURES]
    ]
    table = section.rows if len(results) > _MOST_PICTURES else ()
    return section._replace(pictures=pictures, rows=table)


def _features_by_class(evaluation: Evaluation) -> Section:
    """Draw the features of the scored windows, the most important first."""
    table, target = evaluation.table[evaluation.is_scored], evaluation.target
    # Importances add up to 1 in each set, so only ranks compare between sets.
    ranks = evaluation.importance.groupby("features").cumcount().to_numpy()
    ranked = evaluation.importance["feature"].iloc[np.argsort(ranks, kind="stable")].unique()
    features = table[ranked].astype(float).replace([np.inf, -np.inf], np.nan)
    drawn = features.dropna(axis=1, how="all").iloc[:, :_MOST_FEATURES]
    values = "as they are in the table" if evaluation.arguments.calibrate is None else "calibrated"
    lines = [
        "A thin line joins one subject's medians, and the thick line is the median of those. "
        f"The most important features come first, and their values are {values}."
    ]
    classes = table[target]
    if evaluation.is_regression and classes.nunique() > _MOST_VALUES:
        ranges = pd.cut(classes, _RANGES, labels=False)
        limits = classes.groupby(ranges).agg(lambda part: f"{part.min():.4g} to {part.max():.4g}")
        classes = ranges.map(limits).astype(pd.CategoricalDtype(limits.drop_duplicates()))
        lines.append(f"{target} is cut into {_RANGES} equally wide ranges.")
    if empty := list(features.columns[features.isna().all()]):
        lines.append(f"Without any value: {first_few(empty, 10)}.")
    if more := len(ranked) - len(empty) - drawn.shape[1]:
        lines.append(
            f"Not drawn: the {more:,} least important. pf.plot.feature_by_level draws any."
        )
    figure = features_by_class(drawn, classes, table["subject"])
    return Section(f"Features by {target}", lines, (), [picture(f"By {target}", figure)])


def _score_pictures(evaluation: Evaluation) -> Iterator[Picture]:
    scores, metric = evaluation.scores, evaluation.tested_metric
    if "top" in scores and scores["top"].nunique() > 1:
        yield picture("By the number of features", plot.scores_by_top(scores, metric))
        scores = scores[scores["top"] == scores["top"].max()]
    levels = grouped(scores, [name for name in ("level", "top") if name in scores])
    for keys, rows in islice(levels, _MOST_PICTURES):
        caption = ", ".join(["Each subject", *_captions(keys)])
        yield picture(caption, plot.scores_by_subject(rows, metric))


def _captions(conditions: dict[str, object]) -> list[str]:
    return [f"{name} {label_text(value)}" for name, value in conditions.items()]
