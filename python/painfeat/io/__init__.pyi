# The public names. __init__.py reads this file, and imports each on first use.
from .._features.quality import quality as quality, repair as repair
from .._pipeline.extract import extract as extract
from .._pipeline.load import read_features as read_features
from .._readers.read import read as read
from .._readers.studies import (
    Study as Study,
    load_biovid as load_biovid,
    load_painmonit as load_painmonit,
)
from .._signal.cut import Windows as Windows, event_locked as event_locked, sliding as sliding
from .._signal.recording import Recording as Recording, Signal as Signal
from .._signal.resample import resample as resample
