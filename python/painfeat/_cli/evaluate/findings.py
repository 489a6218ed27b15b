"""The tables of an evaluation."""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import Any

import pandas as pd

from ... import evaluate
from ..._model.outputs import label_text
from ..._pipeline.timing import lengths_of
from ...evaluate._scores import METRICS, chance_by, conditions_of, positive_class
from ..sections import Section
from .methods import protocol_words
from .scored import Evaluation

_MOST_NAMED = 12
TOP_FEATURES = 10


def sections(evaluation: Evaluation, extras: Collection[str]) -> Iterator[Section]:
    """Give what every evaluation shows, and then the `extras`."""
    yield scores(evaluation)
    if not evaluation.has_subject_scores and "pooled" not in extras:
        yield from _pooled(evaluation)
    yield from (chance(evaluation), *tests(evaluation), *tuning(evaluation), columns(evaluation))
    for name in extras:
        yield from EXTRAS[name](evaluation)


def rows_of(table: pd.DataFrame) -> list[list[str]]:
    """Word a table's cells."""

    def worded(title: object, cell: Any) -> str:  # noqa: ANN401
        if pd.isna(cell):
            return ""
        if not isinstance(cell, float) or title in ("level", "truth", "first", "second"):
            return label_text(cell)
        is_small = title in ("p", "p_corrected") and cell < 0.001
        return f"{cell:.1e}" if is_small else f"{cell:.3f}"

    cells = table.astype(object).itertuples(index=False)
    return [
        [*map(label_text, table.columns)],
        *(list(map(worded, table.columns, r)) for r in cells),
    ]


def _metrics(evaluation: Evaluation, table: pd.DataFrame) -> list[str]:
    return list(dict.fromkeys([evaluation.metric, *(name for name in METRICS if name in table)]))


def scores(evaluation: Evaluation) -> Section:
    """Give each metric's mean over subjects."""
    summary = evaluate.summary(evaluation.scores)
    table, metrics = (
        summary[[*conditions_of(summary), "subjects", "windows"]],
        _metrics(evaluation, summary),
    )
    for place, metric in enumerate(metrics):
        means, sds = summary[metric], summary[f"{metric}_sd"].map(" ± {:.3f}".format, "ignore")
        spread = means.map("{:.3f}".format, "ignore").astype(object) + sds.astype(object).fillna("")
        table = table.assign(**{metric: spread if place < 2 else means})
    runs = evaluation.scores["repeat"].nunique()
    title = f"{evaluation.target}, {protocol_words(evaluation)}, {runs} run(s)"
    lines = ["Mean ± SD over subjects."]
    if len(evaluation.protocols) > 1:
        lines.append("The protocols are scored on the windows that all of them test.")
    lacking = evaluation.scores["subject"][evaluation.scores[evaluation.metric].isna()].unique()
    if not evaluation.has_subject_scores:
        lines.append(f"No subject has the classes for {evaluation.metric}: see the pooled scores.")
    elif len(lacking):
        lines.append(f"Not in {evaluation.metric}, for lack of a class: {_named(lacking)}.")
    positive = positive_class(evaluation.predictions)
    if evaluation.protocols == ["classifiers"] and positive is not None:
        lines.append(f"The positive class, for sensitivity, is {label_text(positive)}.")
    title += ", calibrated" * (evaluation.arguments.calibrate is not None)
    return Section(title + ", scaled by subject" * evaluation.scale, lines, rows_of(table))


def chance(evaluation: Evaluation) -> Section:
    """Give the class counts, and the scores of a constant answer."""
    by_subject = evaluation.has_subject_scores
    table = chance_by(evaluation.predictions, "subject" if by_subject else None)
    how = "as a mean over subjects" if by_subject else "pooled"
    lines = [f"What the best constant answer scores, {how}."]
    if "dependent" in evaluation.protocols:
        lines.append("In the dependent protocol, each subject has a constant of their own.")
    return Section("Chance", lines, rows_of(table))


def tests(evaluation: Evaluation) -> Iterator[Section]:
    """Compare whatever there are several of."""
    metric = evaluation.metric if evaluation.has_subject_scores else "accuracy"
    test = evaluation.arguments.test
    name = "Paired t-tests" if test == "t" else "Wilcoxon signed-rank tests"
    note = "Paired by subject. p_corrected allows for this table's number of tests (Holm)."
    for between in ("features", "model", "protocol"):
        if between in evaluation.scores and evaluation.scores[between].nunique() > 1:
            table = evaluate.paired_test(evaluation.scores, metric, between=between, test=test)
            yield Section(f"{name} of {metric}, by {between}", [note], rows_of(table))
    if "cluster" in evaluation.protocols and len(evaluation.protocols) > 1:
        table = evaluate.by_cluster(evaluation.predictions, metric, test=test)
        yield Section(f"{name} of {metric}, in each cluster", [note], rows_of(table))


def tuning(evaluation: Evaluation) -> Iterator[Section]:
    """Give the settings that most folds chose."""
    if "tuned" in (rows := evaluation.predictions):
        conditions = conditions_of(rows)
        folds = rows.dropna(subset="tuned").drop_duplicates([*conditions, "repeat", "fold"])
        shares = folds.groupby(conditions, sort=False)["tuned"].value_counts(normalize=True)
        table = shares.rename("share_of_folds").reset_index()
        best = table.loc[table.groupby(conditions, sort=False)["share_of_folds"].idxmax()]
        yield Section("Tuning", ["The most usual choice of the training subjects."], rows_of(best))


def columns(evaluation: Evaluation) -> Section:
    """Say which columns were used, and which were not."""
    lines = [
        f"{name}: {len(own)} column(s), {_named(own, 3)}" for name, own in evaluation.sets.items()
    ]
    features = set(evaluation.stored.features)
    if others := [name for name in evaluation.unused if name not in features]:
        lines.append(f"Not used, unless --features names them: {_named(others, len(others))}")
    if passed := [name for name in evaluation.unused if name in features]:
        lines.append(f"Features not used: {_named(passed, 3)}")
    if lengths_of(evaluation.table) is None:
        lines.append("Without start_s and end_s, nothing checks if lengths give the labels away.")
    return Section("Columns", lines)


def left_out(evaluation: Evaluation) -> Section:
    """Count the windows that were left out, by their reason, and name the subjects that were."""
    reasons, subjects = evaluation.reasons, evaluation.table["subject"]
    lines = [f"{reasons.notna().sum():,} of {len(reasons):,} windows have no features or no label."]
    if gone := sorted(set(subjects) - set(subjects[reasons.isna()]), key=str):
        lines.append(f"No usable window: {_named(gone, len(gone))}.")
    if reasons.isna().all():
        return Section("Left out", lines)
    labels = evaluation.table[evaluation.target]
    counts = reasons.value_counts().rename_axis("reason").to_frame("windows")
    if not evaluation.is_regression:
        by_class = pd.crosstab(reasons, labels).rename(columns=lambda own: f"of {label_text(own)}")
        counts = counts.join(by_class.astype("Int64"))
    return Section("Left out", lines, rows_of(counts.reset_index()))


def _named(names: Iterable[object], most: int = _MOST_NAMED) -> str:
    names = [str(name) for name in names]
    return ", ".join(names[:most]) + f" and {len(names) - most:,} more" * (len(names) > most)


def _pooled(evaluation: Evaluation, by_fold: bool = False) -> Iterator[Section]:
    scored = evaluate.score(evaluation.predictions, "fold" if by_fold else None)
    means = scored.groupby(conditions_of(scored), sort=False)[_metrics(evaluation, scored)].mean()
    title, note = "Pooled", "All subjects' windows together, as a mean over the runs."
    if by_fold:
        title, note = "By fold", "Each fold's windows together, as a mean over the folds."
    yield Section(title, [note], rows_of(means.reset_index()))


def _confusion(evaluation: Evaluation) -> Iterator[Section]:
    matrices = evaluate.confusion(evaluation.predictions, percent=True)
    table = matrices.map("{:.1f}".format, "ignore").rename(
        columns=lambda own: f"as {label_text(own)}"
    )
    yield Section("Confusion", ["In per cent of each true class."], rows_of(table.reset_index()))


def _importance(evaluation: Evaluation) -> Iterator[Section]:
    best = evaluation.importance.groupby("features", sort=False).head(TOP_FEATURES)
    note = "A forest's importance, over training folds. To score a selection, use --top."
    yield Section("Top features", [note], rows_of(best))


def _anova(evaluation: Evaluation) -> Iterator[Section]:
    data, note = _means_of(evaluation, evaluation.used), "Of each subject's mean in each class."
    yield Section("One-way ANOVA", [note], rows_of(evaluate.anova(*data)))
    yield Section("Least significant differences", [note], rows_of(evaluate.post_hoc(*data)))


def _discriminant(evaluation: Evaluation) -> Iterator[Section]:
    for name, own in evaluation.sets.items():
        table = evaluate.discriminant_functions(*_means_of(evaluation, own))
        weights = table.set_index("function").filter(regex="^w_")
        note = "Of each subject's mean in each class. A row tests its function and the later ones."
        yield Section(
            f"Discriminant functions of {name}", [note], rows_of(table.drop(columns=list(weights)))
        )
        turned = weights.rename(columns=lambda own: own[2:]).T.add_prefix("function ")
        yield Section(
            "Their standardised coefficients", (), rows_of(turned.reset_index(names="feature"))
        )


def _means_of(evaluation: Evaluation, names: list[str]) -> tuple[Any, Any, Any]:
    table = evaluation.table[evaluation.reasons.isna()]
    X = pd.DataFrame(table[names].to_numpy(float), columns=names)
    if evaluation.scale:
        X[:] = evaluate.scale_by_subject(X, table["subject"])
    return X, table[evaluation.target], table["subject"]


#: What ``--show`` can add.
EXTRAS: dict[str, Callable[[Evaluation], Iterator[Section]]] = {
    "pooled": _pooled,
    "folds": lambda evaluation: _pooled(evaluation, by_fold=True),
    "confusion": _confusion,
    "importance": _importance,
    "anova": _anova,
    "discriminant": _discriminant,
}
