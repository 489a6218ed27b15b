"""``painfeat extract``."""

from argparse import Namespace
from contextlib import closing
from dataclasses import fields
from typing import Any

import numpy as np

from .._pipeline.extraction import Extraction
from .._pipeline.selection import EXTRACTABLE, Request, Selection, requests_of
from .._pipeline.settings import TableSettings
from .._pipeline.store import check_output, write_features
from .._readers.options import ReadOptions
from .._readers.source import Source
from .messages import say
from .sets import with_settings
from .tally import Tally


def extraction_of(
    arguments: Namespace,
    requests: list[Request],
    found: tuple[list[Source], list[str]] | None = None,
    **others: object,
) -> Extraction:
    """Check the options that `extract` and `compare` share, and find the files."""
    if arguments.output:
        check_output(arguments.output, filter(None, [*arguments.inputs, arguments.labels]))
    given: dict[str, Any] = vars(arguments) | {"signals": None} | others
    given["selection"] = Selection(arguments.signal, requests)
    given["reading"] = ReadOptions.among(given)
    settings = TableSettings(**{own.name: given[own.name] for own in fields(TableSettings)})
    return Extraction(arguments.inputs, arguments.labels, settings, found)


def _briefly(columns: list[str], extraction: Extraction) -> str:
    """Name the columns. Among several signals, a whole set goes by its title."""
    titles = {
        column: f"all of {title}"
        for title, own in extraction.record()["sets"].items()
        if ":" in title and set(own["columns"]) <= set(columns)
        for column in own["columns"]
    }
    return ", ".join(dict.fromkeys(titles.get(column, column) for column in columns))


def run(arguments: Namespace) -> int:
    """Write the table, and say what went into it."""
    chosen = with_settings(arguments.features, arguments.set, EXTRACTABLE, arguments.signal or [])
    requests = requests_of(
        chosen,
        arguments.events is not False or bool(arguments.events_from),
        invert=arguments.invert,
        mains=arguments.mains,
    )
    extraction = extraction_of(arguments, requests)
    tally = Tally(extraction)
    with closing(extraction.run(arguments.jobs, arguments.scheduler)) as results:
        write_features(arguments.output, extraction, tally.watch(results))
    if tally.is_defined.any() and not tally.is_defined.all():
        blank = np.array(extraction.feature_columns)[~tally.is_defined].tolist()
        causes = "a window too short, a signal absent or flagged, or no response"
        say(f"NaN in every row ({causes}): {_briefly(blank, extraction)}")
    say(f"{arguments.output}: {tally.report()}")
    return tally.status()
