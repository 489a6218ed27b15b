"""Words how a result came about, for a paper's methods."""

from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

from ... import __version__
from ..._features.choice import signal_and_set
from ..._features.sets import SETS
from ..scoring import baseline_name
from ..sections import Section
from .scored import Evaluation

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
    "Charlton et al. 2025": "The MSPTDfast photoplethysmography beat detection algorithm. "
    "Physiological Measurement 46:035002.",
    "Pedregosa et al. 2011": "Scikit-learn: machine learning in Python. Journal of Machine "
    "Learning Research 12:2825.",
    "Holm 1979": "A simple sequentially rejective multiple test procedure. Scandinavian Journal of "
    "Statistics 6:65.",
}
_SOURCE_OF_PROTOCOL = {"levels": "Gouverneur et al. 2021", "classifiers": "Jang et al. 2015"}


def protocol_words(evaluation: Evaluation) -> str:
    """Say what was told from what, and in which folds."""
    given, folds = evaluation.arguments, evaluation.predictions["fold"].nunique()
    split = "leaving one subject out"
    if evaluation.protocols == ["classifiers"]:
        split = f"in {folds} folds " + ("that mix subjects" if given.mix_subjects else "by subject")
    if given.test_subjects:
        split = f"tested on {', '.join(given.test_subjects)} and trained on the others"
    if evaluation.protocols == ["levels"]:
        return f"{baseline_name(evaluation.predictions)} against each level, {split}"
    words = {
        "classifiers": f"all classes, {split}",
        "independent": f"regression, {split}",
        "dependent": f"regression in up to {given.folds or 10} folds within each subject, none of "
        "which splits a run of one label",
        "cluster": "regression by the nearest of 4 clusters of subjects",
    }
    return "; ".join(words[protocol] for protocol in evaluation.protocols)


def methods(evaluation: Evaluation) -> Iterator[Section]:
    """Give the paragraphs with every setting, and then the works that they cite."""
    paragraphs = [" ".join(_extraction(evaluation.record)), " ".join(_scoring(evaluation))]
    yield Section("Methods", paragraphs)
    cited = (name for name in sorted(_SOURCES) if any(name in own for own in paragraphs))
    yield Section("References", [f"{name}. {_SOURCES[name]}" for name in cited])


def _listed(settings: Mapping[str, Any]) -> str:
    stated = ((name, own) for name, own in settings.items() if own is not None)
    return ", ".join(
        f"{name} = {f'{own:g}' if isinstance(own, float) else own}" for name, own in stated
    )


def _extraction(record: Mapping[str, Any]) -> Iterator[str]:
    if "parameters" not in record:
        yield "The table has no record of how its features were extracted."
        return
    parameters = dict(record["parameters"])
    sets = record.get("sets") or {name: {} for name in parameters["features"]}
    yield f"Features were extracted with painfeat {record.get('painfeat', '')}."
    if rates := record.get("rates"):
        each = (
            f"{name} at {' or '.join(sorted({f'{fs:.4g}' for fs in own}))} Hz"
            for name, own in rates.items()
        )
        yield f"The recordings had {', '.join(each)}."
    yield f"The settings were: {_listed({k: v for k, v in parameters.items() if k != 'features'})}."
    for name, own in sets.items():
        entry = SETS.get(signal_and_set(name)[1])
        source, settings = entry and entry.citation, _listed(own.get("settings", {}))
        cited = f" ({source})" * bool(source)
        yield (
            f"The set {name}{cited} had {settings}."
            if settings
            else f"The set {name}{cited} was computed."
        )
    if not parameters.get("keep_flagged"):
        yield "A window that failed a signal's quality checks got none of that signal's features."


def _scoring(evaluation: Evaluation) -> Iterator[str]:
    given, rows = evaluation.arguments, evaluation.predictions
    source = _SOURCE_OF_PROTOCOL.get(evaluation.protocols[0], "Pouromran et al. 2021")
    sets = "; ".join(f"{name}, {len(own)} features" for name, own in evaluation.sets.items())
    yield (
        f"The target was {evaluation.target}, and the protocol was {protocol_words(evaluation)} "
        f"(after {source}). It tested {rows['window'].nunique():,} windows of "
        f"{rows['subject'].nunique()} subjects, the same for each feature set ({sets})."
    )
    if given.impute:
        yield "A window was kept if any set had features for it."
    if evaluation.scale:
        yield "Each feature was standardised within each subject, on all of their windows."
    if given.calibrate is not None:
        is_rest = isinstance(given.calibrate, tuple)
        span = f"span of {'='.join(given.calibrate)}" if is_rest else f"{given.calibrate:g} s"
        yield (
            "Each feature became z / sqrt(1 + z²), by its mean and SD in the usable windows of the "
            f"subject's first {span}. Only later windows were trained on and scored."
        )
    for name, model in evaluation.models.items():
        prepared = "" if model.is_tree else ", after imputation by the median and standardisation"
        yield f"The model {name} was {model.words}{prepared}."
        if given.tune and model.grid:
            origin = (
                "Fernandez Rojas et al. 2017" if model.inner_folds > 3 else "Pouromran et al. 2021"
            )
            yield (
                f"It was tuned in up to {model.inner_folds} folds of the training subjects, or of "
                f"the runs where one subject trained, over {_listed(model.grid)} ({origin})."
            )
    if given.top:
        counts = " or ".join(map(str, given.top))
        yield f"The {counts} features of highest importance in a random forest were kept."
    if not evaluation.is_regression:
        yield "Classes weighed by their sizes." if given.unbalanced else "Classes weighed equally."
    averaged = "the mean over subjects of their mean over runs"
    if not evaluation.has_subject_scores:
        averaged = "the mean over runs, pooled; subjects were compared by accuracy"
    yield (
        "All of that was fitted on each fold's training windows alone, and other settings were the "
        f"defaults of scikit-learn {version('scikit-learn')} (Pedregosa et al. 2011), through "
        f"painfeat {__version__}. There were {rows['repeat'].nunique()} run(s), with seeds from "
        f"{given.seed}. The main metric was {evaluation.metric.replace('_', ' ')}, as "
        f"{averaged}."
    )
    if max(len(evaluation.sets), len(evaluation.models), len(evaluation.protocols)) > 1:
        test = "t-tests" if given.test == "t" else "Wilcoxon signed-rank tests"
        yield (
            f"Differences were tested by two-sided {test}, paired by subject, at 5 % after "
            "correcting for their number (Holm 1979)."
        )
