"""From light to haemoglobin with MNE, and on through the other steps."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .._signal.cut import nearest_sample
from .._util.extras import require
from .._util.parameters import one_of
from .._util.types import Floats
from ._recording import Recording
from ._steps import correct_motion, finite, low_pass, remove_baseline_pca, zscore

Species = Literal["hbo", "hbr"]

# No probe has its longest channel outside this range, in mm.
_LONGEST_CHANNEL = (5, 100)


def haemoglobin(
    recording: Recording,
    *,
    species: Species = "hbo",
    distances: ArrayLike | None = None,
    ppf: float | Sequence[float] = (6.51, 5.86),
    fence: float | None = 1.5,
) -> Floats:
    """Turn light into optical density, correct motion, and apply the Beer-Lambert law.

    It needs the ``fnirs`` extra.

    Parameters
    ----------
    recording : Recording
        Positive intensities.
    species : {"hbo", "hbr"}
        Oxygenated or deoxygenated haemoglobin.
    distances : float or array-like, optional
        From source to detector in mm, if the file's are missing or wrong.
    ppf : float or sequence of float
        The path-length factor of each wavelength. The default is for about 695 and 830 nm.
    fence : float or None
        As for `correct_motion`; None leaves that step out.

    Returns
    -------
    ndarray of shape (channels, n)
        The change in concentration, in µM.
    """
    one_of("species", species, ("hbo", "hbr"))
    mne = require("mne", "fnirs")
    intensity = finite("the intensity", recording.intensity)
    channels, wavelengths, n = intensity.shape
    is_dark = (intensity <= 0).any(axis=(1, 2))
    if is_dark.any():
        raise ValueError(
            f"channels {recording.channels[is_dark].tolist()} have intensities of 0 or less, "
            "which have no optical density: leave them out with Recording.pick"
        )
    if not (finite("ppf", ppf) > 0).all():
        raise ValueError(f"ppf must be positive, got {ppf}")
    millimetres = _checked_distances(recording.distances if distances is None else distances)
    if millimetres.size not in (1, channels):
        raise ValueError(f"there are {channels} channels, but {millimetres.size} distances")

    names = [f"S{c + 1}_D1 {nm:.0f}" for c in range(channels) for nm in recording.wavelengths]
    info = mne.create_info(names, recording.fs, "fnirs_cw_amplitude")
    for entry, nm in zip(info["chs"], np.tile(recording.wavelengths, channels), strict=True):
        entry["loc"][9] = nm
    with mne.use_log_level("warning"):
        raw = mne.preprocessing.nirs.optical_density(
            mne.io.RawArray(intensity.reshape(-1, n), info)
        )
        if fence is not None:
            raw.apply_function(correct_motion, channel_wise=False, fence=fence)
        metres = np.repeat(np.broadcast_to(millimetres, channels), wavelengths) / 1000
        raw = mne.preprocessing.nirs.beer_lambert_law(raw, ppf=ppf, sd_distances=metres)
    return np.asarray(1e6 * raw.get_data(species))


def _checked_distances(distances: ArrayLike) -> Floats:
    millimetres = np.asarray(distances, dtype=np.float64).reshape(-1)
    if millimetres.size == 0 or not (millimetres > 0).all():
        raise ValueError("each channel needs a source-detector distance: pass distances= in mm")
    if not _LONGEST_CHANNEL[0] <= millimetres.max() <= _LONGEST_CHANNEL[1]:
        raise ValueError(
            f"the longest source-detector distance is {millimetres.max():g} mm, so its unit must "
            "be wrong: pass distances= in mm"
        )
    return millimetres


def preprocess(
    recording: Recording,
    *,
    rest: tuple[float, float] | None,
    species: Species = "hbo",
    ppf: float | Sequence[float] = (6.51, 5.86),
    fence: float | None = 1.5,
    cutoff: float = 0.1,
    n_components: int = 1,
) -> Floats:
    """Run `haemoglobin`, `low_pass`, `remove_baseline_pca` and `zscore`.

    The z-scores do not depend on the unit of the distances, so a wrong one does no harm here.
    If the file has no distances, all are taken to be equal. It needs the ``fnirs`` extra.

    Parameters
    ----------
    recording : Recording
        Positive intensities.
    rest : (float, float) or None
        The start and end of a rest period, in seconds. None leaves the baseline PCA out.
    species, ppf, fence
        As for `haemoglobin`.
    cutoff : float
        As for `low_pass`.
    n_components : int
        As for `remove_baseline_pca`.

    Returns
    -------
    ndarray of shape (channels, n)
        Z-scores, ready for `cut_blocks`.
    """
    lengths = recording.distances
    known = lengths > 0
    if known.any() and not known.all():
        raise ValueError(
            f"channels {recording.channels[~known].tolist()} have no source-detector distance: "
            "leave them out with Recording.pick"
        )
    distances = 30 * lengths / lengths.max() if known.any() else 30.0
    x = haemoglobin(recording, species=species, distances=distances, ppf=ppf, fence=fence)
    x = low_pass(x, fs=recording.fs, cutoff=cutoff)
    if rest is not None:
        (start, end), recorded = rest, x.shape[1] / recording.fs
        if not 0 <= start < end <= recorded:
            raise ValueError(f"rest must be a span within the {recorded:g} s recorded, got {rest}")
        at_rest = x[:, slice(*(int(nearest_sample(time * recording.fs)) for time in rest))]
        x, _ = remove_baseline_pca(x, at_rest, n_components=n_components)
    return np.asarray(zscore(x))
