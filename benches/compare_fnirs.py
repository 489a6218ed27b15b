"""Times `fnirs.preprocess` beside MNE's equivalent steps, on a finger-tapping run."""

import mne
import numpy as np
from mne.preprocessing import nirs
from scipy.stats import zscore

from measure import DATA, race, report_speed
from painfeat import fnirs

PEERS = ["mne"]
REST = (0, 30)


def as_raw(recording: fnirs.Recording) -> mne.io.RawArray:
    """Give MNE the same light."""
    channels, _, n = recording.intensity.shape
    names = [f"{name} {nm:.0f}" for name in recording.channels for nm in recording.wavelengths]
    info = mne.create_info(names, recording.fs, "fnirs_cw_amplitude")
    for entry, nm in zip(info["chs"], np.tile(recording.wavelengths, channels), strict=True):
        entry["loc"][9] = nm
    return mne.io.RawArray(recording.intensity.reshape(-1, n), info)


def with_mne(raw: mne.io.RawArray, repair: bool) -> np.ndarray:
    """Run MNE's steps. It has no wavelet correction, so its own, TDDR, stands in."""
    density = nirs.optical_density(raw)
    density = nirs.tddr(density) if repair else density
    hbo = nirs.beer_lambert_law(density, ppf=(6.51, 5.86), sd_distances=0.03).pick("hbo")
    x = hbo.filter(None, 0.1, method="iir").get_data()
    rest = x[:, : round(REST[1] * raw.info["sfreq"])]
    pattern = np.linalg.svd(rest - rest.mean(axis=1, keepdims=True), full_matrices=False)[0][:, :1]
    return zscore(x - pattern @ (pattern.T @ x), axis=1)


def run() -> None:
    """Print the rows."""
    mne.set_log_level("error")
    recording = fnirs.read(DATA / "fnirs-tapping" / "subj1_run1.nirs")
    raw, size = as_raw(recording), " × ".join(map(str, recording.intensity.shape))
    for fence, name, peer in [(None, "no motion step", "MNE"), (1.5, "whole", "MNE with TDDR")]:
        ours, theirs = race(
            lambda fence=fence: fnirs.preprocess(recording, rest=REST, fence=fence),
            lambda fence=fence: with_mne(raw, repair=fence is not None),
            rounds=7,
        )
        report_speed(f"`fnirs.preprocess`, {size}, {name}", ours, peer, theirs)
