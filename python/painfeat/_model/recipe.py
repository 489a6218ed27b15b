"""All that leads from samples to a model's input, as its file holds it."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, NamedTuple, Self

import numpy as np

from .. import _core
from .._engine.core_constants import CORE
from .._features.autonomic import is_of_state
from .._features.choice import configured
from .._features.feature_set import FeatureSet
from .._features.revisions import CHANGES, Change
from .._features.sets import BASELINE_SET, definition_of
from .._signal.cut import nearest_sample
from .._signal.recording import Signal
from .._util.types import Floats
from .calibration import Calibration, checked_calibration
from .outputs import probability_of

#: Raise this when a released layout changes, and keep `ModelRecipe.parsed` reading the older ones.
MODEL_FORMAT = 2
_KEYS_OF_FORMAT_2 = ("fallback", "isolates_windows", BASELINE_SET)
#: The qualities of the windows that get a prediction.
PREDICTED: tuple[str, ...] = tuple(CORE.predictable)
#: The quality of a usable window in which every one of the model's columns is undefined.
NO_FEATURES = "no_features"
# No body keeps up an acceleration of so many g for most of a second.
_MOST_GRAVITIES = 5


class _Column(NamedTuple):
    """Where one of a model's columns comes from."""

    set_name: str
    settings: dict[str, Any]
    feature: str


@dataclass(frozen=True, kw_only=True)
class SignalRecipe:
    """One signal, as the training windows had it."""

    #: What a file is asked for. It is empty for a file's only signal.
    name: str
    kind: str | None
    units: list[str]
    #: Those at which it was measured, and the lowest at which it was recorded. Intervals have
    #: neither. A signal of ``autonomic`` is never resampled, and has only the lowest.
    rates: list[float]
    lowest_rate: float
    #: The settings of each set, whose ``features`` are the columns that the model uses. A series
    #: and bag-of-words name none, and give all.
    sets: dict[str, dict[str, Any]]

    @property
    def title(self) -> str:
        """Its name for a person."""
        return self.name or (self.kind or "the signal").upper()

    @cached_property
    def is_vector(self) -> bool:
        """Whether it is the magnitude of three axes."""
        takes_axes = any(definition_of(name).is_vector for name in self.sets)
        return takes_axes or (self.kind, self.name.upper()) == ("acc", "ACC")

    def columns(self, window: float) -> list[_Column]:
        """Give its share of a model's columns, in windows of these seconds."""
        columns = []
        for title, settings in self.sets.items():
            if not (names := settings["features"]):
                plan = configured(title, settings).at(self.rates[0]).plan
                names = plan.columns(int(nearest_sample(window * self.rates[0])))
            columns += [_Column(definition_of(title).name, settings, name) for name in names]
        return columns

    def require_gravity(self, magnitudes: Floats) -> None:
        """Refuse acceleration whose size shows that it is not in the one unit of the training."""
        known = magnitudes[np.isfinite(magnitudes)]
        if len(self.units) == 1 and len(known):
            (unit,), usual = self.units, float(np.median(known))
            if usual > _MOST_GRAVITIES * _core.gravity_in(unit):
                raise ValueError(
                    f"{self.title} is about {usual:.3g}, which is no acceleration in {unit}: "
                    "convert it. A line of text can state a unit, such as 'ACC (g/64)' for counts"
                )

    def rate_for(self, signal: Signal) -> float | None:
        """Give the rate to bring a signal's windows to, if any, or refuse the signal."""
        name = signal.name or self.title
        _core.require_like(self, name, signal.kind, signal.unit)
        if self.is_vector and not signal.unit:
            self.require_gravity(signal.values)
        rates = {"name": name, "rates": self.rates, "lowest_rate": self.lowest_rate}
        return _core.model_rate(json.dumps({"signals": [rates]}), signal.fs)


def extra_axes(signals: list[SignalRecipe]) -> list[SignalRecipe]:
    """Give what a stream takes besides: acceleration, for a model that has a PPG and none."""
    kinds = {signal.kind for signal in signals}
    axes = SignalRecipe(name="ACC", kind="acc", units=[], rates=[], lowest_rate=0, sets={})
    return [axes] if "ppg" in kinds and "acc" not in kinds else []


def resampling_note(name: str, fs: float, rate: float) -> str:
    """Say that a signal is brought to the rate of `SignalRecipe.rate_for`."""
    return f"{name} is resampled from {fs:g} to the model's {rate:g} Hz"


@dataclass(frozen=True, kw_only=True)
class AutonomicRecipe:
    """The set ``autonomic``, which takes all of a model's signals, and its baseline."""

    settings: dict[str, Any]
    #: A start and an end in seconds, or a label's column and value.
    baseline: list[Any]
    baseline_from: str


@dataclass(frozen=True, kw_only=True)
class ModelRecipe:
    """The signals, windows and columns of a model, and what it predicts."""

    #: That of the file which it came from. `text` writes the lowest that has all it needs.
    format: int = 1
    painfeat: str
    #: The last change to any of its columns that its training values already had.
    revision: int = 0
    signals: list[SignalRecipe]
    window: float
    hop: float | None
    #: None for sliding windows, and an empty list for all events.
    events: list[str] | None
    events_from: str | None
    offset: float
    mains: float
    invert: bool | None
    #: The table's names for the model's inputs, in their order.
    columns: list[str]
    calibration: Calibration | None
    #: Whether it predicts from the other signals where one is flagged or missing. Since format 2.
    fallback: bool = False
    #: Whether the sets see each window by itself, as a transformer does. Since format 2.
    isolates_windows: bool = False
    #: Since format 2. Its signals then have no sets.
    autonomic: AutonomicRecipe | None = None
    target: str
    #: None for a regression.
    classes: list[Any] | None
    model: str
    #: On subjects that were left out, with the numbers of subjects and windows.
    scores: dict[str, float]

    @cached_property
    def sets(self) -> list[list[FeatureSet]]:
        """Each signal's."""
        at_events = self.events is not None
        return [
            [configured(name, settings, at_events) for name, settings in signal.sets.items()]
            for signal in self.signals
        ]

    @property
    def scores_events(self) -> bool:
        """Whether some of its columns exist only for windows at events."""
        return any(definition.is_at_events for sets in self.sets for definition, _ in sets)

    @property
    def outputs(self) -> dict[str, type]:
        """The columns that follow a window's times and quality, and their types."""
        outputs: dict[str, type] = {"prediction": object if self.classes else float}
        outputs |= dict.fromkeys(map(probability_of, self.classes or []), float)
        return outputs | ({"signals": object} if self.fallback else {})

    @property
    def rest_label(self) -> tuple[str, str] | None:
        """The column and the value that label the rest of its calibration or its baseline."""
        if self.autonomic and isinstance(self.autonomic.baseline[0], str):
            return self.autonomic.baseline[0], self.autonomic.baseline[1]
        return self.calibration if isinstance(self.calibration, tuple) else None

    @cached_property
    def is_of_window(self) -> list[bool]:
        """Marks the columns that tell of the window, and not only of its baseline."""
        return is_of_state(self.columns) if self.autonomic else [True] * len(self.columns)

    @cached_property
    def _origins(self) -> list[list[_Column]]:
        if self.autonomic:
            return [[_Column(BASELINE_SET, self.autonomic.settings, name) for name in self.columns]]
        return [signal.columns(self.window) for signal in self.signals]

    @cached_property
    def widths(self) -> list[int]:
        """Each signal's number of columns. Those of ``autonomic`` count as one signal's."""
        return list(map(len, self._origins))

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each signal's columns lie, by its title."""
        bounds = pairwise(accumulate(self.widths, initial=0))
        return {each.title: slice(*ends) for each, ends in zip(self.signals, bounds, strict=True)}

    @property
    def changes(self) -> list[tuple[str, Change]]:
        """Each change that one of its columns has ever had, after that column's name."""
        features = [origin for of_signal in self._origins for origin in of_signal]
        return [
            (column, change)
            for column, feature in zip(self.columns, features, strict=True)
            for change in CHANGES
            if change.affects(*feature)
        ]

    def trained_on(self, revision: int) -> Self:
        """Give the recipe of a model whose table has this revision."""
        known = [change.revision for _, change in self.changes if change.revision <= revision]
        return replace(self, revision=max(known, default=0))

    def retraining_warning(self) -> Warning | None:
        """Give a warning if some columns no longer have the values that it learned."""
        later = {name: change for name, change in self.changes if change.revision > self.revision}
        if not later:
            return None
        versions = " and ".join(dict.fromkeys(change.version for change in later.values()))
        return UserWarning(
            "this model should be trained again, on a table that is extracted anew: painfeat "
            f"{versions} changed the values of {', '.join(later)}"
        )

    def for_session(self, hop: float | None) -> str:
        """Give it with any other `hop`, and without scores, as NaN is no JSON to the core."""
        return replace(self, hop=hop or self.hop, scores={}).text()

    def text(self) -> str:
        """Give it as JSON."""
        stored = asdict(self)
        has_new_sets = any(
            "#" in title or not settings["features"]
            for signal in self.signals
            for title, settings in signal.sets.items()
        )
        stored["format"] = 2 if has_new_sets or any(map(stored.get, _KEYS_OF_FORMAT_2)) else 1
        # 0.2.0 refuses these keys. Without a revision, it computes the columns alike.
        for key in ("revision", *_KEYS_OF_FORMAT_2):
            if not stored[key]:
                del stored[key]
        return json.dumps(stored, indent=1)

    @classmethod
    def parsed(cls, stored: dict[str, Any]) -> Self:
        """Take it from its JSON."""
        values = dict(stored)
        values["calibration"] = checked_calibration(stored["calibration"])
        values["signals"] = [SignalRecipe(**signal) for signal in stored["signals"]]
        if autonomic := stored.get(BASELINE_SET):
            values[BASELINE_SET] = AutonomicRecipe(**autonomic)
        recipe = cls(**values)
        _ = recipe.sets  # This refuses a set or a setting that is unknown.
        return recipe
