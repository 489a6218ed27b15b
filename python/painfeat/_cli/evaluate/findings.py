"""The tables of an evaluation."""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import pandas as pd

from ... import evaluate
from ..._model.outputs import label_text
from ..._pipeline.timing import lengths_of
from ...evaluate._scores import chance_by, conditions_of, metrics_of, positive_class
from ..scoring import labels_and_features
from ..sections import Section, first_few
from .evaluation import Evaluation
from .methods import describe_protocol

TOP_FEATURES = 10


def sections(evaluation: Evaluation, extras: Collection[str]) -> Iterator[Section]:
    """Give what every evaluation shows, and then the `extras`."""
    yield scores(evaluation)
    if not evaluation.has_subject_scores and "pooled" not in extras:
        yield from _pooled(evaluation)
    yield from (chance(evaluation), *tests(evaluation), *tuning(evaluation), columns(evaluation))
    for name in extras:
        yield from EXTRAS[name](evaluation)


def _section(title: str, lines: Sequence[str], table: pd.DataFrame) -> Section:
    """Give a section with the table's titles and cells as text."""
    rows = [[label_text(name) for name in table.columns]]
    for cells in table.astype(object).itertuples(index=False):
        rows.append(list(map(_cell_text, table.columns, cells)))
    return Section(title, lines, rows)


def _cell_text(column: object, cell: Any) -> str:  # noqa: ANN401
    if pd.isna(cell):
        return ""
    if not isinstance(cell, float) or column in ("level", "truth", "first", "second"):
        return label_text(cell)
    return f"{cell:.1e}" if column in ("p", "p_corrected") and cell < 0.001 else f"{cell:.3f}"


def _metrics(evaluation: Evaluation, table: pd.DataFrame) -> list[str]:
    """Give the table's metrics, with the main one first."""
    return list(dict.fromkeys([evaluation.metric, *metrics_of(table)]))


def scores(evaluation: Evaluation) -> Section:
    """Give each metric's mean over subjects, and the SD of the first two."""
    summary = evaluate.summary(evaluation.scores)
    metrics = _metrics(evaluation, summary)
    table = summary[[*conditions_of(summary), "subjects", "windows", *metrics]].copy()
    for metric in metrics[:2]:
        means = summary[metric].map("{:.3f}".format, "ignore").astype(object)
        sds = summary[f"{metric}_sd"].map(" ± {:.3f}".format, "ignore").astype(object)
        table[metric] = means + sds.fillna("")
    runs = evaluation.scores["repeat"].nunique()
    title = f"{evaluation.target}, {describe_protocol(evaluation)}, {runs} run(s)"
    lines = ["Mean ± SD over subjects."]
    if len(evaluation.protocols) > 1:
        lines.append("The protocols are scored on the windows that all of them test.")
    lacking = evaluation.scores["subject"][evaluation.scores[evaluation.metric].isna()].unique()
    if not evaluation.has_subject_scores:
        lines.append(f"No subject has the classes for {evaluation.metric}: see the pooled scores.")
    elif len(lacking):
        lines.append(f"Not in {evaluation.metric}, for lack of a class: {first_few(lacking, 12)}.")
    positive = positive_class(evaluation.predictions)
    if evaluation.protocols == ["classifiers"] and positive is not None:
        lines.append(f"The positive class, for sensitivity, is {label_text(positive)}.")
    if evaluation.arguments.calibrate is not None:
        title += ", calibrated"
    if evaluation.scale:
        title += ", scaled by subject"
    return _section(title, lines, table)


def chance(evaluation: Evaluation) -> Section:
    """Give the class counts, and the scores of a constant answer."""
    by_subject = evaluation.has_subject_scores
    table = chance_by(evaluation.predictions, "subject" if by_subject else None)
    how = "as a mean over subjects" if by_subject else "pooled"
    lines = [f"What the best constant answer scores, {how}."]
    if "dependent" in evaluation.protocols:
        lines.append("In the dependent protocol, each subject has a constant of their own.")
    return _section("Chance", lines, table)


def tests(evaluation: Evaluation) -> Iterator[Section]:
    """Compare the feature sets, the models and the protocols, where there are several."""
    metric = evaluation.tested_metric
    test = evaluation.arguments.test
    name = "Paired t-tests" if test == "t" else "Wilcoxon signed-rank tests"
    note = "Paired by subject. p_corrected allows for this table's number of tests (Holm)."
    for between in ("features", "model", "protocol"):
        if between in evaluation.scores and evaluation.scores[between].nunique() > 1:
            table = evaluate.paired_test(evaluation.scores, metric, between=between, test=test)
            yield _section(f"{name} of {metric}, by {between}", [note], table)
    if "cluster" in evaluation.protocols and len(evaluation.protocols) > 1:
        table = evaluate.by_cluster(evaluation.predictions, metric, test=test)
        yield _section(f"{name} of {metric}, in each cluster", [note], table)


def tuning(evaluation: Evaluation) -> Iterator[Section]:
    """Give the settings that most folds chose."""
    if "tuned" in (rows := evaluation.predictions):
        conditions = conditions_of(rows)
        folds = rows.dropna(subset="tuned").drop_duplicates([*conditions, "repeat", "fold"])
        frequencies = folds.groupby(conditions, sort=False)["tuned"].value_counts(normalize=True)
        table = frequencies.rename("share_of_folds").reset_index()
        best = table.loc[table.groupby(conditions, sort=False)["share_of_folds"].idxmax()]
        yield _section("Tuning", ["The most usual choice of the training subjects."], best)


def columns(evaluation: Evaluation) -> Section:
    """Say which columns were used, and which were not."""
    lines = [
        f"{name}: {len(names)} column(s), {first_few(names, 3)}"
        for name, names in evaluation.sets.items()
    ]
    taken = {evaluation.target, *evaluation.used}
    unused = [name for name in labels_and_features(evaluation.table) if name not in taken]
    features = set(evaluation.table_sets.features)
    if others := [name for name in unused if name not in features]:
        lines.append(f"Not used, unless --features names them: {', '.join(map(str, others))}")
    if unused_features := [name for name in unused if name in features]:
        lines.append(f"Features not used: {first_few(unused_features, 3)}")
    if lengths_of(evaluation.table) is None:
        lines.append("Without start_s and end_s, nothing checks if lengths give the labels away.")
    return Section("Columns", lines)


def left_out(evaluation: Evaluation) -> Section:
    """Count the windows that were left out, by their reason, and name the subjects that were."""
    reasons, subjects = evaluation.why_left_out, evaluation.table["subject"]
    lines = [f"{reasons.notna().sum():,} of {len(reasons):,} windows have no features or no label."]
    if gone := sorted(set(subjects) - set(subjects[reasons.isna()]), key=str):
        lines.append(f"No usable window: {', '.join(map(str, gone))}.")
    if reasons.isna().all():
        return Section("Left out", lines)
    labels = evaluation.table[evaluation.target]
    counts = reasons.value_counts().rename_axis("reason").to_frame("windows")
    if not evaluation.is_regression:
        by_class = pd.crosstab(reasons, labels).rename(columns=label_text).add_prefix("of ")
        counts = counts.join(by_class.astype("Int64"))
    return _section("Left out", lines, counts.reset_index())


def _pooled(evaluation: Evaluation, by_fold: bool = False) -> Iterator[Section]:
    scored = evaluate.score(evaluation.predictions, "fold" if by_fold else None)
    means = scored.groupby(conditions_of(scored), sort=False)[_metrics(evaluation, scored)].mean()
    title, note = "Pooled", "All subjects' windows together, as a mean over the runs."
    if by_fold:
        title, note = "By fold", "Each fold's windows together, as a mean over the folds."
    yield _section(title, [note], means.reset_index())


def _confusion(evaluation: Evaluation) -> Iterator[Section]:
    matrices = evaluate.confusion(evaluation.predictions, percent=True)
    table = matrices.map("{:.1f}".format, "ignore").rename(columns=label_text).add_prefix("as ")
    yield _section("Confusion", ["In per cent of each true class."], table.reset_index())


def _importance(evaluation: Evaluation) -> Iterator[Section]:
    best = evaluation.importance.groupby("features", sort=False).head(TOP_FEATURES)
    note = "A forest's importance, over training folds. To score a selection, use --top."
    yield _section("Top features", [note], best)


def _anova(evaluation: Evaluation) -> Iterator[Section]:
    data = _analysis_input(evaluation, evaluation.used)
    note = "Of each subject's mean in each class."
    yield _section("One-way ANOVA", [note], evaluate.anova(**data))
    yield _section("Least significant differences", [note], evaluate.post_hoc(**data))


def _discriminant(evaluation: Evaluation) -> Iterator[Section]:
    note = "Of each subject's mean in each class. A row tests its function and the later ones."
    for name, names in evaluation.sets.items():
        table = evaluate.discriminant_functions(**_analysis_input(evaluation, names))
        weights = table.set_index("function").filter(regex="^w_")
        yield _section(
            f"Discriminant functions of {name}", [note], table.drop(columns=list(weights))
        )
        by_feature = weights.rename(columns=lambda column: column.removeprefix("w_")).T
        by_feature = by_feature.add_prefix("function ").reset_index(names="feature")
        yield _section("Their standardised coefficients", (), by_feature)


def _analysis_input(evaluation: Evaluation, names: list[str]) -> dict[str, Any]:
    """Give the arguments of `anova` and its like, for these columns of the usable windows."""
    table = evaluation.table[evaluation.why_left_out.isna()]
    X = pd.DataFrame(table[names].to_numpy(float), columns=names)
    if evaluation.scale:
        X[:] = evaluate.scale_by_subject(X, table["subject"])
    return {"X": X, "y": table[evaluation.target], "subjects": table["subject"]}


#: What ``--show`` can add.
EXTRAS: dict[str, Callable[[Evaluation], Iterator[Section]]] = {
    "pooled": _pooled,
    "folds": lambda evaluation: _pooled(evaluation, by_fold=True),
    "confusion": _confusion,
    "importance": _importance,
    "anova": _anova,
    "discriminant": _discriminant,
}
