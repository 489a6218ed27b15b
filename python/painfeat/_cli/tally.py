"""Says what went into a table: its windows, their flags, and the files that failed."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

import numpy as np

from .._features.quality import HIDDEN, OK, REPAIRED
from .._pipeline.extraction import Extraction
from .._pipeline.failures import Failures
from .._pipeline.gathering import INCOMPLETE
from .._pipeline.sources import SourceResult
from .messages import SOME_FILES_FAILED, say


class Tally:
    """Names what goes wrong as the rows pass, and counts them."""

    def __init__(self, extraction: Extraction) -> None:
        self._settings, self._rates = extraction.settings, extraction.rates
        #: For each column, whether any row has a value in it.
        self.is_defined = np.zeros(1, bool)
        self._files = len({source.path for source in extraction.sources})
        self._qualities: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._failures = Failures()
        for note in extraction.notes:
            say(note)

    def watch(self, results: Iterable[SourceResult]) -> Iterator[SourceResult]:
        """Pass the rows on. It is an error if no file gives any."""
        for result in results:
            if result.error and self._files == 1:
                raise ValueError(f"{result.source}: {result.error}")
            for note in result.notes * (result.source not in self._failures.sources):
                say(f"{result.source}: {note}")
            for line in self._failures.news(result.source, result.error) if result.error else ():
                say(line)
            for rows in result.rows:
                for name, cells in rows.signals.items():
                    self._qualities[name].update(cells.qualities)
                if not self.is_defined.all() and len(self.is_defined) in (1, rows.values.shape[1]):
                    self.is_defined = self.is_defined | ~np.isnan(rows.values).all(axis=0)
            yield result
        untold = self._failures.untold()
        if not self._qualities:
            alike = f" (all {self._files:,}, for such causes)" * bool(untold)
            raise ValueError(f"every file failed{alike}, so nothing is written")
        for line in untold:
            say(line)

    def report(self) -> str:
        """Sum up the windows, the flags and the failures."""
        windows, failed = next(iter(self._qualities.values())).total(), len(self._failures.sources)
        report = f"{windows:,} windows from {self._files - failed:,} file(s)"
        if rates := sorted({float(f"{fs:.5g}") for _, fs in self._rates}):
            shown = (
                [f"{fs:g}" for fs in rates]
                if len(rates) <= 4
                else [f"{rates[0]:g} to {rates[-1]:g}"]
            )
            report += f" at {', '.join(shown)} Hz"
        for name, qualities in self._qualities.items():
            if (flags := self._flags(qualities)) and len(self._qualities) > 1:
                flags = [f"{name}: {', '.join(flags)}"]
            report = "; ".join([report, *flags])
        return report + f"; {failed:,} file(s) failed" * bool(failed)

    def _flags(self, qualities: Counter[str]) -> list[str]:
        # Against a baseline, a quality names its signals, as in "baseline_eda_repaired".
        kept = {
            "repaired": [q for q in qualities if q.count(REPAIRED) > q.count("+")],
            "with a hidden response": [HIDDEN],
            "without one of its sets": [INCOMPLETE],
        }
        flagged, counts = qualities.copy(), []
        del flagged[OK]
        for words, own in kept.items():
            if count := sum(flagged.pop(quality, 0) for quality in own):
                counts.append(f"{count:,} {words}")
        if flagged:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in flagged.most_common())
            are_blank = not (self._settings.keep_flagged or self._settings.baseline)
            counts.append(f"{flagged.total():,} flagged{' and NaN' * are_blank} ({reasons})")
        return counts

    def status(self) -> int:
        """Give the exit status."""
        return SOME_FILES_FAILED if self._failures.sources else 0
