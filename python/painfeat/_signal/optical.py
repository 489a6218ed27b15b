"""A continuous-wave fNIRS recording."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._util.pickling import pickled_as
from .._util.types import Floats

Quantity = Literal["intensity", "density", "haemoglobin"]
#: The order in which a recording of haemoglobin holds them.
SPECIES = ("hbo", "hbr")
MICROMOLAR = "µM"


@pickled_as("painfeat.fnirs")
@dataclass(frozen=True, eq=False)
class Recording:
    """Raw light intensities, with what is needed to turn them into haemoglobin.

    Attributes
    ----------
    intensity : ndarray of shape (channels, wavelengths, n)
        A channel is one source with one detector. It holds the `quantity`.
    fs : float
        The sampling rate in Hz.
    channels : ndarray of str
        The channels' names, such as ``S1_D2``.
    wavelengths : ndarray
        In nm, ascending. Haemoglobin has none.
    distances : ndarray of shape (channels,)
        From source to detector, in mm as the file gives them; NaN if it gives none.
    onsets : ndarray
        The stimuli, in seconds from the first sample, ascending.
    conditions : ndarray of str
        Each stimulus's condition.
    quantity : {"intensity", "density", "haemoglobin"}
        Light, or what a file has in its place: optical density, or HbO and HbR in that order.
    unit : str
        The values' unit, if it is known. Haemoglobin is converted to ``"µM"`` where it can be.
    notes : tuple of str
        What the reader left out, and why.
    unscaled_distances : ndarray of shape (channels,) or None
        The distances in the file's own unit, if it places its optodes but names no known unit.
    """

    intensity: Floats
    fs: float
    channels: NDArray[np.str_]
    wavelengths: Floats
    distances: Floats
    onsets: Floats
    conditions: NDArray[np.str_]
    quantity: Quantity = "intensity"
    unit: str = ""
    notes: tuple[str, ...] = ()
    unscaled_distances: Floats | None = None

    def is_dark(self) -> NDArray[np.bool_]:
        """Tell the channels with an intensity of 0 or less, which has no optical density."""
        lowest = np.fmin.reduce(self.intensity, axis=(1, 2), initial=1)
        return np.asarray((lowest <= 0) & (self.quantity == "intensity"))

    def pick(self, which: ArrayLike) -> Self:
        """Keep the channels that a mask or a list of indices selects."""
        index = np.atleast_1d(which)
        if index.size == 0 or self.channels[index].size == 0:
            raise ValueError(
                "no channel is selected; if you select by distance, the file's are "
                f"{np.unique(self.distances.round(1)).tolist()} mm"
            )
        unscaled = self.unscaled_distances
        return replace(
            self,
            intensity=self.intensity[index],
            channels=self.channels[index],
            distances=self.distances[index],
            unscaled_distances=None if unscaled is None else unscaled[index],
        )
