"""The reader of standard input, for a model of EDA."""

import numpy as np

from painfeat._cli.predict.piped import line_reader
from painfeat._model.recipe import SignalRecipe
from painfeat._readers.options import ReadOptions


def eda_reader(fs, **options):
    eda = SignalRecipe(name="EDA", kind="eda", units=["µS"], rates=[fs], lowest_rate=fs, sets={})
    return line_reader([eda], fs, ReadOptions(**options))


def taken(reader):
    """Gives the samples that have come since the last call."""
    return np.concatenate([[], *(samples["EDA"] for samples in iter(reader.take, {}))])


def piped(text, fs, **options):
    reader = eda_reader(fs, **options)
    reader.add(text)
    reader.finish()
    return taken(reader)
