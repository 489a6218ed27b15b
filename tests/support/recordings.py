"""Plain readers of the real recordings, by file pattern. Those in EDA give µS and the rate.

Each imports its own library, so that the tests without recordings run without those.
"""

import numpy as np
import pandas as pd
from scipy.io import loadmat


def read_npz(path):
    with np.load(path) as file:
        return file["eda"].astype(float), float(file["eda_fs"])


def read_biopac(path):
    import bioread

    channels = bioread.read_file(str(path)).channels
    channel = next(channel for channel in channels if channel.name.startswith(("EDA -", "EDA (")))
    return channel.data, channel.samples_per_second


def read_shimmer(path):
    return np.loadtxt(path, skiprows=3, usecols=1), 256


def read_counts(bits, fs):
    """Both OpenSignals sensors span 25 µS; the BioSPPy file is taken to do the same."""
    return lambda path: (np.loadtxt(path, ndmin=2)[:, -1] / 2**bits * 25, fs)


EDA = {
    "stress-e4-predict/*.npz": read_npz,
    "stress-e4-hongn/*.npz": read_npz,
    "stress-noneeg/*.npz": read_npz,
    "e4-raw/*/EDA.csv": lambda path: (np.loadtxt(path, skiprows=2), 4),
    "neurokit/*_8min_*.csv": lambda path: (pd.read_csv(path)["EDA"].to_numpy(), 100),
    "neurokit/*_eventrelated_*.csv": lambda path: (pd.read_csv(path)["EDA"].to_numpy(), 100),
    # The third file is a compressed copy of the first, which bioread garbles in part.
    "biopac/physio-5.0.1.acq": read_biopac,
    "biopac/r42_test.acq": read_biopac,
    "biosppy/eda.txt": read_counts(12, 1000),
    "opensignals/eda_hot_surface.txt": read_counts(10, 1000),
    "opensignals/eda_slow_signal.txt": read_counts(16, 100),
    "shimmer-gpl/*.csv": read_shimmer,
    "ecg-ppg-eda-gpl/*.bz2": lambda path: (np.loadtxt(path, usecols=1), 2048),
}


def read_text(column):
    return lambda path: [np.loadtxt(path, usecols=column)]


def read_wfdb(path):
    import wfdb

    return wfdb.read_record(path.with_suffix(""), layout="uniform", channels=[0]).signals.values.T


def read_h5_counts(path):
    import h5py

    with h5py.File(path) as file:
        (device,) = file.values()
        return [channel[:, 0] for name, channel in device["raw"].items() if "channel" in name]


def read_snirf(path):
    import h5py

    with h5py.File(path) as file:
        return file["nirs/data1/dataTimeSeries"][:].T[::4]


#: Readers that give some of a file's channels, without their rate or unit.
SIGNALS = {
    "EDA": {pattern: lambda path, read=read: [read(path)[0]] for pattern, read in EDA.items()},
    "ECG": {
        "mitdb/*.hea": read_wfdb,
        "biosppy/ecg.txt": read_text(0),
        "opensignals/ecg_sample.txt": read_text(-1),
        "ecg-ppg-eda-gpl/*.bz2": read_text(0),
    },
    "EMG": {"biosppy/emg*.txt": read_text(0), "opensignals/emg_*.h5": read_h5_counts},
    "fNIRS": {
        "fnirs-tapping/*.nirs": lambda path: loadmat(path)["d"].T[::20],
        "snirf/*.snirf": read_snirf,
    },
}


def cut(x, n):
    return x[: len(x) // n * n].reshape(-1, n)
