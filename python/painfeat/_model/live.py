"""Predictions from samples that arrive piece by piece."""

from collections import deque
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._features.live_gauge import LiveGauge, LiveRow
from .._features.quality import joined
from .._features.stream import as_samples
from .._signal.names import is_meant_by
from .._signal.recording import Signal
from .._util.parameters import positive
from .._util.spelling import spelled
from .._util.warnings import warn
from .calibration import CALIBRATING, Calibrator, Rest, checked_rest, is_within
from .recipe import NO_FEATURES, PREDICTED, ModelRecipe, SignalRecipe, resampling_note
from .runtime import Runtime

T = TypeVar("T")

# The windows by which one signal may run ahead of another.
_MOST_WAITING = 100_000


class ModelStream:
    """Gives one subject's predictions as their samples arrive. `Model.stream` makes it.

    Attributes
    ----------
    signals : list of str
        The names of the signals that it needs.
    delay : float
        The seconds of signal from a window's end to its prediction.
    """

    def __init__(
        self,
        runtime: Runtime,
        fs: float | Mapping[str, float],
        hop: float | None,
        delay: float | None,
        rest: Rest | None,
    ) -> None:
        self._runtime, recipe = runtime, runtime.recipe
        _require_live(recipe, rest)
        self._rest = checked_rest(rest, recipe.calibration)
        self._calibrator = Calibrator(recipe.calibration) if recipe.calibration else None
        self.signals, self._recipes = [own.title for own in recipe.signals], recipe.signals
        rates = self._by_place(fs if isinstance(fs, Mapping) else dict.fromkeys(self.signals, fs))
        if lacking := [name for place, name in enumerate(self.signals) if place not in rates]:
            raise ValueError(
                f"the model needs {lacking[0]} too, and {spelled('fs')} lacks its rate"
            )
        self._like = [_like(own, rates[place]) for place, own in enumerate(recipe.signals)]
        self._gauges = [
            LiveGauge(
                like,
                sets,
                window=recipe.window,
                hop=recipe.hop or recipe.window if hop is None else hop,
                delay=delay,
                mains=recipe.mains,
                invert=recipe.invert,
                rate=_rate(own, like),
            )
            for own, like, sets in zip(recipe.signals, self._like, recipe.sets, strict=True)
        ]
        self.delay = max(own.delay for own in self._gauges)
        self._waiting = [deque[LiveRow]() for _ in self._gauges]
        self._fastest = int(np.argmax([own.fs for own in self._like]))
        self._blank = (None if recipe.classes else np.nan, *[np.nan] * len(recipe.classes or []))
        types = [float, float, object, object if recipe.classes else float]
        names = ["start_s", "end_s", "quality", *recipe.outputs]
        self._type = np.dtype(list(zip(names, types + [float] * len(names), strict=False)))

    def push(self, samples: ArrayLike | Mapping[str, ArrayLike]) -> NDArray[np.void]:
        """Take the next samples, and give the predictions that fall due.

        Parameters
        ----------
        samples : float, array-like of shape (n,), or dict of them by signal
            In the training data's units: EDA in µS, temperature in °C. Push NaN for each sample
            that was lost, and (3, n) for acceleration. All signals must start at the same moment;
            from then on, each can come at its own pace.

        Returns
        -------
        structured ndarray
            ``start_s``, ``end_s``, ``quality``, ``prediction``, and ``p_<class>`` for each class.
            A window that is flagged or calibrates has None or NaN.
        """
        if isinstance(samples, Mapping):
            given = self._by_place(samples)
        elif len(self.signals) == 1:
            given = {0: samples}
        else:
            raise ValueError(f"push a dict with samples of some of {self.signals}")
        # A mistake in one signal must not leave another's samples half taken.
        checked = [(place, self._checked(place, own)) for place, own in given.items()]
        for place, own in checked:
            self._waiting[place] += self._gauges[place].push(own)
        return self._predictions()

    def flush(self) -> NDArray[np.void]:
        """Give the predictions that still wait for their delay. Call it at the end."""
        for waiting, gauge in zip(self._waiting, self._gauges, strict=True):
            waiting += gauge.flush()
        return self._predictions()

    def _place_of(self, name: str) -> int:
        if name in self.signals:
            return self.signals.index(name)
        places = [place for place, own in enumerate(self.signals) if is_meant_by(name, own)]
        if len(places) != 1:
            raise ValueError(f"the model has the signal(s) {self.signals}, not {name!r}")
        return places[0]

    def _by_place(self, named: Mapping[str, T]) -> dict[int, T]:
        placed = {self._place_of(name): own for name, own in named.items()}
        if len(placed) < len(named):
            raise ValueError(f"{list(named)} name one signal twice")
        return placed

    def _checked(self, place: int, samples: ArrayLike) -> NDArray[Any]:
        if len(self._waiting[place]) > _MOST_WAITING:
            slow = self.signals[[len(own) for own in self._waiting].index(0)]
            raise ValueError(
                f"{slow} is {_MOST_WAITING:,} windows behind: push NaN for what it has lost"
            )
        like = self._like[place]
        return as_samples(samples, like.fs, like.unit, self._recipes[place].is_vector)

    def _predictions(self) -> NDArray[np.void]:
        rows = []
        while all(self._waiting):
            rows.append(self._prediction([own.popleft() for own in self._waiting]))
        return np.array(rows, self._type)

    def _prediction(self, parts: list[LiveRow]) -> tuple[Any, ...]:
        start_s, end_s, quality, values = parts[self._fastest]
        if len(parts) > 1:
            quality = joined(zip(self.signals, (own.quality for own in parts), strict=True))
            values = np.concatenate([own.values for own in parts])
        if any(own.quality not in PREDICTED for own in parts):
            return start_s, end_s, quality, *self._blank
        if values[0] != values[0] and np.isnan(values).all():
            return start_s, end_s, NO_FEATURES, *self._blank
        if self._calibrator:
            is_rest = bool(self._rest and is_within(self._rest, start_s, end_s))
            if self._calibrator.takes(values, start_s, end_s, is_rest):
                return start_s, end_s, CALIBRATING, *self._blank
            values = self._calibrator.applied(values)
        predictions, shares = self._runtime.run(values[None])
        return start_s, end_s, quality, predictions[0], *shares[0].tolist()

    def __reduce__(self) -> Any:  # noqa: ANN401
        raise TypeError("a stream cannot be stored or copied: make a new one")


def _require_live(recipe: ModelRecipe, rest: Rest | None) -> None:
    if not all(own.rates for own in recipe.signals):
        raise ValueError("this model takes beat intervals, and a stream takes samples")
    if recipe.scores_events:
        raise ValueError("this model scores the response to each event, and a stream has no events")
    if isinstance(recipe.calibration, tuple) and rest is None:
        raise ValueError(
            f"this model calibrates on a rest: give its start and end as {spelled('rest')}"
        )


def _like(recipe: SignalRecipe, fs: float) -> Signal:
    """Give a signal without samples, of the kind and the unit that were trained on."""
    unit = recipe.units[0] if len(recipe.units) == 1 else ""
    return Signal(np.empty(0), fs=positive("fs", fs), name=(recipe.kind or "").upper(), unit=unit)


def _rate(recipe: SignalRecipe, like: Signal) -> float | None:
    if rate := recipe.rate_for(like):
        warn(UserWarning(resampling_note(recipe.title, like.fs, rate)))
    return rate
