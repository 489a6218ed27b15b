"""Predictions from samples that arrive piece by piece."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._core import is_meant_by
from .._features.autonomic import sides_of
from .._features.processor import sensor_of
from .._features.quality import joined
from .._features.stream import as_samples, push_axes
from .._signal.recording import Signal
from .._util.arg_names import arg_name
from .._util.parameters import finite, positive
from .._util.types import Floats
from .._util.warnings import warn
from .calibration import CALIBRATING, Rest, checked_rest
from .recipe import NO_FEATURES, ModelRecipe, SignalRecipe, extra_axes, resampling_note
from .runtime import Runtime

T = TypeVar("T")

_NO_SAMPLES = np.empty(0)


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
        wait: float,
    ) -> None:
        self._runtime = runtime
        recipe = runtime.recipe
        _require_live(recipe, rest)
        rest = checked_rest(rest, recipe.rest_label)
        self.signals = [signal.title for signal in recipe.signals]
        kinds = [signal.kind or "" for signal in recipe.signals]
        #: What the qualities of a row are of.
        self._judged = sides_of(kinds) if recipe.autonomic else self.signals
        extra = extra_axes(recipe.signals)
        taken = [*recipe.signals, *extra]
        self._titles = [signal.title for signal in taken]
        stated = fs if isinstance(fs, Mapping) else dict.fromkeys(self._titles, fs)
        # One device's rates serve any model, whichever of its signals that takes.
        self._unneeded = {name for name in stated if not self._places_of(name)}
        rates = self._by_place(stated)
        if lacking := [name for place, name in enumerate(self.signals) if place not in rates]:
            raise ValueError(
                f"the model needs {lacking[0]} too, and {arg_name('fs')} lacks its rate"
            )
        self._empty_signals = [
            _empty_signal(signal, rates[place]) for place, signal in enumerate(recipe.signals)
        ]
        for signal_recipe, empty in zip(recipe.signals, self._empty_signals, strict=True):
            if rate := signal_recipe.rate_for(empty):
                warn(UserWarning(resampling_note(signal_recipe.title, empty.fs, rate)))
        self._session = _core.Session(
            recipe.for_session(None if hop is None else positive("hop", hop)),
            [sensor_of(empty) for empty in self._empty_signals],
            None if delay is None else finite("delay", delay),
            rest,
            math.inf if wait == math.inf else positive("wait", wait),
        )
        self._axes_place = next((at for at, signal in enumerate(taken) if signal.is_vector), -1)
        self._axes_fs = rates.get(self._axes_place)
        # One rate for all does not say that acceleration will come, so no row waits before it has.
        if self._axes_fs is not None and (isinstance(fs, Mapping) or not extra):
            self._push_axes(())
        self.delay = self._session.delay
        #: The first magnitudes of a model's acceleration, until there are enough to check its unit.
        self._first_magnitudes: list[float] | None = []
        types = {"start_s": float, "end_s": float, "quality": object} | recipe.outputs
        self._type = np.dtype(list(types.items()))

    def push(self, samples: ArrayLike | Mapping[str, ArrayLike]) -> NDArray[np.void]:
        """Take the next samples, and give the predictions that fall due.

        Parameters
        ----------
        samples : float, array-like of shape (n,), or dict of them by signal
            In the training data's units: EDA in µS, temperature in °C. Push NaN for each sample
            that was lost, and (3, n) for acceleration. All signals must start at the same moment;
            from then on, each can come at its own pace. A model with a PPG also takes ``"ACC"``,
            and then predicts nothing from a pulse that may be the arm's rhythm.

        Returns
        -------
        structured ndarray
            ``start_s``, ``end_s``, ``quality``, ``prediction``, and ``p_<class>`` for each class.
            A window that is flagged or calibrates has None or NaN. A model of several signals
            predicts from those that are usable, and names them under ``signals``.
        """
        if isinstance(samples, Mapping):
            by_place = self._by_place(samples)
        elif len(self.signals) == 1:
            by_place = {0: samples}
        else:
            raise ValueError(f"push a dict with samples of some of {self.signals}")
        checked = [
            self._checked(place, by_place[place]) if place in by_place else _NO_SAMPLES
            for place in range(len(self.signals))
        ]
        if self._axes_place in by_place:
            self._push_axes(by_place[self._axes_place])
        return self._predictions(self._session.push(checked))

    def flush(self) -> NDArray[np.void]:
        """Give the predictions that still wait for their delay. Call it at the end."""
        return self._predictions(self._session.flush())

    def _push_axes(self, samples: ArrayLike) -> None:
        if self._axes_fs is None:
            raise ValueError(f"{arg_name('fs')} lacks the rate of ACC")
        push_axes(self._session, samples, positive("fs", self._axes_fs))

    def _places_of(self, name: str) -> list[int]:
        if name in self._titles:
            return [self._titles.index(name)]
        return [place for place, title in enumerate(self._titles) if is_meant_by(name, title)]

    def _by_place(self, named: Mapping[str, T]) -> dict[int, T]:
        placed: dict[int, T] = {}
        for name in named.keys() - self._unneeded:
            if len(places := self._places_of(name)) != 1:
                raise ValueError(f"the model has the signal(s) {self.signals}, not {name!r}")
            if places[0] in placed:
                raise ValueError(f"{list(named)} name one signal twice")
            placed[places[0]] = named[name]
        return placed

    def _checked(self, place: int, samples: ArrayLike) -> Floats:
        empty, recipe = self._empty_signals[place], self._runtime.recipe.signals[place]
        values = as_samples(samples, empty.fs, empty.unit, recipe.is_vector)
        if recipe.is_vector and self._first_magnitudes is not None:
            self._first_magnitudes += values[np.isfinite(values)].tolist()
            if len(self._first_magnitudes) >= empty.fs:
                recipe.require_gravity(np.array(self._first_magnitudes))
                self._first_magnitudes = None
        return values

    def _predictions(self, due: tuple[_core.Rows, NDArray[np.object_]] | None) -> NDArray[np.void]:
        if due is None:
            return np.empty(0, self._type)
        rows, by_signal = due
        qualities, predictions = by_signal.reshape(-1, len(self._judged)).tolist(), []
        windows = zip(rows.start_s, rows.end_s, rows.quality, qualities, rows.values, strict=True)
        for start_s, end_s, quality, of_signals, values in windows:
            if len(of_signals) > 1 and quality not in (NO_FEATURES, CALIBRATING):
                quality = joined(zip(self._judged, of_signals, strict=True))
            # One row at a time, so that no prediction depends on how the samples arrive.
            predictions.append((start_s, end_s, quality, *self._runtime.run(values[None])[0]))
        return np.array(predictions, self._type)

    def __reduce__(self) -> Any:  # noqa: ANN401
        raise TypeError("a stream cannot be stored or copied: make a new one")


def _require_live(recipe: ModelRecipe, rest: Rest | None) -> None:
    if not all(signal.lowest_rate for signal in recipe.signals):
        raise ValueError("this model takes beat intervals, and a stream takes samples")
    if recipe.scores_events:
        raise ValueError("this model scores the response to each event, and a stream has no events")
    if recipe.rest_label and rest is None:
        use = "has a rest as its baseline" if recipe.autonomic else "calibrates on a rest"
        raise ValueError(f"this model {use}: give its start and end as {arg_name('rest')}")


def _empty_signal(recipe: SignalRecipe, fs: float) -> Signal:
    """Give a signal without samples, of the kind and the unit that were trained on."""
    unit = recipe.units[0] if len(recipe.units) == 1 else ""
    return Signal(np.empty(0), fs=positive("fs", fs), name=(recipe.kind or "").upper(), unit=unit)
