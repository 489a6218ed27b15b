"""``painfeat evaluate``."""

from argparse import Namespace

from ..messages import say
from ..page import check_page
from ..scoring import check_outputs, write_outputs
from .evaluation import Evaluation
from .findings import sections


def run(arguments: Namespace) -> int:
    """Print the results, and store what was asked for."""
    check_outputs(arguments, [arguments.table])
    if arguments.report:
        check_page(arguments.report, [arguments.table])
    evaluation = Evaluation(arguments)
    if left_out := (~evaluation.is_scored).sum():
        total = len(evaluation.table)
        say(f"{left_out:,} of {total:,} windows have no features or no label, and are left out")
    # This comes before any further analysis, whose failure must not lose hours of fitting.
    write_outputs(arguments, evaluation.predictions, evaluation.table)
    for section in sections(evaluation, arguments.show):
        print(section.text(), end="\n\n", flush=True)
    if arguments.report:
        from .report import write_report  # Only a page waits for the plots to load.

        write_report(arguments.report, evaluation)
    return 0
