"""All that leads from samples to a model's input, as its file holds it."""

import json
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

from .._engine.metadata import RATE_TOLERANCE
from .._features.choice import configured
from .._features.feature_set import FeatureSet
from .._features.quality import USABLE
from .._features.scr import HIDDEN
from .._signal.recording import Signal
from .._signal.units import standard_spelling
from .calibration import Calibration, checked_calibration
from .outputs import probability_of

#: Raise this when a released layout changes, and keep `ModelRecipe.parsed` reading the older ones.
MODEL_FORMAT = 1
#: The qualities of the windows that get a prediction.
PREDICTED = (*USABLE, HIDDEN)
#: The quality of a usable window in which every one of the model's columns is undefined.
NO_FEATURES = "no_features"


@dataclass(frozen=True, kw_only=True)
class SignalRecipe:
    """One signal, as the training windows had it."""

    #: What a file is asked for. It is empty for a file's only signal.
    name: str
    kind: str | None
    units: list[str]
    #: Those at which it was measured, and the lowest at which it was recorded. Intervals have none.
    rates: list[float]
    lowest_rate: float
    #: The settings of each set, whose ``features`` are the columns that the model uses.
    sets: dict[str, dict[str, Any]]

    @property
    def title(self) -> str:
        """Its name for a person."""
        return self.name or (self.kind or "the signal").upper()

    @cached_property
    def is_vector(self) -> bool:
        """Whether it is the magnitude of three axes."""
        return "motion" in self.sets or (self.kind, self.name.upper()) == ("acc", "ACC")

    def require_like(self, name: str, kind: str | None, unit: str) -> None:
        """Refuse a signal of another kind or unit."""
        unit = standard_spelling(unit)
        if self.kind and kind not in (None, self.kind):
            raise ValueError(f"the model needs {self.kind.upper()}, and {name!r} is not")
        if unit and self.units and unit not in self.units:
            raise ValueError(f"the model knows {name} in {' or '.join(self.units)}, not in {unit}")

    def rate_for(self, signal: Signal) -> float | None:
        """Give the rate to bring a signal's windows to, if any, or refuse the signal."""
        name, fs = signal.name or self.title, signal.fs
        self.require_like(name, signal.kind, signal.unit)
        least = min([self.lowest_rate, *self.rates])
        if fs < least * (1 - RATE_TOLERANCE):
            raise ValueError(
                f"the model needs {name} at {least:g} Hz or more, but it has {fs:g} Hz: "
                f"train on a table that is resampled to {fs:g} Hz"
            )
        if any(abs(fs / own - 1) <= RATE_TOLERANCE for own in self.rates):
            return None
        return max((own for own in self.rates if own < fs), default=self.rates[0])


def resampling_note(name: str, fs: float, rate: float) -> str:
    """Say that a signal is brought to the rate of `SignalRecipe.rate_for`."""
    return f"{name} is resampled from {fs:g} to the model's {rate:g} Hz"


@dataclass(frozen=True, kw_only=True)
class ModelRecipe:
    """The signals, windows and columns of a model, and what it predicts."""

    format: int = MODEL_FORMAT
    painfeat: str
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
            [configured(name, settings, at_events) for name, settings in own.sets.items()]
            for own in self.signals
        ]

    @property
    def scores_events(self) -> bool:
        """Whether some of its columns exist only for windows at events."""
        return self.events is not None and any("scr" in own.sets for own in self.signals)

    @property
    def outputs(self) -> list[str]:
        """The columns that follow a window's times and quality."""
        return ["prediction", *map(probability_of, self.classes or [])]

    def text(self) -> str:
        """Give it as JSON."""
        return json.dumps(asdict(self), indent=1)

    @classmethod
    def parsed(cls, stored: dict[str, Any]) -> Self:
        """Take it from its JSON."""
        own: dict[str, Any] = stored | {"calibration": checked_calibration(stored["calibration"])}
        own["signals"] = [SignalRecipe(**signal) for signal in stored["signals"]]
        return cls(**own)
