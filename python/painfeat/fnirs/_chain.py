"""From light to haemoglobin with MNE, and on through the other steps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from .._signal.cut import nearest_sample
from .._signal.optical import MICROMOLAR, SPECIES, Recording
from .._util.docstrings import documented
from .._util.extras import require
from .._util.parameters import one_of
from .._util.types import Floats
from ._steps import as_finite, correct_motion, low_pass, remove_baseline_pca, zscore

Species = Literal["hbo", "hbr"]

# No probe has its longest channel outside this range, in mm.
_LONGEST_CHANNEL = (5, 100)


@documented()
def haemoglobin(
    recording: Recording,
    *,
    species: Species = "hbo",
    distances: ArrayLike | None = None,
    ppf: float | Sequence[float] = (6.51, 5.86),
    fence: float | None = 1.5,
) -> Floats:
    """Turn light into optical density, correct motion, and apply the Beer-Lambert law.

    Steps that a file has behind it are left out, but motion is always corrected. It needs the
    ``fnirs`` extra.

    Parameters
    ----------
    recording : Recording
        Positive intensities, optical density or haemoglobin.
    species : {"hbo", "hbr"}
        Oxygenated or deoxygenated haemoglobin.
    distances : float or array-like, optional
        From source to detector in mm, if the file's are missing or wrong.
    ppf : float or sequence of float
        The path-length factor of each wavelength. The default is for about 695 and 830 nm.
    fence : float or None
        Motion correction zeroes each wavelet detail that lies more than this many interquartile
        ranges beyond the quartiles of its level. None leaves that step out.

    Returns
    -------
    ndarray of shape (channels, n)
        The change in concentration, in µM.
    """
    one_of("species", species, SPECIES)
    require("mne", "fnirs")
    values = as_finite(f"the {recording.quantity}", recording.intensity)
    if recording.quantity == "haemoglobin":
        if recording.unit != MICROMOLAR:
            raise ValueError(
                f"the haemoglobin's unit is {recording.unit or 'not stated'}, which gives no µM: "
                "use preprocess, which needs no unit, or Recording.intensity as it is"
            )
        return _motion_corrected(values[:, SPECIES.index(species)].copy(), fence)
    is_dark = recording.is_dark()
    if is_dark.any():
        raise ValueError(
            f"channels {recording.channels[is_dark].tolist()} have intensities of 0 or less, "
            "which have no optical density: leave them out with Recording.pick"
        )
    channels, wavelengths, _ = values.shape
    if not 2 <= wavelengths == len(recording.wavelengths):
        raise ValueError(
            f"two or more wavelengths are needed, each with its values, but there are values for "
            f"{wavelengths} and the wavelengths {np.ravel(recording.wavelengths).tolist()}"
        )
    factors = as_finite("ppf", ppf)
    if (factors <= 0).any():
        raise ValueError(f"ppf must be positive, got {ppf}")
    if factors.shape not in ((), (wavelengths,)):
        raise ValueError(f"ppf must be one number, or one for each of {wavelengths} wavelengths")
    millimetres = _checked_distances(recording.distances if distances is None else distances)
    if millimetres.size not in (1, channels):
        raise ValueError(f"there are {channels} channels, but {millimetres.size} distances")

    if recording.quantity == "intensity":
        values = np.log(values.mean(axis=2, keepdims=True) / values)
    law = _beer_lambert(tuple(recording.wavelengths), tuple(np.broadcast_to(factors, wavelengths)))
    over_a_millimetre: Floats = law[SPECIES.index(species)] @ _motion_corrected(values, fence)
    return over_a_millimetre / millimetres[:, None]


def _motion_corrected(values: Floats, fence: float | None) -> Floats:
    return values if fence is None else np.asarray(correct_motion(values, fence=fence))


@lru_cache(maxsize=16)
def _beer_lambert(wavelengths: tuple[float, ...], ppf: tuple[float, ...]) -> Floats:
    """Give the µM of each species for a unit of density at each wavelength, over 1 mm.

    The law is linear, so MNE is asked once: its checks of every channel cost more than the rest.
    """
    mne = require("mne", "fnirs")
    info = mne.create_info([f"S1_D1 {nm:.0f}" for nm in wavelengths], 1.0, "fnirs_od")
    for channel, nm in zip(info["chs"], wavelengths, strict=True):
        channel["loc"][9] = nm  # MNE keeps the wavelength here.
    with mne.use_log_level("warning"):
        raw = mne.io.RawArray(np.eye(len(wavelengths)), info)
        raw = mne.preprocessing.nirs.beer_lambert_law(raw, ppf=ppf, sd_distances=1e-3)
    return np.vstack([1e6 * raw.get_data(species) for species in SPECIES])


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


@documented(haemoglobin, low_pass, remove_baseline_pca)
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
    rest : (float, float) or None
        The start and end of a rest period, in seconds. None leaves the baseline PCA out.

    Returns
    -------
    ndarray of shape (channels, n)
        Z-scores, ready for `cut_blocks`.
    """
    lengths = recording.distances
    known = lengths > 0
    if recording.quantity == "haemoglobin":
        recording = replace(recording, unit=MICROMOLAR)  # Z-scores are the same in any unit.
    elif known.any() and not known.all():
        raise ValueError(
            f"channels {recording.channels[~known].tolist()} have no source-detector distance: "
            "leave them out with Recording.pick"
        )
    # Only the distances' ratios matter, so the longest is set to a usual 30 mm.
    distances = 30 * lengths / lengths.max() if known.any() else 30.0
    x = haemoglobin(recording, species=species, distances=distances, ppf=ppf, fence=fence)
    x = low_pass(x, fs=recording.fs, cutoff=cutoff)
    if rest is not None:
        start, end = rest
        recorded = x.shape[1] / recording.fs
        if not 0 <= start < end <= recorded:
            raise ValueError(f"rest must be a span within the {recorded:g} s recorded, got {rest}")
        first, stop = (int(nearest_sample(time * recording.fs)) for time in rest)
        x, _ = remove_baseline_pca(x, x[:, first:stop], n_components=n_components)
    return np.asarray(zscore(x))
