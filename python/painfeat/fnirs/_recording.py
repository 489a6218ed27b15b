"""A continuous-wave fNIRS recording."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._util.pickling import pickled_as
from .._util.types import Floats


@pickled_as("painfeat.fnirs")
@dataclass(frozen=True, eq=False)
class Recording:
    """Raw light intensities, with what is needed to turn them into haemoglobin.

    Attributes
    ----------
    intensity : ndarray of shape (channels, wavelengths, n)
        A channel is one source with one detector.
    fs : float
        The sampling rate in Hz.
    channels : ndarray of str
        The channels' names, such as ``S1_D2``.
    wavelengths : ndarray
        In nm, ascending.
    distances : ndarray of shape (channels,)
        From source to detector, in mm as the file gives them; NaN if it gives none.
    onsets : ndarray
        The stimuli, in seconds from the first sample, ascending.
    conditions : ndarray of str
        Each stimulus's condition.
    """

    intensity: Floats
    fs: float
    channels: NDArray[np.str_]
    wavelengths: Floats
    distances: Floats
    onsets: Floats
    conditions: NDArray[np.str_]

    def pick(self, which: ArrayLike) -> Self:
        """Keep the channels that a mask or a list of indices selects."""
        index = np.atleast_1d(which)
        if index.size == 0 or self.channels[index].size == 0:
            raise ValueError(
                "no channel is selected; if you select by distance, the file's are "
                f"{np.unique(self.distances.round(1)).tolist()} mm"
            )
        return replace(
            self,
            intensity=self.intensity[index],
            channels=self.channels[index],
            distances=self.distances[index],
        )
