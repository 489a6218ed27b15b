"""The one table of feature sets. Everything that names a set reads it."""

from .._engine.catalogue import FAMILIES
from .._util.parameters import one_of
from . import settings
from .feature_set import Entry, Feature, Settings


def _entry(
    name: str,
    own_settings: type[Settings],
    *families: str,
    features: tuple[Feature, ...] = (),
    takes_rate: bool = True,
    is_variant: bool = False,
) -> Entry:
    """Describe a set by the core's family of its name, or by the `families` that it joins.

    One that brings its own `features` is measured on a whole recording.
    """
    declared = [] if features else [FAMILIES[family] for family in families or [name]]
    features += tuple(Feature(*column) for family in declared for column in family.features)
    kind, unit = (declared[0].kind, declared[0].unit) if declared else (None, None)
    names = [feature.name for feature in features]
    return Entry(
        name, own_settings, features, names, kind, unit, takes_rate, not declared, is_variant
    )


#: What `autonomic` measures in each of its two windows.
MEASURES = (
    *(Feature(*own) for own in FAMILIES["hrv"].features if own[0] in ("hr", "lf", "hf", "lf_hf")),
    Feature("scl", "µS", "Mean skin conductance"),
    Feature("scr", "µS", "Mean amplitude of the responses that peak in the window; 0 if none does"),
    Feature("skt", "°C", "Mean skin temperature"),
    Feature("bvp", "u", "Mean amplitude of the pulses"),
    Feature("ptt", "ms", "Median time from an R peak to its pulse's foot; NaN with fewer than 3"),
)
_SIDES = {"b": "In the baseline", "e": "In the state", "d": "State minus baseline"}
_AUTONOMIC = tuple(
    Feature(f"{side}_{name}", unit, f"{words}. {definition}")
    for name, unit, definition in MEASURES
    for side, words in _SIDES.items()
)

SETS = {
    entry.name: entry
    for entry in [
        _entry("hcf", settings.HcfSettings),
        _entry("catch22", settings.Catch22Settings, takes_rate=False),
        _entry("catch24", settings.Catch22Settings, takes_rate=False, is_variant=True),
        _entry("sympathetic", settings.SympatheticSettings),
        _entry("dpheda", settings.DphedaSettings, is_variant=True),
        _entry("tvsymp", settings.SympatheticSettings, is_variant=True),
        _entry("mtvsymp", settings.SympatheticSettings, is_variant=True),
        _entry("edasymp", settings.EdaSympSettings, is_variant=True),
        _entry("combined", settings.CombinedSettings, "hcf", "sympathetic", is_variant=True),
        _entry("hrv", settings.HrvSettings),
        _entry("emg", settings.EmgSettings),
        _entry("emg_entropies", settings.EmgSettings, is_variant=True),
        _entry("autonomic", settings.AutonomicSettings, features=_AUTONOMIC),
    ]
}

#: The sets that one signal's windows give.
WINDOW_SETS = [name for name, entry in SETS.items() if not entry.takes_recording]
#: The sets that must be fitted in each fold, and where their transformers are.
FITTED_SETS = {
    "bag_of_words": "painfeat:BagOfWords",
    "mlp": "painfeat.learned:MLP",
    "cnn": "painfeat.learned:CNN",
    "convlstm": "painfeat.learned:ConvLSTM",
    "autoencoder": "painfeat.learned:Autoencoder",
}
#: What `compare` scores by default.
COMPARED = ("hcf", "sympathetic", "combined", "catch22", "bag_of_words")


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
