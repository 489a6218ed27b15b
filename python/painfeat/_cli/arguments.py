"""The command's options."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .._core import TIME_UNITS, Bench
from .._features.processor import MAINS
from .._features.sets import COMPARED, FITTED_SETS, SETS, WINDOW_SETS
from ..bow._presets import PRESETS
from . import option_values as values
from .messages import MISUSED

EXTRA_TABLES = ("pooled", "folds", "confusion", "importance", "anova", "discriminant")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(MISUSED, f"{self.prog}: {message} (see {self.prog} --help)\n")


class _JoinedByCommas(argparse.Action):
    def __call__(self, _: object, given: object, value: object, __: object = None) -> None:
        earlier = getattr(given, self.dest)
        setattr(given, self.dest, f"{earlier},{value}" if earlier else value)


class _Options:
    """Adds options with their help to a command or a group. Each kind of value is declared here."""

    def __init__(self, place: argparse._ActionsContainer) -> None:
        self._place = place
        self.seconds = partial(self, type=float, metavar="S")
        self.hertz = partial(self, type=float, metavar="HZ")
        self.count = partial(self, type=int, metavar="N")
        self.name = partial(self, metavar="NAME")
        self.names = partial(self, type=values.as_names, metavar="NAMES")
        self.file = partial(self, type=Path, metavar="FILE")
        self.switch = partial(self, action="store_true")
        self.yes_or_no = partial(self, action=argparse.BooleanOptionalAction)
        self.inputs = partial(self, "inputs", nargs="+", metavar="INPUT")
        self.output = partial(self, "-o --output", type=Path)
        self.features = partial(self.names, "--features", action="extend", metavar="SETS")

    def __call__(self, flags: str, about: str, **settings: Any) -> None:  # noqa: ANN401
        self._place.add_argument(*flags.split(), help=about, **settings)

    def group(self, title: str, about: str | None = None) -> "_Options":
        return _Options(self._place.add_argument_group(title, about))


def parser(words: Sequence[str] = ()) -> argparse.ArgumentParser:
    """Give the parser. To save time, it knows only the command that `words` start with, if any."""
    root = _Parser(
        prog="painfeat",
        description="Feature extraction for automatic pain recognition. "
        "Research software, not a medical device.",
        epilog="@FILE stands for the options in that file, one on each line.",
    )
    root.add_argument("--version", action="version", version=f"painfeat {__version__}")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", dest="command")

    for name in words[:1] if words and words[0] in _COMMANDS else _COMMANDS:
        add_options, about = _COMMANDS[name]
        place = commands.add_parser(name, help=about, description=about, allow_abbrev=False)
        add_options(_Options(place))
    return root


def _inspect(add: _Options) -> None:
    add.inputs("a recording, or a folder of them")
    add.output("an .html page on which to look at the signals, and to correct them")
    add.names("--signal", "the signals to read (default: all)", action="extend")
    about = "the seconds of the windows that are checked (default: 10)"
    add.seconds("--window", about, default=10.0)
    _add_corrections(add)
    _add_events_from(add)
    _add_subject_from(add)
    _add_heart_options(add)
    _add_reading_options(add)


def _extract(add: _Options) -> None:
    add.output("a .csv or .parquet file", required=True)
    about = (
        f"of {', '.join(SETS)}, with commas between (default: hcf); SIGNAL:SET for one signal's, "
        "as in EDA:hcf,BVP:ppg; or auto for every signal's own"
    )
    add.features(about, type=values.as_set_names)
    _add_set_option(add)
    add("--baseline", "for autonomic: 0,30 or stage=rest", type=values.as_baseline, metavar="SPAN")
    about = "of several such spans, the one before each window (default), or the first for all"
    add("--baseline-from", about, choices=["previous", "first"], default="previous")
    _add_input_and_window_options(add)

    running = add.group("where it runs")
    running.count("--jobs", "the most threads (default: all cores)")
    running("--scheduler", "a Dask cluster that sees the same files", metavar="ADDRESS")


def _evaluate(add: _Options) -> None:
    add.file("table", "what painfeat extract wrote", metavar="TABLE")
    add.features(
        "signals, sets or columns to compare, with commas between; + joins them "
        "(default: all as one)"
    )
    about = (
        "levels: baseline against each level (default); classifiers: all classes at once; or "
        "any of the regressions independent, dependent and cluster, with commas between"
    )
    add.names("--protocol", about, type=values.as_protocols, default="levels")
    add("--baseline", "the level of rest, for levels (default: the lowest number)", metavar="LABEL")
    add.names("--model", "such as forest, lda or svm (default: rank_logistic; regression: svr)")
    add.count("--repeats", "runs with other seeds (default: 5 for levels, else 1)")
    about = "standardise within each subject, an offline method (default: only for regression)"
    add.yes_or_no("--scale", about)
    _add_calibrate(add)
    add.switch("--impute", "keep the windows that only some sets describe")
    _add_scoring_options(add)

    folds = add.group("folds")
    folds.names("--test-subjects", "a fixed split: the others train")
    folds.count("--folds", "for classifiers and dependent (default: 10)")
    about = "for classifiers: let a subject's windows train and test, which flatters a model"
    folds.switch("--mix-subjects", about)
    folds.switch("--tune", "search the papers' grid on the training subjects")
    about = "keep the K most important features; or 1,3,10"
    folds("--top", about, type=values.as_counts, metavar="K")

    results = add.group("results")
    results("--test", "compare each two sets or models by this test", choices=["t", "wilcoxon"])
    about = f"more tables, of {', '.join(EXTRA_TABLES)}"
    results.names("--show", about, type=partial(values.as_some_of, EXTRA_TABLES), default=[])
    results.file("--report", "an .html page with it all, and the methods")


def _compare(add: _Options) -> None:
    about = (
        f"of {', '.join([*WINDOW_SETS, *FITTED_SETS])} (default: {','.join(COMPARED)}); with "
        "several signals also EDA:hcf, or EDA:hcf+BVP:ppg"
    )
    add.features(about, type=values.as_set_names)
    _add_set_option(add)
    add.count("--epochs", "each network's epochs (default: 50)", default=50)
    add.count("--repeats", "runs with other seeds (default: 5)", default=5)
    add("--baseline", "the level of rest (default: the lowest number)", metavar="LABEL")
    about = "levels: the baseline against each (default); classifiers: all classes at once"
    add("--protocol", about, choices=values.CLASS_PROTOCOLS)
    add.name("--model", "such as forest, lda or knn (default: rank_logistic)")
    add.switch("--tune", "search the model's grid on the training subjects")
    add.switch("--sweep", "search the length, words and step of bag_of_words")
    add.names("--test-subjects", "a fixed split: the others train")
    add.switch("--average", "one mean window for each subject and class")
    _add_scoring_options(add)

    about = "The defaults are bag_of_words, classifiers, and 30 s from each stimulus."
    fnirs = add.group("fNIRS files", about)
    fnirs("--preset", "the paper's words, model and channels, at 10 Hz", choices=list(PRESETS))
    fnirs.seconds("--against", "seconds from each stimulus to a block of class rest")
    _add_input_and_window_options(add)


def _train(add: _Options) -> None:
    add.file("table", "what painfeat extract wrote", metavar="TABLE")
    add.output("an .onnx file", required=True)
    _add_fitting_options(add)
    add.features("signals, sets or columns (default: all)")
    add.name("--model", "such as forest or linear (default: rank_logistic; regression: svr)")
    about = "estimate a number (default: for a regressor, or a target of over 20 values)"
    add.yes_or_no("--regression", about)
    _add_calibrate(add)
    add.switch("--scale", argparse.SUPPRESS)  # It is refused, with the reason.
    add.switch("--tune", "search the papers' grid, by folds of subjects")
    add.count("--top", "keep the K most important features", metavar="K")


def _predict(add: _Options) -> None:
    add.file("model", "what painfeat train wrote", metavar="MODEL")
    add.inputs(
        "a recording or a folder of them; or - for standard input, with --fs 4 or EDA=4,BVP=64"
    )
    add.output("a .csv or .parquet file; with -, lines are printed")
    about = "what the files call the model's signal; or EDA=NAME, repeated for more"
    add.name("--signal", about, action="append", default=[])
    add.seconds("--hop", "seconds from one window's start to the next (default: as trained)")
    add("--rest", "for a model that calibrates on a rest", type=values.as_span, metavar="START,END")
    add.seconds("--delay", "with -, the wait for artefacts (default: 4 in EDA)")
    about = "with -, how long a sensor may be silent before it is missing (default: 10)"
    add.seconds("--wait", about)
    add("--replay", "print a recording's predictions at its pace, as if live", action="store_true")
    add("--speed", "with --replay, so many times as fast (default: 1)", type=float, metavar="TIMES")
    _add_labels(add, "spans to cut in, whose labels come along")
    _add_corrections(add)
    _add_events_from(add)
    _add_subject_from(add)
    add.count("--jobs", "the most threads (default: all cores)")
    _add_reading_options(add, values.as_rates)


def _beats(add: _Options) -> None:
    add("input", "a recording", metavar="INPUT")
    add.output("a .csv or .parquet file", required=True)
    add.name("--ecg", "the lead (default: the only one, unless --ppg is given)")
    add.name("--ppg", "the pulse (default: the only one, unless --ecg is given)")
    _add_corrections(add)
    _add_heart_options(add)
    _add_reading_options(add)


def _bench(add: _Options) -> None:
    add.hertz("--fs", f"the synthetic rate (default: {Bench.DEFAULT_FS:g})")
    add.seconds("--window", f"a window's length (default: {Bench.DEFAULT_WINDOW_S:g})")
    add.count("--threads", "threads for the batch (default: all cores)")
    add.features("sets or bag_of_words, with commas between (default: each family)")
    _add_set_option(add)
    add.file("--model", "time this from samples to a prediction instead")
    add.switch("--json", "print JSON instead of a table")


def _add_set_option(add: _Options) -> None:
    about = (
        "a setting of one set, such as catch22.edition=0.4 or hcf.features=mean,std; "
        "EDA:hcf.NAME=VALUE is for one signal; repeat it for more"
    )
    add(
        "--set",
        about,
        action="append",
        default=[],
        type=values.as_setting,
        metavar="SET.NAME=VALUE",
    )


def _add_input_and_window_options(add: _Options) -> None:
    add.inputs("a recording, a folder of them, or a data set")
    about = "names or kinds, such as EDA or gsr,ecg; a file with one signal needs none"
    add("--signal", about, action="append", metavar="NAMES")
    about = "measure flagged windows too, unrepaired; a gap or a lack of beats still gives NaN"
    add.switch("--keep-flagged", about)
    _add_corrections(add)
    add.hertz("--resample", "bring each window to this rate; or EDA=4,BVP=64", type=values.as_rates)
    _add_subject_from(add)

    windows = add.group("windows")
    windows.seconds("--window", "the windows' seconds; without it, each span or trial is one")
    windows.seconds("--hop", "seconds from one window's start to the next (default: its length)")
    about = "cut at the recording's events, or at those with these labels"
    windows.names("--events", about, nargs="?", const=True, default=False, metavar="LABELS")
    _add_events_from(windows)
    windows.seconds("--offset", "seconds from an event to its window's start", default=0.0)
    _add_labels(windows, "spans to cut in: subject, start_s, end_s and labels")
    _add_heart_options(add)
    _add_reading_options(add)


def _add_labels(add: _Options, about: str) -> None:
    add("--labels", about, metavar="TABLE")
    add("--timezone", "that of the labels' clock times, such as Europe/Berlin", metavar="ZONE")


def _add_corrections(add: _Options) -> None:
    about = "stretches, beats and responses to overrule, as the page of inspect saves them"
    add("--corrections", about, metavar="TABLE")


def _add_subject_from(add: _Options) -> None:
    about = (
        'where a recording\'s path has its subject: a pattern such as "*_{subject}" or '
        '"{subject}/*", or name, code (P01 of P01_run2) or parent (default: its name, unless the '
        "paths could be grouped in another way)"
    )
    add("--subject-from", about, metavar="PATTERN")


def _add_events_from(add: _Options) -> None:
    about = "a trigger or light channel that marks the events; repeat it for more"
    add("--events-from", about, action=_JoinedByCommas, metavar="CHANNEL")


def _add_heart_options(command: _Options) -> None:
    add = command.group("heart signals")
    about = "whether the PPG's pulses point downwards (default: each recording tells)"
    add.yes_or_no("--invert", about)
    add.hertz("--mains", "the mains frequency, for an ECG (default: 50)", default=MAINS)


def _add_reading_options(command: _Options, read_rate: Callable[[str], object] = float) -> None:
    add = command.group("what a file can leave open")
    add.hertz("--fs", "the sampling rate", type=read_rate)
    about = (
        "what a column is: subject, time, events, intervals, ignore, or a kind such as EDA; "
        "in labels also start, end, duration or file; repeat it for more"
    )
    add(
        "--column", about, action="append", dest="columns", type=values.as_role, metavar="NAME=ROLE"
    )
    add("--time", "the time column, or an empty name to go by --fs alone", metavar="COLUMN")
    add("--time-unit", "the time column's unit", choices=list(TIME_UNITS))
    add("--decimal", "the decimal mark: . or ,", choices=[".", ","], metavar="MARK")
    about = "whether an empty row is skipped, or is a missing sample"
    add("--empty-rows", about, choices=["skip", "gap"])
    add("--unit", "the signal's unit, such as kOhm, if the file has none that is understood")
    add.name("--sheet", "the workbook's sheet to read, if several hold tables")
    add("--encoding", "the text's encoding, if not UTF-8, UTF-16 or Windows-1252")


def _add_calibrate(add: _Options) -> None:
    about = "put features against each subject's first seconds or first rest: 120, or stage=rest"
    add("--calibrate", about, type=values.as_calibration, metavar="ON")


def _add_scoring_options(add: _Options) -> None:
    add.output("a .csv or .parquet file for each subject's scores")
    add.file("--predictions", "a .csv or .parquet file for each held-out window")
    add.name("--metric", "to list first (default: balanced_accuracy, or mae)")
    _add_fitting_options(add)


def _add_fitting_options(add: _Options) -> None:
    add("--target", "the label (default: level, or the only one)", metavar="COLUMN")
    add.count("--seed", "the first seed (default: 0)", default=0)
    add.switch("--unbalanced", "let a large class weigh more in the fit")
    add.count("--jobs", "the most processes (default: all cores)")
    add("--scheduler", "a Dask cluster to fit the folds on", metavar="ADDRESS")


def _simulate(add: _Options) -> None:
    add.file("folder", "a new or empty one", metavar="FOLDER")


_COMMANDS: dict[str, tuple[Callable[[_Options], None], str]] = {
    "inspect": (_inspect, "show what is understood of recordings, and how much is usable"),
    "extract": (_extract, "turn recordings into a table with a row of features a window"),
    "evaluate": (_evaluate, "score a table of features, leaving subjects out"),
    "compare": (_compare, "score feature sets on the same recordings, learned ones too"),
    "train": (_train, "fit a model on a table, and store it with its recipe as ONNX"),
    "predict": (_predict, "apply a stored model to recordings, or to samples as they come"),
    "beats": (_beats, "list the R peaks, pulses and transit times of a recording"),
    "bench": (_bench, "time each family of features on this CPU"),
    "demo": (lambda _: None, "extract features from a synthetic heat-pain study, and score them"),
    "simulate": (_simulate, "write the files of a synthetic study, to try the others on"),
}
