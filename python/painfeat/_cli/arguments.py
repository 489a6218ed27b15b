"""The command's options."""

import argparse
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NoReturn

from .. import __version__
from .._features.processor import MAINS
from .._features.sets import COMPARED, FITTED_SETS, SETS, WINDOW_SETS
from .._readers.options import TIME_UNITS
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


def parser() -> argparse.ArgumentParser:
    """Give the parser of every command."""
    root = _Parser(
        prog="painfeat",
        description="Feature extraction for automatic pain recognition. "
        "Research software, not a medical device.",
        epilog="@FILE stands for the options in that file, one on each line.",
    )
    root.add_argument("--version", action="version", version=f"painfeat {__version__}")
    commands = root.add_subparsers(title="commands", metavar="COMMAND", dest="command")

    def command(name: str, about: str) -> argparse.ArgumentParser:
        return commands.add_parser(name, help=about, description=about, allow_abbrev=False)

    _inspect(command("inspect", "show what is understood of recordings, and how much is usable"))
    _extract(command("extract", "turn recordings into a table with a row of features a window"))
    _evaluate(command("evaluate", "score a table of features, leaving subjects out"))
    _compare(command("compare", "score feature sets on the same recordings, learned ones too"))
    _train(command("train", "fit a model on a table, and store it with its recipe as ONNX"))
    _predict(command("predict", "apply a stored model to recordings, or to samples as they come"))
    _beats(command("beats", "list the R peaks, pulses and transit times of a recording"))
    _bench(command("bench", "time each family of features on this CPU"))
    command("demo", "extract features from a synthetic heat-pain study, and score them")
    simulate = command("simulate", "write the files of a synthetic study, to try the others on")
    simulate.add_argument("folder", type=Path, metavar="FOLDER", help="a new or empty one")
    return root


def _extract(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--output", required=True, type=Path, help="a .csv or .parquet file")
    sets = (
        f"of {', '.join(SETS)}, with commas between (default: hcf); SIGNAL:SET for one signal's, "
        "as in EDA:hcf,BVP:ppg; or auto for every signal's own"
    )
    add("--features", action="extend", type=values.as_set_names, metavar="SETS", help=sets)
    _add_set_option(command)
    add(
        "--baseline",
        type=values.as_baseline,
        metavar="SPAN",
        help="for autonomic: 0,30 or stage=rest",
    )
    add(
        "--baseline-from",
        choices=["previous", "first"],
        default="previous",
        help="of several such spans, the one before each window (default), or the first for all",
    )
    _add_input_and_window_options(command)

    add = command.add_argument_group("where it runs").add_argument
    add("--jobs", type=int, metavar="N", help="the most threads (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="a Dask cluster that sees the same files")


def _compare(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    usual = ",".join(COMPARED)
    sets = (
        f"of {', '.join([*WINDOW_SETS, *FITTED_SETS])} (default: {usual}); with several signals "
        "also EDA:hcf, or EDA:hcf+BVP:ppg"
    )
    add("--features", action="extend", type=values.as_set_names, metavar="SETS", help=sets)
    _add_set_option(command)
    add("--epochs", type=int, default=50, metavar="N", help="each network's epochs (default: 50)")
    add("--repeats", type=int, default=5, metavar="N", help="runs with other seeds (default: 5)")
    add("--baseline", metavar="LABEL", help="the level of rest (default: the lowest number)")
    protocols = "levels: the baseline against each (default); classifiers: all classes at once"
    add("--protocol", choices=values.CLASS_PROTOCOLS, help=protocols)
    add("--model", metavar="NAME", help="such as lda, svm or knn (default: forest)")
    add("--tune", action="store_true", help="search the model's grid on the training subjects")
    add("--sweep", action="store_true", help="search the length, words and step of bag_of_words")
    _add_test_subjects(add)
    add("--average", action="store_true", help="one mean window for each subject and class")
    _add_scoring_options(command)

    defaults = (
        "The defaults are bag_of_words, classifiers, linear_svm, and 30 s from each stimulus."
    )
    add = command.add_argument_group("fNIRS files", defaults).add_argument
    add("--preset", choices=list(PRESETS), help="the paper's words, model and channels, at 10 Hz")
    add(
        "--against",
        type=float,
        metavar="S",
        help="seconds from each stimulus to a block of class rest",
    )
    _add_input_and_window_options(command)


def _add_set_option(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--set",
        action="append",
        default=[],
        type=values.as_setting,
        metavar="SET.NAME=VALUE",
        help="a setting of one set, such as catch22.edition=0.4 or hcf.features=mean,std; "
        "EDA:hcf.NAME=VALUE is for one signal; repeat it for more",
    )


def _add_input_and_window_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a recording, a folder of them, or a data set")
    add(
        "--signal",
        action="append",
        metavar="NAMES",
        help="names or kinds, such as EDA or gsr,ecg; a file with one signal needs none",
    )
    add(
        "--keep-flagged",
        action="store_true",
        help="measure flagged windows too, unrepaired; a gap or a lack of beats still gives NaN",
    )
    add(
        "--resample",
        type=values.as_rates,
        metavar="HZ",
        help="bring each window to this rate; or EDA=4,BVP=64",
    )
    _add_subject_from(add)

    add = command.add_argument_group("windows").add_argument
    add(
        "--window",
        type=float,
        metavar="S",
        help="the windows' seconds; without it, each span or trial is one",
    )
    add(
        "--hop",
        type=float,
        metavar="S",
        help="seconds from one window's start to the next (default: its length)",
    )
    events = "cut at the recording's events, or at those with these labels"
    add(
        "--events",
        nargs="?",
        const=True,
        default=False,
        type=values.as_names,
        metavar="LABELS",
        help=events,
    )
    _add_events_from(add)
    add(
        "--offset",
        type=float,
        default=0.0,
        metavar="S",
        help="seconds from an event to its window's start",
    )
    add("--labels", metavar="TABLE", help="spans to cut in: subject, start_s, end_s and labels")
    add("--timezone", metavar="ZONE", help="that of the labels' clock times, such as Europe/Berlin")
    _add_heart_options(command)
    _add_reading_options(command)


def _add_subject_from(add: Callable[..., object]) -> None:
    add(
        "--subject-from",
        metavar="PATTERN",
        help="where a recording's path has its subject: a pattern such as '*_{subject}' or "
        "'{subject}/*', or name, code (P01 of P01_run2) or parent (default: its name, unless the "
        "paths could be grouped in another way)",
    )


def _add_events_from(add: Callable[..., object]) -> None:
    about = "a trigger or light channel that marks the events; repeat it for more"
    add("--events-from", action=_JoinedByCommas, metavar="CHANNEL", help=about)


def _inspect(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="a recording, or a folder of them")
    add("-o", "--output", type=Path, help="an .html page that also draws each signal")
    add(
        "--signal",
        action="extend",
        type=values.as_names,
        metavar="NAMES",
        help="the signals to read (default: all)",
    )
    add(
        "--window",
        type=float,
        default=10.0,
        metavar="S",
        help="the seconds of the windows that are checked (default: 10)",
    )
    _add_events_from(add)
    _add_heart_options(command)
    _add_reading_options(command)


def _add_heart_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument_group("heart signals").add_argument
    invert = "whether the PPG's pulses point downwards (default: each recording tells)"
    add("--invert", action=argparse.BooleanOptionalAction, help=invert)
    add(
        "--mains",
        type=float,
        default=MAINS,
        metavar="HZ",
        help="the mains frequency, for an ECG (default: 50)",
    )


def _add_reading_options(
    command: argparse.ArgumentParser, read_rate: Callable[[str], object] = float
) -> None:
    add = command.add_argument_group("what a file can leave open").add_argument
    add("--fs", type=read_rate, metavar="HZ", help="the sampling rate")
    add(
        "--column",
        action="append",
        dest="columns",
        type=values.as_role,
        metavar="NAME=ROLE",
        help="what a column is: subject, time, events, intervals, ignore, or a kind such as EDA; "
        "in labels also start, end, duration or file; repeat it for more",
    )
    add("--time", metavar="COLUMN", help="the time column, or an empty name to go by --fs alone")
    add("--time-unit", choices=list(TIME_UNITS), help="the time column's unit")
    add("--decimal", choices=[".", ","], metavar="MARK", help="the decimal mark: . or ,")
    add(
        "--empty-rows",
        choices=["skip", "gap"],
        help="whether an empty row is skipped, or is a missing sample",
    )
    add("--unit", help="the signal's unit, such as kOhm, if the file has none that is understood")
    add("--sheet", metavar="NAME", help="the workbook's sheet to read, if several hold tables")
    add("--encoding", help="the text's encoding, if not UTF-8, UTF-16 or Windows-1252")


def _beats(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("input", metavar="INPUT", help="a recording")
    add("-o", "--output", required=True, type=Path, help="a .csv or .parquet file")
    add("--ecg", metavar="NAME", help="the lead (default: the only one, unless --ppg is given)")
    add("--ppg", metavar="NAME", help="the pulse (default: the only one, unless --ecg is given)")
    _add_heart_options(command)
    _add_reading_options(command)


def _bench(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--fs", type=float, metavar="HZ", help="the synthetic rate (default: 512)")
    add("--window", type=float, metavar="S", help="a window's length (default: 5.5)")
    add("--threads", type=int, metavar="N", help="threads for the batch (default: all cores)")
    add(
        "--features",
        action="extend",
        type=values.as_names,
        metavar="SETS",
        help="sets or bag_of_words, with commas between (default: each family)",
    )
    _add_set_option(command)
    add("--model", type=Path, metavar="FILE", help="time this from samples to a prediction instead")
    add("--json", action="store_true", help="print JSON instead of a table")


def _evaluate(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("table", type=Path, metavar="TABLE", help="what painfeat extract wrote")
    add(
        "--features",
        action="extend",
        type=values.as_names,
        metavar="SETS",
        help="signals, sets or columns to compare, with commas between; + joins them "
        "(default: all as one)",
    )
    add(
        "--protocol",
        type=values.as_protocols,
        default="levels",
        metavar="NAMES",
        help="levels: baseline against each level (default); classifiers: all classes at once; or "
        "any of the regressions independent, dependent and cluster, with commas between",
    )
    add(
        "--baseline",
        metavar="LABEL",
        help="the level of rest, for levels (default: the lowest number)",
    )
    add(
        "--model",
        type=values.as_names,
        metavar="NAMES",
        help="such as forest, lda, logistic, svm or svr",
    )
    add(
        "--repeats",
        type=int,
        metavar="N",
        help="runs with other seeds (default: 5 for levels, else 1)",
    )
    add(
        "--scale",
        action=argparse.BooleanOptionalAction,
        help="standardise within each subject, an offline method (default: only for regression)",
    )
    _add_calibrate(add)
    add("--impute", action="store_true", help="keep the windows that only some sets describe")
    _add_scoring_options(command)

    add = command.add_argument_group("folds").add_argument
    _add_test_subjects(add)
    add("--folds", type=int, metavar="N", help="for classifiers and dependent (default: 10)")
    mixed = "for classifiers: let a subject's windows train and test, which flatters a model"
    add("--mix-subjects", action="store_true", help=mixed)
    add("--tune", action="store_true", help="search the papers' grid on the training subjects")
    add(
        "--top",
        type=values.as_counts,
        metavar="K",
        help="keep the K most important features; or 1,3,10",
    )

    add = command.add_argument_group("results").add_argument
    add("--test", choices=["t", "wilcoxon"], default="t", help="paired by subject (default: t)")
    extras = f"more tables, of {', '.join(EXTRA_TABLES)}"
    as_tables = partial(values.as_some_of, EXTRA_TABLES)
    add("--show", type=as_tables, default=[], metavar="NAMES", help=extras)
    add("--report", type=Path, metavar="FILE", help="an .html page with it all, and the methods")


def _add_test_subjects(add: Callable[..., object]) -> None:
    add(
        "--test-subjects",
        type=values.as_names,
        metavar="NAMES",
        help="a fixed split: the others train",
    )


def _add_calibrate(add: Callable[..., object]) -> None:
    about = "put features against each subject's first seconds or first rest: 120, or stage=rest"
    add("--calibrate", type=values.as_calibration, metavar="ON", help=about)


def _train(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("table", type=Path, metavar="TABLE", help="what painfeat extract wrote")
    add("-o", "--output", required=True, type=Path, help="an .onnx file")
    _add_fitting_options(add)
    add(
        "--features",
        action="extend",
        type=values.as_names,
        metavar="SETS",
        help="signals, sets or columns (default: all)",
    )
    add("--model", metavar="NAME", help="such as lda or linear (default: forest; regression: svr)")
    add(
        "--regression",
        action=argparse.BooleanOptionalAction,
        help="estimate a number (default: for a regressor, or a target of over 20 values)",
    )
    _add_calibrate(add)
    add("--scale", action="store_true", help=argparse.SUPPRESS)  # It is refused, with the reason.
    add("--tune", action="store_true", help="search the papers' grid, by folds of subjects")
    add("--top", type=int, metavar="K", help="keep the K most important features")


def _predict(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("model", type=Path, metavar="MODEL", help="what painfeat train wrote")
    inputs = "a recording or a folder of them; or - for standard input, with --fs 4 or EDA=4,BVP=64"
    add("inputs", nargs="+", metavar="INPUT", help=inputs)
    add("-o", "--output", type=Path, help="a .csv or .parquet file; with -, lines are printed")
    named = "what the files call the model's signal; or EDA=NAME, repeated for more"
    add("--signal", action="append", default=[], metavar="NAME", help=named)
    add(
        "--hop",
        type=float,
        metavar="S",
        help="seconds from one window's start to the next (default: as trained)",
    )
    add(
        "--rest",
        type=values.as_span,
        metavar="START,END",
        help="for a model that calibrates on a rest",
    )
    add(
        "--delay",
        type=float,
        metavar="S",
        help="with -, the wait for artefacts (default: 4 in EDA)",
    )
    add("--labels", metavar="TABLE", help="spans to cut in, whose labels come along")
    add("--timezone", metavar="ZONE", help="that of the labels' clock times, such as Europe/Berlin")
    _add_events_from(add)
    _add_subject_from(add)
    add("--jobs", type=int, metavar="N", help="the most threads (default: all cores)")
    _add_reading_options(command, values.as_rates)


def _add_scoring_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("-o", "--output", type=Path, help="a .csv or .parquet file for each subject's scores")
    add(
        "--predictions",
        type=Path,
        metavar="FILE",
        help="a .csv or .parquet file for each held-out window",
    )
    add(
        "--metric",
        metavar="NAME",
        help="to list first (default: balanced_accuracy, or mae)",
    )
    _add_fitting_options(add)


def _add_fitting_options(add: Callable[..., object]) -> None:
    add("--target", metavar="COLUMN", help="the label (default: level, or the only one)")
    add("--seed", type=int, default=0, metavar="N", help="the first seed (default: 0)")
    add("--unbalanced", action="store_true", help="let a large class weigh more in the fit")
    add("--jobs", type=int, metavar="N", help="the most processes (default: all cores)")
    add("--scheduler", metavar="ADDRESS", help="a Dask cluster to fit the folds on")
