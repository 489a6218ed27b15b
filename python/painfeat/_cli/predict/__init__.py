"""``painfeat predict``."""

from argparse import Namespace
from importlib import import_module

from ..._model.model import Model


def run(arguments: Namespace) -> int:
    """Apply a model to files, or to standard input, which must not wait for pandas."""
    way = import_module(".piped" if "-" in arguments.inputs else ".files", __name__)
    status: int = way.run(Model.load(arguments.model), arguments)
    return status
