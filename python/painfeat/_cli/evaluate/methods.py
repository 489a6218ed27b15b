"""Describes how a result came about, for a paper's methods."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

from ... import __version__
from ..._features.choice import signal_and_set
from ..._features.quality import REPAIRED
from ..._features.sets import SETS
from ..scoring import baseline_name
from ..sections import Section
from .evaluation import Evaluation

_SOURCES = {
    "Gouverneur et al. 2021": "Comparison of Feature Extraction Methods for Physiological Signals "
    "for Heat-Based Pain Recognition. Sensors 21:4838.",
    "Pouromran et al. 2021": "Exploration of physiological sensors, features, and machine learning "
    "models for pain intensity estimation. PLOS ONE 16:e0254108.",
    "Jang et al. 2015": "Analysis of physiological signals for recognition of boredom, pain, and "
    "surprise emotions. Journal of Physiological Anthropology 34:25.",
    "Fernandez Rojas et al. 2017": "Toward a functional near-infrared spectroscopy-based "
    "monitoring of pain assessment for nonverbal patients. J. Biomed. Opt. 22:106013.",
    "Lubba et al. 2019": "catch22: CAnonical Time-series CHaracteristics. Data Mining and "
    "Knowledge Discovery 33:1821.",
    "Greco et al. 2016": "cvxEDA: a convex optimization approach to electrodermal activity "
    "processing. IEEE Transactions on Biomedical Engineering 63:797.",
    "Posada-Quintero et al. 2016a": "Annals of Biomedical Engineering 44:3124, "
    "doi:10.1007/s10439-016-1606-6.",
    "Posada-Quintero et al. 2016b": "Am. J. Physiol. Regul. Integr. Comp. Physiol. 311:R582, "
    "doi:10.1152/ajpregu.00180.2016.",
    "Charlton et al. 2025": "The MSPTDfast photoplethysmography beat detection algorithm: design, "
    "benchmarking, and open-source distribution. Physiological Measurement 46:035002.",
    "Pedregosa et al. 2011": "Scikit-learn: machine learning in Python. Journal of Machine "
    "Learning Research 12:2825.",
    "Nadeau and Bengio 2003": "Inference for the generalization error. Machine Learning 52:239.",
    "Holm 1979": "A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics 6:65.",
}
_CORRECTED = {
    "reject": "to reject a stretch",
    "accept": "to accept a stretch",
    "add_beat": "to add a beat",
    "remove_beat": "to remove beats",
    "remove_response": "to remove skin conductance responses",
}
_SOURCE_OF_PROTOCOL = {"levels": "Gouverneur et al. 2021", "classifiers": "Jang et al. 2015"}


def describe_protocol(evaluation: Evaluation) -> str:
    """Say what was told from what, and in which folds."""
    options = evaluation.arguments
    folds = evaluation.predictions["fold"].nunique()
    split = "leaving one subject out"
    if evaluation.protocols == ["classifiers"]:
        split = f"in {folds} folds " + (
            "that mix subjects" if options.mix_subjects else "by subject"
        )
    if options.test_subjects:
        split = f"tested on {', '.join(options.test_subjects)} and trained on the others"
    if evaluation.protocols == ["levels"]:
        return f"{baseline_name(evaluation.predictions)} against each level, {split}"
    words = {
        "classifiers": f"all classes, {split}",
        "independent": f"regression, {split}",
        "dependent": f"regression in up to {options.folds or 10} folds within each subject, "
        "none of which splits a run of one label",
        "cluster": "regression by the nearest of 4 clusters of subjects",
    }
    return "; ".join(words[protocol] for protocol in evaluation.protocols)


def methods(evaluation: Evaluation) -> Iterator[Section]:
    """Give the paragraphs with every setting, and then the works that they cite."""
    extraction = [*_extraction(evaluation.record), *_exclusions(evaluation)]
    paragraphs = [" ".join(extraction), " ".join(_scoring(evaluation))]
    yield Section("Methods", paragraphs)
    cited = (name for name in sorted(_SOURCES) if name in " ".join(paragraphs))
    yield Section("References", [f"{name}. {_SOURCES[name]}" for name in cited])


def _settings_text(settings: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{name} = {value:g}" if isinstance(value, float) else f"{name} = {value}"
        for name, value in settings.items()
        if value is not None
    )


def _extraction(record: Mapping[str, Any]) -> Iterator[str]:
    if "parameters" not in record:
        yield "The table has no record of how its features were extracted."
        return
    parameters = record["parameters"]
    sets = record.get("sets") or {name: {} for name in parameters["features"]}
    yield f"Features were extracted with painfeat {record.get('painfeat', '')}."
    if record.get("rates"):
        signals = (
            f"{name} at {' or '.join(sorted({f'{fs:.4g}' for fs in rates}))} Hz"
            for name, rates in record["rates"].items()
        )
        yield f"The recordings had {', '.join(signals)}."
    if window := parameters.get("window"):
        hop = parameters.get("hop")
        yield f"Windows lasted {window:g} s" + (f", and started every {hop:g} s." if hop else ".")
    # Other sentences give these, or they did not apply.
    unsaid = ["features", "window", "hop"]
    if not parameters.get("baseline"):
        unsaid.append("baseline_from")
    yield f"The settings were: {_settings_text(parameters | dict.fromkeys(unsaid))}."
    for name, stored in sets.items():
        definition = SETS.get(signal_and_set(name)[1])
        title = f"{name} ({definition.citation})" if definition and definition.citation else name
        settings = _settings_text(stored.get("settings", {}))
        yield f"The set {title} had {settings}." if settings else f"The set {title} was computed."
    if corrections := record.get("corrections"):
        yield _corrections_text(corrections)
    if not parameters.get("keep_flagged"):
        yield "A window that failed a signal's quality checks got none of that signal's features."


def _exclusions(evaluation: Evaluation) -> Iterator[str]:
    table, is_scored = evaluation.table, evaluation.is_scored
    if left_out := int((~is_scored).sum()):
        yield (
            f"Of {len(table):,} windows, {left_out:,} were left out, as they lacked a label or the "
            "features of a set."
        )
    if "quality" in table and not evaluation.record.get("parameters", {}).get("keep_flagged"):
        is_repaired = table["quality"].astype(str).str.contains(REPAIRED)
        if repaired := int((is_repaired & is_scored).sum()):
            yield f"In {repaired:,} of the windows used, short EDA artefacts were interpolated."


def _corrections_text(corrections: Mapping[str, Any]) -> str:
    made = (f"{count:,} {_CORRECTED[action]}" for action, count in corrections["actions"].items())
    text = f"After inspection, {corrections['count']:,} correction(s) were applied"
    return f"{text}: {', '.join(made)}." if corrections["count"] else f"{text}."


def _scoring(evaluation: Evaluation) -> Iterator[str]:
    options = evaluation.arguments
    rows = evaluation.predictions
    source = _SOURCE_OF_PROTOCOL.get(evaluation.protocols[0], "Pouromran et al. 2021")
    sets = "; ".join(f"{name}, {len(names)} features" for name, names in evaluation.sets.items())
    yield (
        f"The target was {evaluation.target}, and the protocol was {describe_protocol(evaluation)} "
        f"(after {source}). It tested {rows['window'].nunique():,} windows of "
        f"{rows['subject'].nunique()} subjects, the same for each feature set ({sets})."
    )
    if any(map(evaluation.count_lacking_a_signal, evaluation.sets)):
        yield "A window that lacked some of a set's signals got the mean of the others' models."
    if options.impute:
        yield "A window was kept if any set had features for it."
    if evaluation.scale:
        yield "Each feature was standardised within each subject, on all of their windows."
    if options.calibrate is not None:
        is_rest = isinstance(options.calibrate, tuple)
        span = f"span of {'='.join(options.calibrate)}" if is_rest else f"{options.calibrate:g} s"
        yield (
            "Each feature became z / sqrt(1 + z²), by its mean and SD in the usable windows of the "
            f"subject's first {span}. Only later windows were trained on and scored."
        )
    for name, model in evaluation.models.items():
        prepared = "" if model.is_tree else ", after imputation by the median and standardisation"
        yield f"The model {name} was {model.description}{prepared}."
        if options.tune and model.grid:
            origin = (
                "Fernandez Rojas et al. 2017" if model.inner_folds > 3 else "Pouromran et al. 2021"
            )
            yield (
                f"It was tuned in up to {model.inner_folds} folds of the training subjects, or of "
                f"the runs where one subject trained, over {_settings_text(model.grid)} ({origin})."
            )
    if options.top:
        counts = " or ".join(map(str, options.top))
        yield f"The {counts} features of highest importance in a random forest were kept."
    if not evaluation.is_regression:
        yield (
            "Classes weighed by their sizes." if options.unbalanced else "Classes weighed equally."
        )
    averaged = "the mean over subjects of their mean over repeats"
    if not evaluation.has_subject_scores:
        averaged = "the mean over repeats, pooled; subjects were compared by accuracy"
    yield (
        "All of that was fitted on each fold's training windows alone, and other settings were the "
        f"defaults of scikit-learn {version('scikit-learn')} (Pedregosa et al. 2011), through "
        f"painfeat {__version__}. There were {rows['repeat'].nunique()} repeat(s), with seeds from "
        f"{options.seed}. The main metric was {evaluation.metric.replace('_', ' ')}, as "
        f"{averaged}."
    )
    yield (
        "Intervals over subjects, and one-sided t-tests against the best constant answer, allow "
        "for folds that share training subjects (Nadeau and Bengio 2003). Each table's tests were "
        "at 5 %, after correcting for their number (Holm 1979)."
    )
    if options.test and evaluation.compared:
        test = "t-tests" if options.test == "t" else "Wilcoxon signed-rank tests"
        yield f"Differences were tested by two-sided {test}, paired by subject."
