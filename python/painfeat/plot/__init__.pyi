# The public names. __init__.py reads this file, and imports each on first use.
from ._responses import event_locked as event_locked
from ._results import (
    confusion as confusion,
    feature_by_level as feature_by_level,
    importance as importance,
    scores_by_subject as scores_by_subject,
    scores_by_top as scores_by_top,
)
from ._signals import beats as beats, eda as eda, signal as signal
