"""The best settings of Fernandez Rojas, Huang and Ou (2017), for fNIRS at 10 Hz."""

from typing import NamedTuple

PRESET_RATE = 10.0
_EIGHT_CHANNELS = (4, 6, 7, 9, 16, 18, 19, 21)


class Preset(NamedTuple):
    """One row of the paper's results."""

    segment_length: int
    step: int
    n_words: int
    model: str
    #: The channels' numbers among 24, from 1, or None for all.
    channels: tuple[int, ...] | None = None

    @property
    def words(self) -> dict[str, int]:
        """The parameters of `BagOfWords`."""
        return {"segment_length": self.segment_length, "step": self.step, "n_words": self.n_words}


PRESETS = {
    "1nn_24": Preset(224, 4, 500, "1nn"),
    "1nn_8": Preset(192, 6, 500, "1nn", _EIGHT_CHANNELS),
    "svm_24": Preset(288, 5, 2500, "linear_svm"),
    "svm_8": Preset(320, 5, 2000, "linear_svm", _EIGHT_CHANNELS),
}
