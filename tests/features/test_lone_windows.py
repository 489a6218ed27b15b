"""One window alone takes a short cut to its quality, which must agree with the rules."""

from dataclasses import replace

import numpy as np
import pytest

import painfeat as pf
from support import signals


@pytest.mark.kernels
@pytest.mark.parametrize("limits", [None, (4.0, 40.0)])
@pytest.mark.parametrize(
    ("name", "unit", "fs"), [("EDA", "µS", 1), ("EDA", "", 32), ("TEMP", "°C", 4), ("x", "", 32)]
)
def test_a_window_has_the_same_quality_alone(name, unit, fs, limits):
    rng = np.random.default_rng(0)
    X = 15 + signals.eda(200 * 64, fs).reshape(200, 64)
    for row in X[::2]:
        first = rng.integers(60)
        value = rng.choice([np.nan, np.inf, 0, 4, 9, 39.9, 40, 46, 101, row.min(), row.max()])
        row[first : first + rng.choice([1, 3, 5, 20])] = value
    X[1], X[3] = 20, np.linspace(20, 20.00001, 64)
    signal = pf.io.Signal(X.ravel(), fs=fs, name=name, unit=unit, limits=limits)
    windows = pf.io.sliding(signal, 64 / fs)
    together = pf.io.quality(windows).tolist()
    assert [pf.io.quality(windows[[row]])[0] for row in range(200)] == together
    assert len(set(together)) > 2
    for row in X:  # Without artefacts elsewhere in the signal, the short cut is open to EDA too.
        lone = pf.io.sliding(replace(signal, values=row), 64 / fs)
        assert pf.io.quality(lone)[0] == pf.io.quality(lone[[0, 0]])[0]
