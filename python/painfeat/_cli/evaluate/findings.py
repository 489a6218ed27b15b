"""The tables of an evaluation."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import pandas as pd

from ... import evaluate
from ..._model.outputs import label_text
from ..._pipeline.timing import lengths_of
from ...evaluate._scores import conditions_of, metrics_of, positive_class
from ..scoring import against_chance, labels_and_features, table_section, tuning
from ..sections import Section, first_few
from .evaluation import Evaluation
from .methods import describe_protocol

TOP_FEATURES = 10


def sections(evaluation: Evaluation, extras: Collection[str]) -> Iterator[Section]:
    """Give what every evaluation shows, and then the `extras`."""
    yield scores(evaluation)
    if not evaluation.has_subject_scores and "pooled" not in extras:
        yield from _pooled(evaluation)
    yield against_chance(evaluation.predictions, evaluation.tested_metric)
    yield from (*tests(evaluation), *tuning(evaluation.predictions), columns(evaluation))
    for name in extras:
        yield from EXTRAS[name](evaluation)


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
    repeats = evaluation.scores["repeat"].nunique()
    title = f"{evaluation.target}, {describe_protocol(evaluation)}, {repeats} repeat(s)"
    lines = ["Mean ± SD over subjects."]
    if not evaluation.is_regression:
        counts = evaluate.chance(evaluation.predictions)["classes"]
        lines.append(f"Windows (class: count): {'; '.join(counts)}.")
    lines += _which_windows(evaluation)
    lacking = evaluation.scores["subject"][evaluation.scores[evaluation.metric].isna()].unique()
    if not evaluation.has_subject_scores:
        lines.append(f"No subject has the classes for {evaluation.metric}: see the pooled scores.")
    elif len(lacking):
        lines.append(f"Not in {evaluation.metric}, for lack of a class: {first_few(lacking, 12)}.")
    positive = positive_class(evaluation.predictions)
    if evaluation.protocols == ["classifiers"] and positive is not None:
        lines.append(f"The positive class, for sensitivity, is {label_text(positive)}.")
    lines += evaluation.scaling_advice
    if evaluation.arguments.calibrate is not None:
        title += ", calibrated"
    if evaluation.scale:
        title += ", scaled by subject"
    return table_section(title, lines, table)


def _which_windows(evaluation: Evaluation) -> Iterator[str]:
    """Say whether the sets had the same windows, and where one had only some of its signals."""
    if evaluation.arguments.test and not evaluation.compared:
        yield "--test has nothing to compare: give several --features or --model, with commas."
    if len(evaluation.protocols) > 1:
        yield "The protocols are scored on the windows that all of them test."
    if len(evaluation.sets) > 1:
        hint = "" if evaluation.arguments.test else " --test t compares them."
        yield f"The sets are scored on the same windows.{hint}"
    is_described = ~evaluation.is_blank.all(axis=1) & evaluation.table[evaluation.target].notna()
    fate = "They are left out of every set, unless you give --impute"
    if evaluation.arguments.impute:
        fate = "It guesses there"
    for name in evaluation.sets:
        if blank := (evaluation.is_blank[name] & is_described).sum():
            yield f"{name}: no features in {blank:,} window(s) that other sets have. {fate}."
        if partial := evaluation.count_lacking_a_signal(name):
            yield f"{name}: {partial:,} window(s) lack a signal, and are predicted from the others."


def tests(evaluation: Evaluation) -> Iterator[Section]:
    """Compare the feature sets, the models and the protocols, if the user asked for that."""
    metric, test = evaluation.tested_metric, evaluation.arguments.test
    if test is None:
        return
    name = "Paired t-tests" if test == "t" else "Wilcoxon signed-rank tests"
    note = "Paired by subject. p_corrected allows for this table's number of tests (Holm)."
    for between in evaluation.compared:
        table = evaluate.paired_test(evaluation.scores, metric, between=between, test=test)
        yield table_section(f"{name} of {metric}, by {between}", [note], table)
    if "cluster" in evaluation.protocols and len(evaluation.protocols) > 1:
        table = evaluate.by_cluster(evaluation.predictions, metric, test=test)
        yield table_section(f"{name} of {metric}, in each cluster", [note], table)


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


def flags(evaluation: Evaluation) -> Section:
    """Count the windows that have each flag, and those of them that were left out."""
    table, is_scored = evaluation.table, evaluation.is_scored
    lines = [f"{(~is_scored).sum():,} of {len(table):,} windows have no features or no label."]
    if gone := sorted(set(table["subject"]) - set(table["subject"][is_scored]), key=str):
        lines.append(f"No usable window: {', '.join(map(str, gone))}.")
    if "quality" not in table:
        return Section("Flags", lines)
    has_flag = table["quality"].astype("string").str.get_dummies("+")
    counts = pd.DataFrame({"windows": has_flag.sum(), "left out": has_flag[~is_scored].sum()})
    if not evaluation.is_regression:
        lines.append("A flag that goes with one class can itself raise a score.")
        by_class = has_flag.groupby(table[evaluation.target]).sum().T
        counts = counts.join(by_class.rename(columns=label_text).add_prefix("of "))
    return table_section("Flags", lines, counts.reset_index(names="flag"))


def _pooled(evaluation: Evaluation, by_fold: bool = False) -> Iterator[Section]:
    scored = evaluate.score(evaluation.predictions, "fold" if by_fold else None)
    means = scored.groupby(conditions_of(scored), sort=False)[_metrics(evaluation, scored)].mean()
    title, note = "Pooled", "All subjects' windows together, as a mean over the runs."
    if by_fold:
        title, note = "By fold", "Each fold's windows together, as a mean over the folds."
    yield table_section(title, [note], means.reset_index())


def _confusion(evaluation: Evaluation) -> Iterator[Section]:
    matrices = evaluate.confusion(evaluation.predictions, percent=True)
    table = matrices.map("{:.1f}".format, "ignore").rename(columns=label_text).add_prefix("as ")
    yield table_section("Confusion", ["In per cent of each true class."], table.reset_index())


def _importance(evaluation: Evaluation) -> Iterator[Section]:
    best = evaluation.importance.groupby("features", sort=False).head(TOP_FEATURES)
    note = "A forest's importance, over training folds. To score a selection, use --top."
    yield table_section("Top features", [note], best)


def _anova(evaluation: Evaluation) -> Iterator[Section]:
    data = _analysis_input(evaluation, evaluation.used)
    note = "Of each subject's mean in each class."
    yield table_section("One-way ANOVA", [note], evaluate.anova(**data))
    yield table_section("Least significant differences", [note], evaluate.post_hoc(**data))


def _discriminant(evaluation: Evaluation) -> Iterator[Section]:
    note = "Of each subject's mean in each class. A row tests its function and the later ones."
    for name, names in evaluation.sets.items():
        table = evaluate.discriminant_functions(**_analysis_input(evaluation, names))
        weights = table.set_index("function").filter(regex="^w_")
        yield table_section(
            f"Discriminant functions of {name}", [note], table.drop(columns=list(weights))
        )
        by_feature = weights.rename(columns=lambda column: column.removeprefix("w_")).T
        by_feature = by_feature.add_prefix("function ").reset_index(names="feature")
        yield table_section("Their standardised coefficients", (), by_feature)


def _analysis_input(evaluation: Evaluation, names: list[str]) -> dict[str, Any]:
    """Give the arguments of `anova` and its like, for these columns of the usable windows."""
    table = evaluation.table[evaluation.is_scored]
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
