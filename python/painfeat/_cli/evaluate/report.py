"""An evaluation as one page."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import pandas as pd

from ... import plot
from ..._model.outputs import label_text
from ...evaluate._scores import conditions_of, grouped
from ..page import picture, write_page
from ..sections import Picture, Section
from . import findings
from .methods import methods
from .scored import Evaluation

_MOST_PICTURES = 24


def write_report(path: Path, evaluation: Evaluation) -> None:
    """Write the scores with their pictures, all that qualifies them, and the methods."""
    title = f"Evaluation of {evaluation.target} in {evaluation.arguments.table.name}"
    write_page(path, title, list(_sections(evaluation)))


def _sections(evaluation: Evaluation) -> Iterator[Section]:
    scores = findings.scores(evaluation)
    yield Section(
        "Scores", [f"{scores.title}.", *scores.lines], scores.rows, _of_scores(evaluation)
    )
    yield findings.chance(evaluation)
    yield from findings.tests(evaluation)
    yield from findings.tuning(evaluation)
    yield from findings.EXTRAS["pooled"](evaluation)
    if not evaluation.is_regression:
        (matrices,) = findings.EXTRAS["confusion"](evaluation)
        each = list(islice(_each(evaluation.predictions), _MOST_PICTURES + 1))
        pictures = [picture(name, plot.confusion(rows)) for name, rows in each[:_MOST_PICTURES]]
        yield matrices._replace(
            pictures=pictures, rows=matrices.rows if len(each) > len(pictures) else ()
        )
    yield findings.left_out(evaluation)
    yield findings.columns(evaluation)
    (best,) = findings.EXTRAS["importance"](evaluation)
    sets = islice(grouped(evaluation.importance, ["features"]), _MOST_PICTURES)
    pictures = [
        picture(keys["features"], plot.importance(own, findings.TOP_FEATURES)) for keys, own in sets
    ]
    yield best._replace(pictures=pictures)
    for name in evaluation.arguments.show:
        if name not in ("pooled", "confusion", "importance"):
            yield from findings.EXTRAS[name](evaluation)
    yield from methods(evaluation)


def _each(predictions: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for keys, rows in grouped(predictions, conditions_of(predictions)):
        yield ", ".join(f"{name} {label_text(own)}" for name, own in keys.items()), rows


def _of_scores(evaluation: Evaluation) -> list[Picture]:
    scores, pictures = evaluation.scores, []
    metric = evaluation.metric if evaluation.has_subject_scores else "accuracy"
    if "top" in scores and scores["top"].nunique() > 1:
        pictures.append(picture("By the number of features", plot.scores_by_top(scores, metric)))
        scores = scores[scores["top"] == scores["top"].max()]
    levels = grouped(scores, [name for name in ("level", "top") if name in scores])
    for keys, own in islice(levels, _MOST_PICTURES):
        which = "".join(f", {name} {label_text(value)}" for name, value in keys.items())
        pictures.append(picture(f"Each subject{which}", plot.scores_by_subject(own, metric)))
    return pictures
