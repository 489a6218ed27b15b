"""Says what went into a table: its windows, their flags, and the files that failed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from .._core import some_of, standard_spelling
from .._features.quality import HIDDEN, OK, REPAIRED
from .._pipeline.auto_columns import INCOMPLETE
from .._pipeline.extraction import Extraction, by_cause
from .._pipeline.rows import FileReport
from .messages import SOME_FILES_FAILED, UNCHECKED, say
from .sections import first_few

_MOST_RATES_LISTED = 4
_MOST_SIGNALS_LISTED = 6


class TableSummary:
    """Names what goes wrong as the rows pass, and counts them."""

    def __init__(self, extraction: Extraction) -> None:
        self._extraction = extraction
        #: For each column, whether any row has a value in it.
        self.has_values = np.zeros(1, bool)
        self._files = len({source.path for source in extraction.sources})
        self._qualities: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._without_acceleration = 0
        self._failed: set[str] = set()
        #: The causes that were said, without their numbers, and the later files with such a cause.
        self._told: set[str] = set()
        self._untold: dict[str, str] = {}
        for note in extraction.notes:
            say(note)

    def watch(self, reports: Iterable[FileReport]) -> Iterator[FileReport]:
        """Pass the rows on. It is an error if no file gives any."""
        for report in reports:
            if report.error and self._files == 1:
                raise ValueError(f"{report.source}: {report.error}")
            if report.source not in self._failed:
                self._tell(report)
            self._without_acceleration += report.without_acceleration
            for rows in report.rows:
                for name, qualities in rows.qualities.items():
                    self._qualities[name].update(qualities)
                if not self.has_values.all():
                    self.has_values = self.has_values | ~np.isnan(rows.values).all(axis=0)
            yield report
        untold = by_cause(self._untold)
        if not self._qualities:
            alike = f" (all {self._files:,}, with errors like the above)" if untold else ""
            raise ValueError(f"every file failed{alike}, so nothing is written")
        for line in untold:
            say(line)

    def _tell(self, report: FileReport) -> None:
        """Say a file's notes and failure. One wrong option is not reported for each file."""
        for note in report.notes:
            say(f"{report.source}: {note}")
        if not report.error:
            return
        self._failed.add(report.source)
        without_numbers = re.sub(r"\d[\d.,]*", "", report.error)
        if without_numbers in self._told:
            self._untold[report.source] = report.error
        else:
            self._told.add(without_numbers)
            say(f"{report.source}: {report.error}")

    def text(self) -> str:
        """Sum up the windows, whose and of what they are, the flags and the failures."""
        windows = next(iter(self._qualities.values())).total()
        failed = len(self._failed)
        files = f"{self._files - failed:,} file(s)"
        clauses = [f"{windows:,} windows from {files} of {some_of(self._extraction.starts)}"]
        if names := sorted({signal.name for signal in self._extraction.signals_read}):
            clauses.append(first_few(map(self._described, names), _MOST_SIGNALS_LISTED))
        for name, qualities in self._qualities.items():
            flags = self._flags(qualities)
            if flags and len(self._qualities) > 1:
                flags = [f"{name}: {', '.join(flags)}"]
            clauses += flags
        if corrections := self._extraction.corrections:
            clauses.append(f"{corrections['count']:,} correction(s) applied")
        if count := self._without_acceleration:
            clauses.append(UNCHECKED.format(count))
        if failed:
            clauses.append(f"{failed:,} file(s) failed")
        return "; ".join(clauses)

    def _described(self, name: str) -> str:
        """Give ``EDA in µS at 4 Hz``."""
        signals = [signal for signal in self._extraction.signals_read if signal.name == name]
        found = {float(f"{signal.fs:.5g}") for signal in signals}
        rates = [f"{fs:g}" for fs in sorted(found)]
        if len(rates) > _MOST_RATES_LISTED:
            rates = [f"{rates[0]} to {rates[-1]}"]
        units = sorted({standard_spelling(signal.unit) for signal in signals if signal.unit})
        unit = f"in {' or '.join(units)}" if units else "with no unit"
        return f"{name} {unit} at {' or '.join(rates)} Hz"

    def _flags(self, qualities: Counter[str]) -> list[str]:
        # Against a baseline, a quality names its signals, as in "baseline_eda_repaired".
        # A row is repaired if every part between the + signs is.
        repaired = [words for words in qualities if words.count(REPAIRED) > words.count("+")]
        with_features = {
            "repaired": repaired,
            "with a hidden response": [HIDDEN],
            "with clipped breaths, which have a rate but no depth": ["depth_clipped"],
            "without one of its sets": [INCOMPLETE],
        }
        flagged, counts = qualities.copy(), []
        del flagged[OK]
        for description, members in with_features.items():
            if count := sum(flagged.pop(quality, 0) for quality in members):
                counts.append(f"{count:,} {description}")
        if flagged:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in flagged.most_common())
            counts.append(f"{flagged.total():,} flagged ({reasons})")
        return counts

    def status(self) -> int:
        """Give the exit status."""
        return SOME_FILES_FAILED if self._failed else 0
