"""``painfeat extract``."""

from argparse import Namespace
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np

from ..io._extract import prepare
from ..io._quality import OK
from ..io._rows import KEY_TYPES, Rows
from ..io._store import check_output, write_features
from .messages import SOME_FILES_FAILED, say

_QUALITY = list(KEY_TYPES).index("quality")


def run(arguments: Namespace) -> int:
    """Write the table, and say what went into it."""
    settings = dict(vars(arguments))
    _, output, jobs, scheduler = map(settings.pop, ["command", "output", "jobs", "scheduler"])
    check_output(output, filter(None, [*arguments.inputs, arguments.labels]))
    extraction = prepare(**settings)
    for note in extraction.notes:
        say(note)

    verdicts: Counter[str] = Counter()
    failed: set[str] = set()
    files = len({source.path for source in extraction.sources})

    is_defined = np.zeros(len(extraction.feature_columns), bool)

    def counted(results: Iterable[Rows]) -> Iterator[Rows]:
        for rows in results:
            if rows.error and files == 1:
                raise ValueError(f"{rows.source}: {rows.error}")
            if rows.source not in failed:
                for message in filter(None, [*rows.notes, rows.error]):
                    say(f"{rows.source}: {message}")
            if rows.error:
                failed.add(rows.source)
            verdicts.update(keys[_QUALITY] for keys in rows.keys)
            for block in rows.blocks:
                is_defined[:] |= ~np.isnan(block).all(axis=0)
            yield rows
        if not verdicts:
            raise ValueError(f"every file failed, so {output} is not written")

    with closing(extraction.run(jobs, scheduler)) as results:
        write_features(output, extraction, counted(results))

    if is_defined.any() and not is_defined.all():
        names = ", ".join(np.array(extraction.feature_columns)[~is_defined])
        say(f"NaN in every row (a window too short, or a signal absent or flagged): {names}")
    report = f"{output}: {verdicts.total():,} windows from {files - len(failed):,} file(s)"
    if flagged := verdicts.total() - verdicts.pop(OK, 0):
        reasons = ", ".join(f"{count:,} {reason}" for reason, count in verdicts.most_common())
        are_blank = not (arguments.keep_flagged or arguments.baseline)
        report += f"; {flagged:,} flagged{' and NaN' * are_blank} ({reasons})"
    say(report + (f"; {len(failed):,} file(s) failed" if failed else ""))
    return SOME_FILES_FAILED if failed else 0
