"""Every extractor, as test_contract.py sees it. A new family adds one entry to EXTRACTORS."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

import painfeat as pf
import signals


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
    #: The power of the input's unit that each value of a row has.
    degrees: Callable | None = None
    #: The keywords that would make it find the same events in a signal scaled by a factor.
    scaled_arguments: Callable = lambda factor: {}
    #: Gives one flat array for each of the `count` windows in a result.
    rows: Callable = _feature_rows
    #: For a family of features: its name for `describe`, and its transformer's name.
    feature_set: str | None = None
    transformer: str | None = None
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
    tonic, phasic = (
        part if isinstance(part, list) else part.reshape(count, part.shape[-1]) for part in result
    )
    return [np.concatenate(pair, axis=None) for pair in zip(tonic, phasic, strict=True)]


def _response_rows(result, count):
    numbers = ["onset", "peak", "half_recovery", "offset", "amplitude"]
    return [np.ravel(result[result["window"] == index][numbers].tolist()) for index in range(count)]


def _scaled_thresholds(factor):
    usual = {"min_amplitude": 0.05, "onset_slope": 0.01, "min_slope": 0.05, "onset_level": 0.01}
    return {name: value * factor for name, value in usual.items()}


def _hcf_degrees(row):
    return np.array([{"µS": 1, "µS⁴": 4}.get(feature.unit, 0) for feature in pf.describe("hcf")])


_EDA = {"signal": signals.eda, "microsiemens": True}
_CATCH22 = {"signal": signals.eda, "transformer": "Catch22", "max_samples": 10**7}

EXTRACTORS = [
    Extractor(
        "decompose",
        pf.decompose,
        arguments={"fs": 32},
        rows=_series_rows,
        degrees=np.ones_like,
        **_EDA,
    ),
    *(
        Extractor(
            f"scr_peaks-{method}",
            pf.scr_peaks,
            arguments={"fs": 32, "method": method},
            rows=_response_rows,
            degrees=lambda row: np.resize([0, 0, 0, 0, 1], len(row)),
            scaled_arguments=_scaled_thresholds,
            **_EDA,
        )
        for method in ("slope", "threshold")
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
]

BY_NAME = {extractor.name: extractor for extractor in EXTRACTORS}
