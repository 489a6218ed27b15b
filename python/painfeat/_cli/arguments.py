"""The command's options."""

import argparse
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from .. import __version__
from .._core import TIME_UNITS, Bench
from .._features.processor import MAINS
from .._features.sets import COMPARED, FITTED_SETS
from ..bow._presets import PRESETS
from . import option_values as values
from .help_pages import EXAMPLES, OVERVIEW, PURPOSES, Formatter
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

    def __init__(self, command: _Parser, place: argparse._ActionsContainer | None = None) -> None:
        self._command, self._place = command, place or command
        self.seconds = partial(self, type=values.as_number, metavar="SECONDS")
        self.hertz = partial(self, type=values.as_number, metavar="HZ")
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
        return _Options(self._command, self._command.add_argument_group(title, about))


_RECORDINGS = "recording files, or folders of them"
_TABLE = "a table of features from painfeat extract"
_SETS = (
    "Any signal: catch22, catch24. EDA: hcf (38 hand-crafted features), scr (skin conductance "
    "responses), sympathetic, dpheda, tvsymp, mtvsymp, edasymp (sympathetic indices), combined "
    "(hcf and sympathetic). ECG: hrv. Pulse wave: ppg. Respiration: resp. Skin temperature: "
    "temperature. Acceleration: motion. EMG: emg, emg_entropies."
)


def parser(words: Sequence[str] = ()) -> argparse.ArgumentParser:
    """Give the parser. To save time, it knows only the command that `words` start with, if any."""
    root = _Parser(
        prog="painfeat",
        usage="%(prog)s COMMAND [options]",
        description=OVERVIEW,
        epilog="Any command reads further options from @FILE, a text file with one on each line.",
        formatter_class=Formatter,
    )
    root.add_argument("--version", action="version", version=f"painfeat {__version__}")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", dest="command")

    for name in words[:1] if words and words[0] in _COMMANDS else _COMMANDS:
        add_options, usage = _COMMANDS[name]
        example = f"painfeat {name} {EXAMPLES[name]}".strip()
        command = commands.add_parser(
            name,
            prog=f"painfeat {name}",
            help=PURPOSES[name],
            usage=f"%(prog)s {usage}".strip(),
            description=f"{PURPOSES[name]} Example::\n\n  {example}",
            formatter_class=Formatter,
            allow_abbrev=False,
        )
        add_options(_Options(command))
    return root


def _inspect(add: _Options) -> None:
    add.inputs(_RECORDINGS)
    add.output("also write an .html page on which to view the signals and correct artefacts")
    add.names("--signal", "signals to read, such as EDA,BVP (default: all)", action="extend")
    add.seconds("--window", "window length for the quality check (default: 10)", default=10.0)
    _add_events_from(add.group("events"))
    _add_cleaning_options(add)
    _add_subject_from(_add_reading_options(add))


def _extract(add: _Options) -> None:
    add.output("the table to write: .csv or .parquet", required=True)
    about = (
        "feature sets from the list below, such as hcf,scr (default: hcf); EDA:hcf,BVP:ppg gives "
        "each signal a set, and auto picks suitable sets for every signal"
    )
    add.features(about, type=values.as_set_names)
    _add_input_and_window_options(add)

    sets = add.group("feature sets", f"{_SETS} Several signals against a baseline: autonomic.")
    _add_set_option(sets)
    about = "baseline period for autonomic: START,END in seconds, or a label such as stage=rest"
    sets("--baseline", about, type=values.as_baseline, metavar="PERIOD")
    about = "of several baseline periods, use the latest before each window (default) or the first"
    sets("--baseline-from", about, choices=["previous", "first"], default="previous")
    _add_signal_options(add)

    running = add.group("parallel processing")
    running.count("--jobs", "number of CPU cores to use (default: all)")
    running("--scheduler", "run on this Dask cluster, which must see the files", metavar="ADDRESS")


def _evaluate(add: _Options) -> None:
    add.file("table", _TABLE, metavar="TABLE")
    add.features(
        "signals, feature sets or columns to compare; EDA,BVP,EDA+BVP scores each signal and then "
        "both together (default: all features together)"
    )
    _add_target(add)
    add.names("--model", "models, such as forest,lda (default: rank_logistic; svr for regression)")
    about = "z-score features within each subject, offline only (default: on for regression)"
    add.yes_or_no("--scale", about)
    add.file("--report", "write an .html report with scores, plots and a methods paragraph")

    folds = add.group("cross-validation")
    about = (
        "levels (default): baseline against each other label, leaving one subject out; "
        "classifiers: all classes at once, in folds of subjects; or one or more regressions: "
        "independent (leaving one subject out), dependent (within each subject), cluster (one "
        "model per cluster of subjects)"
    )
    folds.names("--protocol", about, type=values.as_protocols, default="levels")
    _add_split_options(folds)
    folds.count("--repeats", "repetitions with different seeds (default: 5 for levels, else 1)")
    folds.count("--folds", "number of folds, for classifiers and dependent (default: 10)")
    about = "for classifiers: allow a subject in both training and test data, which inflates scores"
    folds.switch("--mix-subjects", about)
    about = "keep windows in which some of the compared sets have no features (default: drop them)"
    folds.switch("--impute", about)

    fitting = _add_fitting_options(add)
    _add_calibrate(fitting)
    about = "keep the K most important features in each fold; 1,3,10 scores each number"
    fitting("--top", about, type=values.as_counts, metavar="K")

    results = _add_result_options(add)
    about = "compare each pair of feature sets or models with this test, paired by subject"
    results("--test", about, choices=["t", "wilcoxon"])
    about = f"print more tables: any of {', '.join(EXTRA_TABLES)}"
    results.names("--show", about, type=partial(values.as_some_of, EXTRA_TABLES), default=[])


def _compare(add: _Options) -> None:
    about = (
        f"feature sets to compare, listed below (default: {', '.join(COMPARED)}); EDA:hcf takes "
        "one of several signals, and EDA:hcf+BVP:ppg joins two"
    )
    add.features(about, type=values.as_set_names)
    _add_target(add)
    add.name("--model", "the classifier, such as forest, lda or knn (default: rank_logistic)")
    _add_input_and_window_options(add)

    sets = add.group("feature sets", f"{_SETS} Learned: {', '.join(FITTED_SETS)}.")
    _add_set_option(sets)
    sets.count("--epochs", "training epochs of each neural network (default: 50)", default=50)
    sets.switch("--sweep", "tune the segment length, codebook size and step of bag_of_words")
    sets.switch("--average", "first average each subject's windows of each class into one")

    folds = add.group("cross-validation")
    about = "levels (default): baseline against each other label; classifiers: all classes at once"
    folds("--protocol", about, choices=values.CLASS_PROTOCOLS)
    _add_split_options(folds)
    folds.count("--repeats", "repetitions with different seeds (default: 5)", default=5)
    _add_fitting_options(add)
    _add_result_options(add)

    about = "Here the defaults are bag_of_words, --protocol classifiers, and 30 s per stimulus."
    fnirs = add.group("fNIRS recordings", about)
    about = "the bag-of-words settings, classifier and channels of Fernandez Rojas et al. (2017)"
    fnirs("--preset", f"{about}, at 10 Hz", choices=list(PRESETS))
    fnirs.seconds("--against", "add a rest block at this offset from each stimulus, such as -15")
    _add_signal_options(add)


def _train(add: _Options) -> None:
    add.file("table", _TABLE, metavar="TABLE")
    add.output("the model file to write: .onnx", required=True)
    _add_target(add)
    add.features("signals, feature sets or columns to use, such as EDA,BVP (default: all)")
    add.name("--model", "such as forest, lda or svm (default: rank_logistic; svr for regression)")
    about = "predict a number, not a class (default: for a regressor, or over 20 target values)"
    add.yes_or_no("--regression", about)
    add.switch("--scale", argparse.SUPPRESS)  # It is refused, with the reason.
    fitting = _add_fitting_options(add)
    _add_calibrate(fitting)
    fitting.count("--top", "keep only the K most important features", metavar="K")


def _predict(add: _Options) -> None:
    add.file("model", "an .onnx file from painfeat train", metavar="MODEL")
    add.inputs(f"{_RECORDINGS}; or - for live samples on standard input")
    add.output("the table to write: .csv or .parquet; live predictions are printed instead")
    about = "the files' name for the model's signal; with several, such as EDA=A1 (repeatable)"
    add.name("--signal", about, action="append", default=[])
    add.seconds("--hop", "time between predictions (default: as in training)")

    about = "Give - as the input, no -o, and the sampling rate: --fs 4, or --fs EDA=4,BVP=64."
    live = add.group("live prediction", about)
    live.seconds("--delay", "wait after each window to detect artefacts (default: 4 with EDA)")
    live.seconds("--wait", "a sensor that is silent for this long counts as missing (default: 10)")
    live.switch("--replay", "play a recording in real time, and print predictions as if live")
    live("--speed", "speed of --replay (default: 1)", type=values.as_number, metavar="FACTOR")

    periods = add.group("labels, events and baseline")
    _add_labels(periods, periods, "predict only within this table's periods, and copy their labels")
    _add_events_from(periods)
    about = "the rest period in seconds, for a model that was trained with a rest as its baseline"
    periods("--rest", about, type=values.as_span, metavar="START,END")
    _add_corrections(add.group("signal cleaning"))
    _add_subject_from(_add_reading_options(add, values.as_rates))
    add.group("parallel processing").count("--jobs", "number of CPU cores to use (default: all)")


def _beats(add: _Options) -> None:
    add("input", "a recording file", metavar="INPUT")
    add.output("the table to write: .csv or .parquet", required=True)
    add.name("--ecg", "the ECG channel (default: the file's only ECG, unless --ppg is given)")
    add.name("--ppg", "the PPG channel (default: the file's only PPG, unless --ecg is given)")
    _add_cleaning_options(add)
    _add_reading_options(add)


def _bench(add: _Options) -> None:
    add.features("feature sets to time, such as hcf,hrv (default: the main ones)")
    add.hertz("--fs", f"sampling rate of the synthetic signal (default: {Bench.DEFAULT_FS:g})")
    add.seconds("--window", f"window length (default: {Bench.DEFAULT_WINDOW_S:g})")
    add.file("--model", "time this .onnx model instead, from raw samples to a prediction")
    more = add.group("further options")
    more.count("--threads", "threads for the throughput test (default: all cores)")
    _add_set_option(more)
    more.switch("--json", "print JSON instead of a table")


def _simulate(add: _Options) -> None:
    add.file("folder", "a new or empty folder to write into", metavar="FOLDER")


def _add_set_option(add: _Options) -> None:
    about = (
        "change a feature set's setting, such as hcf.min_amplitude=0.05 or hcf.features=mean,std; "
        "EDA:hcf.NAME=VALUE changes it for one signal only (repeatable)"
    )
    metavar = "SET.NAME=VALUE"
    add("--set", about, action="append", default=[], type=values.as_setting, metavar=metavar)


def _add_input_and_window_options(add: _Options) -> None:
    add.inputs(f"{_RECORDINGS}, or a BioVid or PainMonit folder")
    about = "signals to use, by name or type, such as EDA or gsr,ecg (default: the only one)"
    add("--signal", about, action="append", metavar="NAMES")
    add.seconds("--window", "window length (default: one window per labelled period or trial)")

    windows = add.group("windows and events")
    windows.seconds("--hop", "time between window starts (default: --window, so no overlap)")
    about = "start a window at each event marker, or only at those named, such as heat,warm"
    windows.names("--events", about, nargs="?", const=True, default=False, metavar="LABELS")
    _add_events_from(windows)
    about = "start each window this long after its event; negative for before (default: 0)"
    windows.seconds("--offset", about, default=0.0)
    _add_labels(add, windows, "cut windows within this table's periods, and label them")


def _add_signal_options(command: _Options) -> None:
    add = _add_cleaning_options(command)
    about = (
        "compute features from the raw samples even where the quality check fails (default: repair "
        "the window, or give NaN); gaps and windows without heartbeats still give NaN"
    )
    add.switch("--keep-flagged", about)
    about = "resample to this rate; EDA=4,BVP=64 gives a rate for each signal"
    add.hertz("--resample", about, type=values.as_rates)
    _add_subject_from(_add_reading_options(command))


def _add_labels(add: _Options, rarely: _Options, purpose: str) -> None:
    about = f"{purpose}: a .csv or .xlsx with the columns subject, start_s, end_s and your labels"
    add("--labels", about, metavar="TABLE")
    rarely("--timezone", "zone of clock times in --labels, such as Europe/Berlin", metavar="ZONE")


def _add_corrections(add: _Options) -> None:
    about = "manual corrections of artefacts, beats and SCRs, as saved from inspect's .html page"
    add("--corrections", about, metavar="TABLE")


def _add_subject_from(add: _Options) -> None:
    about = (
        "how to get the subject ID from a file's path: name (the file's name), code (P01 from "
        'P01_run2), parent (its folder), or a pattern such as "{subject}_*" (anna from anna_heat) '
        "(default: name, but ambiguous paths are refused)"
    )
    add("--subject-from", about, metavar="PATTERN")


def _add_events_from(add: _Options) -> None:
    about = "read event markers from this trigger or photodiode channel (repeatable)"
    add("--events-from", about, action=_JoinedByCommas, metavar="CHANNEL")


def _add_cleaning_options(command: _Options) -> _Options:
    add = command.group("signal cleaning")
    _add_corrections(add)
    add.yes_or_no("--invert", "whether the PPG is upside down (default: detected per recording)")
    add.hertz("--mains", "power-line frequency to filter from an ECG (default: 50)", default=MAINS)
    return add


def _add_reading_options(
    command: _Options, read_rate: Callable[[str], object] = values.as_number
) -> _Options:
    add = command.group("reading files", "Needed only where this cannot be told from the files.")
    add.hertz("--fs", "sampling rate", type=read_rate)
    add("--unit", "the signal's unit, such as uS or kOhm, if the file states no known one")
    about = (
        "what a column holds, such as A1=EDA: a signal type (EDA, ECG, PPG, EMG, RESP, TEMP, ACC), "
        "subject, time, events, intervals (between beats) or ignore; in a table of labels also "
        "start, end, duration or file (repeatable)"
    )
    add(
        "--column", about, action="append", dest="columns", type=values.as_role, metavar="NAME=ROLE"
    )
    add("--time", 'name of the time column, or "" to ignore it and use --fs', metavar="COLUMN")
    add("--time-unit", "unit of the time column", choices=list(TIME_UNITS))
    add("--decimal", "decimal separator: a point or a comma", choices=[".", ","], metavar="MARK")
    add("--empty-rows", "skip empty rows, or read them as missing samples", choices=["skip", "gap"])
    add.name("--sheet", "the Excel sheet to read, if several hold data")
    add("--encoding", "text encoding, if not UTF-8, UTF-16 or Windows-1252")
    return add


def _add_target(add: _Options) -> None:
    about = "the label column to predict (default: the one named level, or the only label column)"
    add("--target", about, metavar="COLUMN")


def _add_split_options(add: _Options) -> None:
    about = "for levels: the label of the no-pain condition (default: the lowest number)"
    add("--baseline", about, metavar="LABEL")
    add.names("--test-subjects", "test on these subjects, such as P07,P08, and train on the others")


def _add_calibrate(add: _Options) -> None:
    about = (
        "normalise features to each subject's baseline, as a live model can: their first "
        "seconds, such as 120, or their first period with a label, such as stage=rest"
    )
    add("--calibrate", about, type=values.as_calibration, metavar="PERIOD")


def _add_result_options(command: _Options) -> _Options:
    add = command.group("results")
    add.output("write each subject's scores to this .csv or .parquet file")
    add.file("--predictions", "write each test window's prediction to this .csv or .parquet file")
    add.name("--metric", "the main metric (default: balanced_accuracy, or mae for regression)")
    return add


def _add_fitting_options(command: _Options) -> _Options:
    add = command.group("model fitting")
    add.switch("--tune", "grid-search the model's hyperparameters, on the training subjects only")
    add.switch("--unbalanced", "do not reweight the classes (default: all count equally)")
    add.count("--seed", "random seed (default: 0)", default=0)
    add.count("--jobs", "number of CPU cores to use (default: all)")
    add("--scheduler", "fit the folds on this Dask cluster", metavar="ADDRESS")
    return add


#: Each command's options and usage line, in the order of use.
_COMMANDS: dict[str, tuple[Callable[[_Options], None], str]] = {
    "simulate": (_simulate, "FOLDER"),
    "inspect": (_inspect, "INPUT... [options]"),
    "extract": (_extract, "INPUT... -o OUTPUT [options]"),
    "evaluate": (_evaluate, "TABLE [options]"),
    "train": (_train, "TABLE -o OUTPUT [options]"),
    "predict": (_predict, "MODEL INPUT... -o OUTPUT [options]"),
    "compare": (_compare, "INPUT... [options]"),
    "beats": (_beats, "INPUT -o OUTPUT [options]"),
    "bench": (_bench, "[options]"),
    "demo": (lambda _: None, ""),
}
