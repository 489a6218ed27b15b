"""``painfeat extract``."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np

from ..io._extract import Extraction, prepare
from ..io._quality import OK
from ..io._rows import KEY_TYPES, Rows
from ..io._store import check_output, write_features
from .messages import SOME_FILES_FAILED, say

_QUALITY = list(KEY_TYPES).index("quality")


class Tally:
    """Names what goes wrong as the rows pass, and counts them."""

    def __init__(self, extraction: Extraction) -> None:
        self._recipe = extraction.recipe
        self._files = len({source.path for source in extraction.sources})
        self._verdicts: Counter[str] = Counter()
        self._failed: set[str] = set()
        for note in extraction.notes:
            say(note)

    def watch(self, results: Iterable[Rows]) -> Iterator[Rows]:
        """Pass the rows on. It is an error if no file gives any."""
        for rows in results:
            if rows.error and self._files == 1:
                raise ValueError(f"{rows.source}: {rows.error}")
            if rows.source not in self._failed:
                for message in filter(None, [*rows.notes, rows.error]):
                    say(f"{rows.source}: {message}")
            if rows.error:
                self._failed.add(rows.source)
            self._verdicts.update(keys[_QUALITY] for keys in rows.keys)
            yield rows
        if not self._verdicts:
            raise ValueError("every file failed, so nothing is written")

    def report(self) -> str:
        """Sum up the windows, the flags and the failures."""
        report = (
            f"{self._verdicts.total():,} windows from {self._files - len(self._failed):,} file(s)"
        )
        if flags := [
            (reason, count) for reason, count in self._verdicts.most_common() if reason != OK
        ]:
            reasons = ", ".join(f"{count:,} {reason}" for reason, count in flags)
            are_blank = not (self._recipe.keep_flagged or self._recipe.baseline)
            total = sum(count for _, count in flags)
            report += f"; {total:,} flagged{' and NaN' * are_blank} ({reasons})"
        return report + (f"; {len(self._failed):,} file(s) failed" if self._failed else "")

    def status(self) -> int:
        """Give the exit status."""
        return SOME_FILES_FAILED if self._failed else 0


def run(arguments: Namespace) -> int:
    """Write the table, and say what went into it."""
    settings = dict(vars(arguments))
    _, output, jobs, scheduler = map(settings.pop, ["command", "output", "jobs", "scheduler"])
    check_output(output, filter(None, [*arguments.inputs, arguments.labels]))
    extraction = prepare(**settings)
    tally, is_defined = Tally(extraction), np.zeros(len(extraction.feature_columns), bool)

    def noting_columns(results: Iterable[Rows]) -> Iterator[Rows]:
        for rows in results:
            for block in rows.blocks:
                is_defined[:] |= ~np.isnan(block).all(axis=0)
            yield rows

    with closing(extraction.run(jobs, scheduler)) as results:
        write_features(output, extraction, noting_columns(tally.watch(results)))
    if is_defined.any() and not is_defined.all():
        names = ", ".join(np.array(extraction.feature_columns)[~is_defined])
        say(f"NaN in every row (a window too short, or a signal absent or flagged): {names}")
    say(f"{output}: {tally.report()}")
    return tally.status()
