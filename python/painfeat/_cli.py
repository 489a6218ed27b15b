"""The ``painfeat`` command."""

import argparse
import sys
from collections.abc import Sequence

from . import __version__


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and give its exit status."""
    parser = argparse.ArgumentParser(
        prog="painfeat",
        description="Feature extraction for automatic pain recognition. "
        "Research software, not a medical device.",
    )
    parser.add_argument("--version", action="version", version=f"painfeat {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND")
    about_demo = "extract features from a synthetic heat-pain study, and score them"
    commands.add_parser("demo", help=about_demo, description=about_demo).set_defaults(run=_demo)
    parser.set_defaults(run=parser.print_help)

    try:
        parser.parse_args(argv).run()
    except ValueError as error:
        print(f"painfeat: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _demo() -> None:
    from ._demo import run  # Only this command waits for scikit-learn to load.

    run()
