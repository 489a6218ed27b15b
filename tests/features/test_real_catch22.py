"""catch22 beside its oracles on windows of real recordings."""

from collections import Counter

import numpy as np
import pytest

from support.catch22_oracle import EDITIONS, compare
from support.recordings import SIGNALS, cut

pytestmark = pytest.mark.kernels


@pytest.mark.parametrize("edition", EDITIONS)
@pytest.mark.parametrize("signal", SIGNALS)
def test_equals_the_oracle(data, signal, edition, tally):
    rng, counts = np.random.default_rng(0), Counter()
    for pattern, read in SIGNALS[signal].items():
        channels = [np.asarray(x, float) for path in sorted(data.glob(pattern)) for x in read(path)]
        assert channels, pattern
        for n in (150, 500, 1408, 2816):
            windows = [window for x in channels for window in cut(x, n) if np.ptp(window)]
            chosen = [windows[index] for index in rng.permutation(len(windows))[:20]]
            counts += compare(chosen, edition)
    assert counts["rounding"] + counts["ties"] < 0.005 * counts["compared"]
    tally(f"catch22 {edition}, real {signal}", counts)
