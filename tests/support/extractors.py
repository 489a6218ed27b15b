"""Every extractor, as tests/contract sees it. A new family adds one entry to EXTRACTORS."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

import numpy as np

import painfeat as pf
from support import signals


def _feature_rows(result, count):
    return list(result.reshape(count, result.shape[-1]))


@dataclass(frozen=True)
class Extractor:
    name: str
    function: Callable
    #: Gives a typical window from (n, fs, seed).
    signal: Callable
    #: What the function needs besides the signal; `fs` if it takes a rate.
    arguments: dict = field(default_factory=dict)
    min_samples: int = 10
    max_samples: int | None = None
    #: Whether it takes EDA in µS.
    microsiemens: bool = False
    min_rate: float = 0.11
    #: The highest rate at which `min_samples` is enough, and the model can be set up.
    max_rate: float = 1e300
    #: The power of the input's unit that each value of a row has, if it has one.
    degrees: Callable | None = None
    #: The keywords that would make it find the same events in a signal scaled by a factor.
    scaled_arguments: Callable = lambda factor: {}
    #: Gives one flat array for each of the `count` windows in a result.
    rows: Callable = _feature_rows
    #: Whether its result is as large as its input, and whether it keeps the input's shape.
    large_output: bool = False
    like_input: bool = False
    is_quadratic: bool = False
    #: Whether artefacts can make its values NaN.
    marks_artefacts: bool = False
    #: For a family of features: its name for `describe`, and its transformer's name.
    feature_set: str | None = None
    transformer: str | None = None
    #: The columns that can be NaN for a window that varies and is of an ordinary size.
    undefined: tuple = ()
    #: What to add to `features=` so that only those columns are given.
    only_selected: dict = field(default_factory=dict)

    def __call__(self, x, **overrides):
        return self.function(x, **self._keywords(overrides))

    def _keywords(self, overrides):
        return self.arguments | (self.only_selected if "features" in overrides else {}) | overrides

    def windows(self, *shape):
        """Typical windows, with time on the last axis."""
        *outer, n = shape
        fs = self.arguments.get("fs", 32)
        return np.reshape(
            [self.signal(n, fs, seed) for seed in range(np.prod(outer, dtype=int))], shape
        )

    def by_window(self, x, count, **overrides):
        return self.rows(self(x, **overrides), count)

    def make_transformer(self, **overrides):
        return getattr(pf, self.transformer)(**self._keywords(overrides))


def _series_rows(result, count):
    if isinstance(result, tuple):
        parts = (_series_rows(part, count) for part in result)
        return [np.concatenate(rows) for rows in zip(*parts, strict=True)]
    return list(map(np.ravel, result) if isinstance(result, list) else result.reshape(count, -1))


def _peak_rows(result, count):
    is_lone = result is None or result.dtype != object
    peaks = [result] if is_lone else result.reshape(count)
    return [np.array([np.nan] if times is None else times, float) for times in peaks]


def _degrees_by_unit(feature_set):
    powers = [{"u": 1, "u²": 2}.get(feature.unit, 0) for feature in pf.describe(feature_set)]
    return lambda row: np.array(powers)


def _response_rows(result, count):
    numbers = [name for name in result.dtype.names if result.dtype[name].kind == "f"]
    return [np.ravel(result[result["window"] == index][numbers].tolist()) for index in range(count)]


def _amplitude_rows(result, count):
    return list(result["amplitude"].reshape(count, -1))


def _mark_rows(result, count):
    """A window with missing data is marked whole."""
    return [np.where(row.all(), np.nan, row) for row in _series_rows(result, count)]


def _with_a_spike(n, fs, seed):
    return signals.eda(n, fs, seed) + 0.7 * (np.arange(n) // 8 == 5)


def _scaled_thresholds(factor):
    usual = {"min_amplitude": 0.05, "onset_slope": 0.01, "min_slope": 0.05, "onset_level": 0.01}
    return {name: value * factor for name, value in usual.items()}


def _hcf_degrees(row):
    return np.array([{"µS": 1, "µS⁴": 4}.get(feature.unit, 0) for feature in pf.describe("hcf")])


def _family(feature_set, transformer):
    return {"feature_set": feature_set, "transformer": transformer}


_EDA = {"signal": signals.eda, "microsiemens": True}
# The rules for artefacts are in µS, so these do not scale with their input.
_MARKING = {**_EDA, "arguments": {"fs": 32}, "min_rate": 2, "marks_artefacts": True}
_CATCH22 = {"signal": signals.eda, "transformer": "Catch22", "max_samples": 10**7}
_CATCH22["undefined"] = ("dfa", "rs_range", "whiten_timescale", "embedding_dist")
_EMG_UNDEFINED = ("mean_locmax", "mean_locmin", "sd_of_sds")
_SERIES = {"signal": signals.eda, "rows": _series_rows, "large_output": True}
_PARTS = {**_SERIES, **_EDA, "degrees": np.ones_like, "like_input": True}
_FOUR_SECONDS = {**_EDA, "arguments": {"fs": 32}, "min_samples": 128, "max_rate": 32}
_FOUR_SECONDS["max_samples"] = 32 * 500_000
_AT_2_HZ = {**_FOUR_SECONDS, **_SERIES, "like_input": True}
_BEATING = {"arguments": {"fs": 64}, "min_samples": 128, "min_rate": 50, "max_rate": 64}
_BEATING["max_samples"] = 64 * 500_000
_ECG = {**_BEATING, "signal": signals.ecg, "degrees": np.zeros_like}
_LOOSE = {"arguments": {"fs": 64, "strict": False}}
_SEGMENTS = {"segment_length": 70, "step": 9}
_WORDS = pf.bow.descriptors(signals.eda(700, 32, seed=99), **_SEGMENTS)

EXTRACTORS = [
    Extractor(
        "decompose",
        pf.decompose,
        arguments={"fs": 32},
        rows=_series_rows,
        degrees=np.ones_like,
        large_output=True,
        like_input=True,
        **_EDA,
    ),
    *(
        Extractor(
            f"scr_peaks-{method}",
            pf.scr_peaks,
            arguments={"fs": 32, "method": method, "keep_artefacts": True},
            rows=_response_rows,
            degrees=lambda row: np.resize([0, 0, 0, 0, 1], len(row)),
            scaled_arguments=_scaled_thresholds,
            **_EDA,
        )
        for method in ("slope", "threshold")
    ),
    Extractor("scr_peaks", pf.scr_peaks, rows=_response_rows, **_MARKING),
    Extractor(
        "eda_artefacts",
        pf.eda_artefacts,
        rows=_mark_rows,
        large_output=True,
        like_input=True,
        **_MARKING | {"signal": _with_a_spike},
    ),
    Extractor(
        "event_responses",
        partial(pf.event_responses, onsets=[0], latency=(0, 0.1)),
        rows=_amplitude_rows,
        **_MARKING,
    ),
    Extractor(
        "scr",
        pf.scr,
        **_family("scr", "SCR"),
        **_MARKING,
        min_samples=32,
        max_rate=32,
        max_samples=32 * 2_000_000,
    ),
    *(
        Extractor(
            f"hcf-{method}",
            pf.hcf,
            arguments={"fs": 32, "scr_method": method},
            degrees=_hcf_degrees,
            scaled_arguments=_scaled_thresholds,
            feature_set="hcf",
            transformer="HCF",
            **_EDA,
        )
        for method in ("threshold", "slope")
    ),
    Extractor("cvxeda", pf.cvxeda, **_PARTS | _MARKING | {"degrees": None}),
    Extractor("cvxeda-published", pf.cvxeda, arguments={"fs": 32, "published": True}, **_PARTS),
    Extractor("cvxeda-decimated", pf.cvxeda, arguments={"fs": 200, "published": True}, **_PARTS),
    Extractor("dpheda", pf.dpheda, **_AT_2_HZ),
    Extractor("tvsymp", pf.tvsymp, degrees=np.zeros_like, **_AT_2_HZ),
    Extractor("mtvsymp", pf.mtvsymp, degrees=np.zeros_like, **_AT_2_HZ),
    Extractor(
        "sympathetic", pf.sympathetic, **_family("sympathetic", "Sympathetic"), **_FOUR_SECONDS
    ),
    Extractor("combined", pf.combined, **_family("combined", "Combined"), **_FOUR_SECONDS),
    Extractor(
        "edasymp",
        pf.edasymp,
        arguments={"fs": 2},
        degrees=lambda row: np.array([2, 0]),
        max_samples=10**6,
        max_rate=2.5,
        undefined=("edasymp", "edasymp_n"),
        **_family("edasymp", "EDASymp"),
        **_EDA,
    ),
    Extractor("r_peaks", pf.r_peaks, rows=_peak_rows, large_output=True, **_ECG),
    Extractor(
        "hrv",
        pf.hrv,
        undefined=tuple(pf.feature_names("hrv")),
        **_family("hrv", "HRV"),
        **_ECG | _LOOSE,
    ),
    Extractor(
        "ppg",
        pf.ppg,
        signals.ppg,
        degrees=_degrees_by_unit("ppg"),
        undefined=tuple(pf.feature_names("ppg")),
        **_family("ppg", "PPG"),
        **_BEATING | _LOOSE,
    ),
    Extractor(
        "resp",
        pf.resp,
        signals.resp,
        arguments={"fs": 16},
        degrees=_degrees_by_unit("resp"),
        min_samples=80,
        min_rate=2,
        max_rate=16,
        undefined=tuple(pf.feature_names("resp")),
        **_family("resp", "Resp"),
    ),
    Extractor(
        "temperature",
        pf.temperature,
        signals.temp,
        arguments={"fs": 4},
        degrees=np.ones_like,
        **_family("temperature", "Temperature"),
    ),
    Extractor(
        "pulses",
        pf.pulses,
        signals.ppg,
        rows=_response_rows,
        degrees=lambda row: np.resize([0, 0, 1], len(row)),
        large_output=True,
        **_BEATING,
    ),
    Extractor(
        "emg",
        pf.emg,
        signals.emg,
        arguments={"fs": 500},
        degrees=_degrees_by_unit("emg"),
        max_samples=2_000_000,
        min_rate=50,
        max_rate=1e7,
        undefined=_EMG_UNDEFINED,
        **_family("emg", "EMG"),
    ),
    Extractor(
        "emg-unfiltered-entropies",
        pf.emg,
        signals.emg,
        arguments={"fs": 500, "band_pass": False, "entropies": True},
        only_selected={"entropies": False},
        degrees=_degrees_by_unit("emg_entropies"),
        max_samples=100_000,
        is_quadratic=True,
        undefined=(*_EMG_UNDEFINED, "sampen"),
        **_family("emg_entropies", "EMG"),
    ),
    Extractor("catch22", pf.catch22, feature_set="catch22", degrees=np.zeros_like, **_CATCH22),
    Extractor(
        "catch24-old-edition",
        pf.catch22,
        arguments={"catch24": True, "edition": "0.4"},
        feature_set="catch24",
        only_selected={"catch24": False},
        degrees=lambda row: np.repeat([0, 1], [22, 2]),
        **_CATCH22,
    ),
    Extractor(
        "bow.histograms",
        pf.bow.histograms,
        arguments={**_SEGMENTS, "codebook": _WORDS},
        degrees=np.zeros_like,
        signal=signals.eda,
        min_samples=70,
    ),
    Extractor(
        "bow.descriptors",
        pf.bow.descriptors,
        arguments=_SEGMENTS,
        degrees=np.zeros_like,
        min_samples=70,
        **_SERIES,
    ),
    Extractor(
        "fnirs.correct_motion",
        pf.fnirs.correct_motion,
        degrees=np.ones_like,
        min_samples=17,
        like_input=True,
        **_SERIES,
    ),
    Extractor(
        "fnirs.low_pass",
        pf.fnirs.low_pass,
        arguments={"fs": 32, "cutoff": 0.05},
        degrees=np.ones_like,
        min_samples=16,
        like_input=True,
        **_SERIES,
    ),
    Extractor("fnirs.zscore", pf.fnirs.zscore, degrees=np.zeros_like, like_input=True, **_SERIES),
]

BY_NAME = {extractor.name: extractor for extractor in EXTRACTORS}

#: These get every case of the input gate, which all extractors share.
ONE_OF_EACH_KIND = [
    BY_NAME["hcf-threshold"],  # A row of features.
    BY_NAME["fnirs.low_pass"],  # A series like the input.
    BY_NAME["eda_artefacts"],  # A mask like the input.
    BY_NAME["dpheda"],  # A series at another rate.
    BY_NAME["decompose"],  # A tuple of series.
    BY_NAME["bow.descriptors"],  # A matrix for each window.
    BY_NAME["scr_peaks-slope"],  # A table of events.
    BY_NAME["r_peaks"],  # A list of indices.
]


def by_function(name, x, fs):
    """A set's usual columns, from the array function that the docs name for it."""
    if name in ("catch22", "catch24"):
        return pf.catch22(x, catch24=name == "catch24")
    if name in ("dpheda", "tvsymp", "mtvsymp"):
        return pf.sympathetic(x, fs=fs, features=[f"{name}_mean", f"{name}_max"])
    if name == "emg_entropies":
        return pf.emg(x, fs=fs, entropies=True)
    return getattr(pf, name)(x, fs=fs)
