"""Looks at what ``painfeat compare`` is about to score."""

from unittest import mock

from painfeat._cli import main
from painfeat.evaluate._compare import Comparison


class _CalledError(Exception):
    pass


def contenders(options):
    """Gives each row's table and learner, and fits nothing."""
    with mock.patch.object(Comparison, "held_out", side_effect=_CalledError) as held_out:
        try:
            status = main(["compare", *options.split(), "--jobs", "1"])
        except _CalledError:
            return held_out.call_args.args[0]
    raise AssertionError(f"it ended with status {status}")
