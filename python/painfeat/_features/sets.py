"""The one table of feature sets. Everything that names a set reads it."""

from .._util.parameters import one_of
from . import autonomic, catch22, eda, emg, hrv, motion, ppg, resp, scr, sympathetic, temperature
from .feature_set import Feature, SetDefinition
from .words import BAG_OF_WORDS

SETS = {
    definition.name: definition
    for definition in [
        eda.HCF,
        scr.SCR,
        catch22.CATCH22,
        catch22.CATCH24,
        sympathetic.SYMPATHETIC,
        sympathetic.DPHEDA,
        sympathetic.TVSYMP,
        sympathetic.MTVSYMP,
        sympathetic.EDASYMP,
        sympathetic.COMBINED,
        hrv.HRV,
        ppg.PPG,
        resp.RESP,
        temperature.TEMPERATURE,
        motion.MOTION,
        emg.EMG,
        emg.EMG_ENTROPIES,
        autonomic.AUTONOMIC,
    ]
}

#: The sets that one signal's windows give.
WINDOW_SETS = [name for name, definition in SETS.items() if not definition.needs_baseline]
#: The sets that must be fitted in each fold, and where their transformers are.
FITTED_SETS = {
    BAG_OF_WORDS.name: "painfeat:BagOfWords",
    "mlp": "painfeat.learned:MLP",
    "cnn": "painfeat.learned:CNN",
    "convlstm": "painfeat.learned:ConvLSTM",
    "autoencoder": "painfeat.learned:Autoencoder",
}
#: What is extracted by default.
USUAL_SET = eda.HCF.name
#: The series that ``per_sample`` gives. Their columns are numbered.
SERIES = [sympathetic.DPHEDA.name, sympathetic.TVSYMP.name, sympathetic.MTVSYMP.name]
#: The features that come only as a pair, and whose names a label could well have.
PAIRED_FEATURES = set(catch22.CATCH24.features) - set(catch22.CATCH22.features)
#: The set that beat intervals give.
(INTERVAL_SET,) = (name for name, definition in SETS.items() if definition.takes_intervals)
#: The set that is held against a baseline.
(BASELINE_SET,) = (name for name, definition in SETS.items() if definition.needs_baseline)
#: What ``auto`` takes of a heart rate that a device reports.
HEART_RATE_SETS = {catch22.CATCH24.name: {"features": ["mean", "std"]}}
#: What `compare` scores by default.
COMPARED = ("hcf", "sympathetic", "combined", "catch22", "bag_of_words")


def definition_of(title: str) -> SetDefinition:
    """Give the set that a recipe means. It calls a second one of the same name ``hcf#2``."""
    name = title.partition("#")[0]
    return BAG_OF_WORDS if name == BAG_OF_WORDS.name else SETS[name]


def describe(feature_set: str) -> list[Feature]:
    """Give the name, unit and definition of each column of a feature set.

    Parameters
    ----------
    feature_set : str
        The set's name: that of its function, or ``"catch24"`` or ``"emg_entropies"``.

    Returns
    -------
    list of Feature
        Named tuples in column order, which ``pandas.DataFrame`` takes as they are.

    Examples
    --------
    >>> import painfeat as pf
    >>> pf.describe("hcf")[2]
    Feature(name='range', unit='µS', definition='Largest minus smallest sample')
    """
    return list(SETS[one_of("feature_set", feature_set, SETS)].features)


def feature_names(feature_set: str) -> list[str]:
    """Give the column names of a feature set.

    Parameters
    ----------
    feature_set : str
        The set's name: that of its function, or ``"catch24"`` or ``"emg_entropies"``.

    Returns
    -------
    list of str
        The names in column order.

    Examples
    --------
    >>> import painfeat as pf
    >>> pf.feature_names("hcf")[:4]
    ['max', 'min', 'range', 'std']
    """
    return [feature.name for feature in describe(feature_set)]
