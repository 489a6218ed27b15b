"""What the breadth benchmark times: each feature, its real recording and its baseline."""

import inspect
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from typing import Any

import cv2
import neurokit2 as nk
import numpy as np
import pycatch22_rs
import sleepecg
from cvxeda import cvxEDA
from scipy import signal, stats
from skimage.feature import local_binary_pattern
from sklearn.cluster import KMeans

import compare_bow
import compare_face
import painfeat as pf
from measure import DATA, ROOT

sys.path.append(str(ROOT / "tests"))
from reference import fnirs as plain_fnirs

#: From a batch of windows and their rate to anything.
Work = Callable[[np.ndarray, float], object]


@dataclass
class Case:
    """A feature on windows of one length."""

    name: str
    windows: np.ndarray
    fs: float
    function: Callable[[np.ndarray], object]
    baseline_name: str
    baseline: Work
    transformer: Any = None
    #: The set that a stream and the command know it as, and the signal's name in a file.
    feature_set: str | None = None
    signal: str = ""


@cache
def recorded(path: str, *names: str) -> tuple[np.ndarray, float]:
    """Give a signal, or three axes, with the rate."""
    (found,) = DATA.glob(path)
    signals = pf.io.read(found, fs=100 if "neurokit" in path else None).signals
    return np.squeeze([signals[name].values for name in names]), signals[names[0]].fs


def cut(x: np.ndarray, samples: int) -> np.ndarray:
    """Give windows without overlap, as the first axis."""
    whole = x[..., : x.shape[-1] // samples * samples]
    return np.ascontiguousarray(np.moveaxis(whole.reshape(*x.shape[:-1], -1, samples), -2, 0))


def each(work: Work) -> Work:
    """Loop over a batch, for a baseline that takes one window."""
    return lambda windows, fs: [work(window, fs) for window in windows]


@cache
def sections(order: int, cutoff: float | tuple[float, float], kind: str, fs: float) -> np.ndarray:
    """Design a filter once, so that no baseline is charged for that."""
    return signal.butter(order, cutoff, kind, fs=fs, output="sos")


def two_filters(x: np.ndarray, fs: float) -> object:
    """Split EDA with SciPy, and compute no feature."""
    return [signal.sosfiltfilt(sections(2, 0.05, kind, fs), x) for kind in ("low", "high")]


def neurokit_responses(x: np.ndarray, fs: float) -> object:
    """Clean, split and find peaks with NeuroKit2's defaults."""
    return nk.eda_findpeaks(nk.eda_phasic(nk.eda_clean(x, fs), fs)["EDA_Phasic"].to_numpy(), fs)


def emg_spectrum(x: np.ndarray, fs: float) -> object:
    """Band-pass and take the periodogram with SciPy, and compute no feature."""
    return signal.periodogram(signal.sosfiltfilt(sections(4, (20, 250), "bandpass", fs), x), fs)


def numpy_temperature(x: np.ndarray, fs: float) -> object:
    """Give the mean, the slope and the range."""
    times = (np.arange(x.shape[-1]) - (x.shape[-1] - 1) / 2) / fs
    return x.mean(-1), x @ times / (times @ times), np.ptp(x, axis=-1)


def numpy_motion(x: np.ndarray, fs: float) -> object:
    """Give the magnitude's mean and deviation, and the share of seconds in motion."""
    size = np.sqrt(np.einsum("wan,wan->wn", x, x))
    seconds = size.reshape(len(x), -1, round(fs)).std(-1)
    return size.mean(-1), size.std(-1), (seconds > 0.025).mean(-1)


BASELINES: dict[str, Work] = {
    "SciPy's two filters": two_filters,
    "NeuroKit2's responses": each(neurokit_responses),
    "cvxeda": each(lambda x, fs: list(cvxEDA(x, 1 / fs, options={"show_progress": False}))),
    "NeuroKit2's index": each(lambda x, fs: nk.eda_sympathetic(x, int(fs))),
    "pycatch22-rs": each(lambda x, _: pycatch22_rs.compute_all(x)),
    "SleepECG's beats": each(sleepecg.detect_heartbeats),
    "NeuroKit2's pulses": each(lambda x, fs: nk.ppg_findpeaks(nk.ppg_clean(x, fs), fs)),
    "NeuroKit2's breaths": each(lambda x, fs: nk.rsp_findpeaks(nk.rsp_clean(x, fs), fs)),
    "NumPy's temperature": numpy_temperature,
    "NumPy's motion": numpy_motion,
    "SciPy's spectrum": emg_spectrum,
    "SciPy's low-pass": lambda x, fs: signal.sosfiltfilt(sections(4, 0.1, "low", fs), x),
    "SciPy's z-score": lambda x, _: stats.zscore(x, axis=-1),
    "plain wavelets": each(lambda x, _: plain_fnirs.correct_motion(x)),
}

E4, LAB = "e4-raw/hongn-S07", "neurokit/bio_resting_8min_100hz.csv"
SOURCES = {
    "wrist EDA": (E4, "EDA"),
    "EDA": ("shimmer-gpl/*.csv", "Shimmer_92E8_GSR_Skin_Conductance_CAL"),
    "ECG": ("ecg-ppg-icu/a103l.hea", "II"),
    "BVP": (E4, "BVP"),
    "RSP": (LAB, "RSP"),
    "TEMP": (E4, "TEMP"),
    "ACC": (E4, "ACC_x", "ACC_y", "ACC_z"),
    "EMG": ("biosppy/emg_1.txt", "EMG"),
}

#: A function, its transformer, its signal, the seconds of its windows, and its baseline.
SIGNAL_FEATURES = [
    ("hcf", "HCF", "EDA", (5.5, 90), "SciPy's two filters"),
    ("hcf", "HCF", "wrist EDA", (10, 300), "SciPy's two filters"),
    ("decompose", None, "EDA", (5.5, 90), "SciPy's two filters"),
    ("decompose", None, "wrist EDA", (10, 300), "SciPy's two filters"),
    ("eda_artefacts", None, "EDA", (5.5, 90), "SciPy's two filters"),
    ("eda_artefacts", None, "wrist EDA", (10, 300), "SciPy's two filters"),
    ("scr_peaks", None, "EDA", (5.5, 90), "NeuroKit2's responses"),
    ("scr_peaks", None, "wrist EDA", (10, 300), "NeuroKit2's responses"),
    ("scr", "SCR", "wrist EDA", (10, 300), "cvxeda"),
    ("cvxeda", None, "wrist EDA", (10, 300), "cvxeda"),
    ("sympathetic", "Sympathetic", "EDA", (5.5, 90), "SciPy's two filters"),
    ("sympathetic", "Sympathetic", "wrist EDA", (10, 300), "cvxeda"),
    ("edasymp", "EDASymp", "EDA", (90,), "NeuroKit2's index"),
    ("catch22", "Catch22", "EDA", (5.5, 90), "pycatch22-rs"),
    ("catch22", "Catch22", "wrist EDA", (10, 300), "pycatch22-rs"),
    ("r_peaks", None, "ECG", (5.5, 120), "SleepECG's beats"),
    ("hrv", "HRV", "ECG", (5.5, 120), "SleepECG's beats"),
    ("pulses", None, "BVP", (10, 120), "NeuroKit2's pulses"),
    ("ppg", "PPG", "BVP", (10, 120), "NeuroKit2's pulses"),
    ("resp", "Resp", "RSP", (30, 240), "NeuroKit2's breaths"),
    ("temperature", "Temperature", "TEMP", (10, 300), "NumPy's temperature"),
    ("motion", "Motion", "ACC", (10, 300), "NumPy's motion"),
    ("emg", "EMG", "EMG", (1, 30), "SciPy's spectrum"),
]
#: The fNIRS steps, which take whole channels.
STEPS = {
    "low_pass": "SciPy's low-pass",
    "zscore": "SciPy's z-score",
    "correct_motion": "plain wavelets",
}


def bound(function: Callable[..., object], fs: float) -> Callable[..., Any]:
    """Fix a function or a transformer to one thread, and to the rate if it takes one."""
    rate = {"fs": fs} if "fs" in inspect.signature(function).parameters else {}
    return partial(function, n_jobs=1, **rate)


def signal_cases() -> Iterator[Case]:
    """Give the features of one signal."""
    for name, transformer, source, lengths, baseline in SIGNAL_FEATURES:
        x, fs = recorded(*SOURCES[source])
        for seconds in lengths:
            yield Case(
                f"`{name}`, {seconds} s at {fs:g} Hz",
                cut(x, round(seconds * fs)),
                fs,
                bound(getattr(pf, name), fs),
                baseline,
                BASELINES[baseline],
                transformer and bound(getattr(pf, transformer), fs)(),
                transformer and name,
                source.split()[-1],
            )


def fnirs_cases() -> Iterator[Case]:
    """Give the steps of the fNIRS chain, and bag-of-words on what they leave."""
    recording = pf.fnirs.read(DATA / "fnirs-tapping" / "subj2_run1.nirs")
    x, fs = -np.log(recording.intensity[:, 0]), recording.fs
    for windows in (cut(x, 150).reshape(-1, 150), x):
        for name, baseline in STEPS.items():
            function = bound(getattr(pf.fnirs, name), fs)
            title = f"`fnirs.{name}`, {windows.shape[1]:,} samples"
            yield Case(title, windows, fs, function, baseline, BASELINES[baseline])
    x = pf.fnirs.low_pass(x, fs=fs)
    settings = {"segment_length": compare_bow.LENGTH, "step": compare_bow.STEP}
    words = pf.BagOfWords(n_words=compare_bow.WORDS, n_jobs=1, **settings).fit(x)
    means = KMeans(compare_bow.WORDS, init=words.codebook_, max_iter=1)
    compare_bow.plain_fit(means, x)
    for windows in (cut(x, 300).reshape(-1, 300), x):
        yield Case(
            f"`bow.histograms`, {windows.shape[1]:,} samples",
            windows,
            fs,
            partial(pf.bow.histograms, codebook=words.codebook_, n_jobs=1, **settings),
            "PyWavelets and KMeans",
            lambda x, _: compare_bow.plain_transform(means, x),
            words,
        )


def face_cases() -> Iterator[Case]:
    """Give the descriptors of a face."""
    cv2.setNumThreads(1)
    frames = np.load(DATA / "faces-london" / "crops.npz")["frames"][::51]

    def two_rings(frame: np.ndarray, _: float) -> object:
        return [local_binary_pattern(frame, *ring, "nri_uniform") for ring in [(8, 1), (16, 2)]]

    for name in ("lbp", "ltp", "lpq", "riclbp", "lcp", "morpho"):
        function = bound(getattr(pf.face, name), 0)
        yield Case(f"`face.{name}`", frames, 0, function, "scikit-image's LBP", each(two_rings))
    sift = cv2.SIFT_create()
    grid = compare_face.opencv_grid(*frames.shape[1:])
    theirs = each(lambda frame, _: sift.compute(frame, grid))
    for name in ("dense_sift", "gold"):
        function = bound(getattr(pf.face, name), 0)
        yield Case(f"`face.{name}`", frames, 0, function, "OpenCV's SIFT", theirs)


def cases() -> Iterator[Case]:
    """Give them all."""
    yield from signal_cases()
    yield from fnirs_cases()
    yield from face_cases()
