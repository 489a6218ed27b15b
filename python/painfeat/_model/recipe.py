"""All that leads from samples to a model's input, as its file holds it."""

import json
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import Any, Self

import numpy as np

from .. import _core
from .._engine.core_constants import CORE
from .._features.choice import configured
from .._features.feature_set import FeatureSet
from .._features.sets import BASELINE_SET
from .._signal.cut import nearest_sample
from .._signal.recording import Signal
from .calibration import Calibration, checked_calibration
from .outputs import probability_of

_KEYS_OF_FORMAT_2 = ("fallback", "isolates_windows", BASELINE_SET)
#: The qualities of the windows that get a prediction.
PREDICTED: tuple[str, ...] = tuple(CORE.predictable)
#: The quality of a usable window in which every one of the model's columns is undefined.
NO_FEATURES = "no_features"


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
    def core(self) -> _core.ModelSignal:
        """It as the core has it."""
        return _core.ModelSignal(json.dumps({"signals": [asdict(self)]}))

    @property
    def is_vector(self) -> bool:
        """Whether it is the magnitude of three axes."""
        return self.core.is_vector

    def width(self, window: float) -> int:
        """Give its number of a model's columns, in windows of these seconds."""
        width = 0
        for title, settings in self.sets.items():
            if not (names := settings["features"]):
                plan = configured(title, settings).at(self.rates[0]).plan
                names = plan.columns(int(nearest_sample(window * self.rates[0])))
            width += len(names)
        return width

    def rate_for(self, signal: Signal) -> float | None:
        """Give the rate to bring a signal's windows to, if any, or refuse the signal."""
        _core.require_like(self, signal.name or self.title, signal.kind, signal.unit)
        if self.is_vector and not signal.unit:
            self.core.require_gravity(signal.values[np.isfinite(signal.values)].astype(float))
        return self.core.rate_for(signal.fs)


def extra_axes(signals: list[SignalRecipe]) -> list[SignalRecipe]:
    """Give what a stream takes besides: acceleration, for a model that has a PPG and none."""
    axes = SignalRecipe(name="ACC", kind="acc", units=[], rates=[], lowest_rate=0, sets={})
    return [axes] if _core.takes_extra_axes([signal.core for signal in signals]) else []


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
        return _core.are_of_state(self.columns) if self.autonomic else [True] * len(self.columns)

    @cached_property
    def widths(self) -> list[int]:
        """Each signal's number of columns. Those of ``autonomic`` count as one signal's."""
        if self.autonomic:
            return [len(self.columns)]
        return [signal.width(self.window) for signal in self.signals]

    @cached_property
    def places(self) -> dict[str, slice]:
        """Where each signal's columns lie, by its title."""
        bounds = pairwise(accumulate(self.widths, initial=0))
        return {each.title: slice(*ends) for each, ends in zip(self.signals, bounds, strict=True)}

    def trained_on(self, revision: int) -> Self:
        """Give the recipe of a model whose table has this revision."""
        without_nan = replace(self, scores={}).text()
        return replace(self, revision=_core.revision_when_trained_on(without_nan, revision))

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
        return cls(**values)
