"""``painfeat predict``."""

from argparse import Namespace
from importlib import import_module

from ..._model.model import Model


def run(arguments: Namespace) -> int:
    """Apply a model to files or to standard input."""
    if arguments.speed is not None and not arguments.replay:
        raise ValueError("--speed goes with --replay")
    # Only files need pandas, whose import would delay the first prediction from a pipe.
    name = ".piped" if "-" in arguments.inputs else ".replay" if arguments.replay else ".files"
    if arguments.corrections and name != ".files":
        raise ValueError("--corrections goes with recordings and -o, and not with a live signal")
    module = import_module(name, __name__)
    status: int = module.run(Model.load(arguments.model), arguments)
    return status
