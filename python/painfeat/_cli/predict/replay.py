"""Plays a recording into a stream at its pace, to try a live set-up with no sensor."""

import time
from argparse import Namespace
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from ... import _core
from ..._model.files import names_in_files
from ..._model.model import Model
from ..._model.recipe import extra_axes
from ..._readers.options import ReadOptions
from ..._readers.read import naming, read_all
from ..._signal.recording import Signal, axes_among, standardised
from ..._util.parameters import positive
from ..._util.types import Floats
from .files import renamed
from .printing import print_predictions, stream_of

_STEP_SECONDS = 0.25


def run(model: Model, arguments: Namespace) -> int:
    """Print a line for each window, when a sensor would have given it."""
    if len(arguments.inputs) > 1 or arguments.output or arguments.labels:
        raise ValueError("--replay prints the predictions of one recording, with no -o or --labels")
    speed = 1.0 if arguments.speed is None else positive("--speed", arguments.speed)
    with naming(arguments.inputs[0]):
        channels = _channels(model, Path(arguments.inputs[0]), arguments)
    rates = {title: axes[0].fs for title, axes in channels.items()}
    samples = {title: _from_time_0(axes) for title, axes in channels.items()}
    print_predictions(stream_of(model, rates, arguments), _paced(samples, rates, speed))
    return 0


def _channels(model: Model, path: Path, arguments: Namespace) -> dict[str, list[Signal]]:
    """Give the channel, or the three, of each of the model's signals."""
    recording, *others = read_all(path, ReadOptions.among(vars(arguments) | {"signals": None}))
    if others:
        raise ValueError("it holds several subjects, and a stream serves one")
    signals, channels = model._runtime.recipe.signals, {}
    units = {name: signal.unit for name, signal in recording.signals.items()}
    for trained, name in zip(
        signals, names_in_files(signals, renamed(arguments.signal)), strict=True
    ):
        is_only = len(units) == len(signals) == 1
        names = list(units) if is_only else _core.resolve_all([name or trained.title], units)
        axes = [recording.signals[name] for name in names]
        if trained.kind and not axes[0].kind:
            axes = [*standardised(replace(axis, name=trained.kind) for axis in axes).values()]
        _core.require_like(trained, axes[0].name, axes[0].kind, axes[0].unit)
        channels[trained.title] = axes
    if len(axes := axes_among(recording)) == 3:
        channels |= {extra.title: axes for extra in extra_axes(signals)}
    return channels


def _from_time_0(axes: list[Signal]) -> Floats:
    """Give a signal's samples, after NaN for the time by which it starts late."""
    late = np.full(max(0, round(axes[0].start * axes[0].fs)), np.nan)
    return np.squeeze([np.r_[late, axis.values] for axis in axes])


def _paced(
    samples: Mapping[str, Floats], rates: Mapping[str, float], speed: float
) -> Iterator[dict[str, Floats]]:
    seconds = max(values.shape[-1] / rates[title] for title, values in samples.items())
    began = time.monotonic()
    for start in np.arange(0, seconds, _STEP_SECONDS):
        end = start + _STEP_SECONDS
        time.sleep(max(0, began + end / speed - time.monotonic()))
        yield {
            title: values[..., int(start * rates[title]) : int(end * rates[title])]
            for title, values in samples.items()
        }
