"""``painfeat predict``."""

from argparse import Namespace
from importlib import import_module

from ..._model.model import Model


def run(arguments: Namespace) -> int:
    """Apply a model to files or to standard input."""
    # Only files need pandas, whose import would delay the first prediction from a pipe.
    module = import_module(".piped" if "-" in arguments.inputs else ".files", __name__)
    status: int = module.run(Model.load(arguments.model), arguments)
    return status
