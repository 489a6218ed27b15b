"""Predictions from samples that arrive piece by piece."""

import math
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._core import is_meant_by
from .._engine.metadata import metadata_of
from .._features.feature_set import require_unit
from .._features.stream import as_axes, as_samples
from .._signal.recording import Signal
from .._util.arg_names import arg_name
from .._util.parameters import finite, positive
from .._util.types import Floats
from .._util.warnings import warn
from .calibration import Rest, checked_rest
from .recipe import SignalRecipe, extra_axes, resampling_note
from .runtime import Runtime

T = TypeVar("T")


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
        if recipe.rest_label and rest is None:
            use = "has a rest as its baseline" if recipe.autonomic else "calibrates on a rest"
            raise ValueError(f"this model {use}: give its start and end as {arg_name('rest')}")
        rest = checked_rest(rest, recipe.rest_label)
        self.signals = [signal.title for signal in recipe.signals]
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
        self._session = _core.ModelStream(
            runtime.content,
            [empty.fs for empty in self._empty_signals],
            None if hop is None else positive("hop", hop),
            None if delay is None else finite("delay", delay),
            rest,
            math.inf if wait == math.inf else positive("wait", wait),
        )
        #: The rate of the acceleration that only checks the pulse.
        self._axes_fs = rates.get(len(self.signals))
        # One rate for all does not say that acceleration will come, so no row waits before it has.
        if self._axes_fs is not None and isinstance(fs, Mapping):
            self._session.expect_acceleration(self._rate_of_axes())
        self.delay = self._session.delay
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
        checked = [(place, self._checked(place, given)) for place, given in by_place.items()]
        if len(self.signals) in by_place:
            self._session.expect_acceleration(self._rate_of_axes())
        return self._predictions(self._session.push(checked))

    def flush(self) -> NDArray[np.void]:
        """Give the predictions that still wait for their delay. Call it at the end."""
        return self._predictions(self._session.flush())

    def _rate_of_axes(self) -> float:
        if self._axes_fs is None:
            raise ValueError(f"{arg_name('fs')} lacks the rate of ACC")
        return positive("fs", self._axes_fs)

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
        if place == len(self.signals):
            return as_axes(samples, self._rate_of_axes())
        empty = self._empty_signals[place]
        if not self._runtime.recipe.signals[place].is_vector:
            return as_samples(samples, empty.fs, empty.unit)
        require_unit(tuple(metadata_of(samples)), empty.unit)
        return as_axes(samples, empty.fs)

    def _predictions(self, due: tuple[_core.Rows, list[str]] | None) -> NDArray[np.void]:
        if due is None:
            return np.empty(0, self._type)
        rows, qualities = due
        windows = zip(rows.start_s, rows.end_s, qualities, rows.values, strict=True)
        # One row at a time, so that no prediction depends on how the samples arrive.
        predictions = [(*keys, *self._runtime.run(values[None])[0]) for *keys, values in windows]
        return np.array(predictions, self._type)

    def __reduce__(self) -> Any:  # noqa: ANN401
        raise TypeError("a stream cannot be stored or copied: make a new one")


def _empty_signal(recipe: SignalRecipe, fs: float) -> Signal:
    """Give a signal without samples, of the kind and the unit that were trained on."""
    unit = recipe.units[0] if len(recipe.units) == 1 else ""
    return Signal(np.empty(0), fs=positive("fs", fs), name=(recipe.kind or "").upper(), unit=unit)
