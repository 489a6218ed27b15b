"""Predictions for recordings, as one table."""

from argparse import Namespace
from contextlib import closing

from ..._model import files
from ..._model.calibration import CALIBRATING, checked_rest
from ..._model.model import Model
from ..._pipeline.store import check_output, write_table
from ..._readers.options import ReadOptions
from ..messages import say
from ..option_values import paths_to_read
from ..summary import TableSummary


def run(model: Model, arguments: Namespace) -> int:
    """Write the table, and say what went into it."""
    if arguments.output is None:
        raise ValueError("give -o, a .csv or .parquet file for the predictions")
    if arguments.delay is not None or arguments.wait or isinstance(arguments.fs, dict):
        raise ValueError("--delay, --wait and a rate for each signal go with standard input")
    check_output(arguments.output, paths_to_read(arguments))
    recipe = model._runtime.recipe
    settings = files.settings_of(
        recipe,
        renamed(arguments.signal),
        arguments.hop,
        ReadOptions.among(vars(arguments) | {"signals": None}),
        arguments.subject_from,
    )
    rest = checked_rest(arguments.rest, recipe.rest_label)
    extraction, reports = files.started(
        recipe,
        arguments.inputs,
        arguments.labels,
        arguments.corrections,
        settings,
        rest,
        arguments.jobs,
    )
    summary = TableSummary(extraction)
    with closing(reports):
        batches = [rows for report in summary.watch(reports) for rows in report.rows]
    table = files.predictions_of(model._runtime, batches, extraction, rest, arguments.jobs)
    write_table(arguments.output, table)
    clauses = [summary.text(), f"{table['prediction'].count():,} predicted"]
    if calibrating := (table["quality"] == CALIBRATING).sum():
        clauses.insert(1, f"{calibrating:,} calibrating")
    say(f"{arguments.output}: {'; '.join(clauses)}")
    return summary.status()


def renamed(options: list[str]) -> str | dict[str, str]:
    if len(options) == 1 and "=" not in options[0]:
        return options[0]
    if not all("=" in pair for pair in options):
        raise ValueError("with several signals, each --signal must be like EDA=NAME")
    return dict(pair.split("=", 1) for pair in options)
