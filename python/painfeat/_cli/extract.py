"""``painfeat extract``."""

from argparse import Namespace
from contextlib import closing

import numpy as np

from .._features.sets import USUAL_SET
from .._pipeline.extraction import Extraction, find_files
from .._pipeline.selection import EXTRACTABLE, Selection, requests_of
from .._pipeline.settings import TableSettings, cuts_at_events
from .._pipeline.store import check_output, write_features
from .messages import say
from .option_values import paths_to_read
from .set_options import with_settings
from .summary import TableSummary


def settings_of(arguments: Namespace) -> TableSettings:
    """Check the options that decide the table's rows."""
    names = arguments.features or [USUAL_SET]
    chosen = with_settings(names, arguments.set, EXTRACTABLE, arguments.signal or [])
    at_events = cuts_at_events(arguments.events, arguments.events_from)
    requests = requests_of(chosen, at_events, invert=arguments.invert, mains=arguments.mains)
    return TableSettings.among(vars(arguments), Selection(arguments.signal, requests))


def _briefly(columns: list[str], extraction: Extraction) -> str:
    """Name the columns. Among several signals, a whole set goes by its title."""
    titles = {
        column: f"all of {title}"
        for title, stored in extraction.record()["sets"].items()
        if ":" in title and set(stored["columns"]) <= set(columns)
        for column in stored["columns"]
    }
    return ", ".join(dict.fromkeys(titles.get(column, column) for column in columns))


def run(arguments: Namespace) -> int:
    """Write the table, and say what went into it."""
    settings = settings_of(arguments)
    check_output(arguments.output, paths_to_read(arguments))
    files = find_files(arguments.inputs, arguments.subject_from)
    extraction = Extraction(files, arguments.labels, settings, arguments.corrections)
    summary = TableSummary(extraction)
    with closing(extraction.run(arguments.jobs, arguments.scheduler)) as reports:
        write_features(arguments.output, extraction, summary.watch(reports))
    if not summary.has_values.any():
        say("no window has features: check the window length, the unit and the sampling rate")
    elif not summary.has_values.all():
        blank = np.array(extraction.feature_columns)[~summary.has_values].tolist()
        causes = "a window too short, a signal absent or flagged, or no response"
        say(f"NaN in every row ({causes}): {_briefly(blank, extraction)}")
    say(f"{arguments.output}: {summary.text()}")
    return summary.status()
