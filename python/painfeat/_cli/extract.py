"""``painfeat extract``."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import fields
from typing import Any

import numpy as np

from .._features.choice import choose_sets
from .._features.feature_set import FeatureSet
from .._features.quality import OK, REPAIRED
from .._features.scr import HIDDEN
from .._features.sets import SETS
from .._pipeline.extraction import Extraction
from .._pipeline.settings import TableSettings
from .._pipeline.sources import SourceResult
from .._pipeline.store import check_output, write_features
from .._readers.options import ReadOptions
from .messages import SOME_FILES_FAILED, say
from .sets import with_settings


class Tally:
    """Names what goes wrong as the rows pass, and counts them."""

    def __init__(self, extraction: Extraction) -> None:
        self._settings, self._rates = extraction.settings, extraction.rates
        #: For each column, whether any row has a value in it.
        self.is_defined = np.zeros(1, bool)
        self._files = len({source.path for source in extraction.sources})
        self._qualities: Counter[str] = Counter()
        self._failed: set[str] = set()
        for note in extraction.notes:
            say(note)

    def watch(self, results: Iterable[SourceResult]) -> Iterator[SourceResult]:
        """Pass the rows on. It is an error if no file gives any."""
        for result in results:
            if result.error and self._files == 1:
                raise ValueError(f"{result.source}: {result.error}")
            if result.source not in self._failed:
                for message in filter(None, [*result.notes, result.error]):
                    say(f"{result.source}: {message}")
            if result.error:
                self._failed.add(result.source)
            for rows in result.rows:
                self._qualities.update(rows.qualities)
                if len(self.is_defined) in (1, rows.values.shape[1]) and not self.is_defined.all():
                    self.is_defined = self.is_defined | ~np.isnan(rows.values).all(axis=0)
            yield result
        if not self._qualities:
            raise ValueError("every file failed, so nothing is written")

    def report(self) -> str:
        """Sum up the windows, the flags and the failures."""
        report = (
            f"{self._qualities.total():,} windows from {self._files - len(self._failed):,} file(s)"
        )
        if rates := sorted({float(f"{fs:.5g}") for _, fs in self._rates}):
            shown = (
                [f"{fs:g}" for fs in rates]
                if len(rates) <= 4
                else [f"{rates[0]:g} to {rates[-1]:g}"]
            )
            report += f" at {', '.join(shown)} Hz"
        # Against a baseline, a quality names its signals, as in "baseline_eda_repaired".
        kept = {
            "repaired": [q for q in self._qualities if q.count(REPAIRED) > q.count("+")],
            "with a hidden response": [HIDDEN],
        }
        flagged = self._qualities.copy()
        del flagged[OK]
        for words, qualities in kept.items():
            if count := sum(flagged.pop(own, 0) for own in qualities):
                report += f"; {count:,} {words}"
        if flags := flagged.most_common():
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in flags)
            are_blank = not (self._settings.keep_flagged or self._settings.baseline)
            total = sum(count for _, count in flags)
            report += f"; {total:,} flagged{' and NaN' * are_blank} ({reasons})"
        return report + (f"; {len(self._failed):,} file(s) failed" if self._failed else "")

    def status(self) -> int:
        """Give the exit status."""
        return SOME_FILES_FAILED if self._failed else 0


def extraction_of(arguments: Namespace, sets: list[FeatureSet], **others: object) -> Extraction:
    """Check the options that `extract` and `compare` share, and find the files."""
    if arguments.output:
        check_output(arguments.output, filter(None, [*arguments.inputs, arguments.labels]))
    given: dict[str, Any] = vars(arguments) | {"signals": None, "sets": sets} | others
    given["reading"] = ReadOptions.among(given)
    settings = TableSettings(**{own.name: given[own.name] for own in fields(TableSettings)})
    return Extraction(arguments.inputs, arguments.labels, settings)


def run(arguments: Namespace) -> int:
    """Write the table, and say what went into it."""
    chosen = with_settings(arguments.features, arguments.set, SETS)
    sets = choose_sets(
        chosen,
        SETS,
        arguments.events is not False or bool(arguments.events_from),
        invert=arguments.invert,
        mains=arguments.mains,
    )
    extraction = extraction_of(arguments, sets)
    tally = Tally(extraction)
    with closing(extraction.run(arguments.jobs, arguments.scheduler)) as results:
        write_features(arguments.output, extraction, tally.watch(results))
    if tally.is_defined.any() and not tally.is_defined.all():
        names = ", ".join(np.array(extraction.feature_columns)[~tally.is_defined])
        causes = "a window too short, a signal absent or flagged, or no response"
        say(f"NaN in every row ({causes}): {names}")
    say(f"{arguments.output}: {tally.report()}")
    return tally.status()
