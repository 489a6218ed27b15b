"""Another CPU gives this one's values. scripts/test-targets stores them by running this file."""

import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose

import painfeat as pf
from support.extractors import BY_NAME

pytestmark = [
    pytest.mark.across_cpus,
    pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning"),
]


def values_of(name):
    extractor = BY_NAME[name]
    windows = [extractor.windows(3, n) for n in (150, 203, 1000, 2816, 9001)]
    return np.concatenate([row for x in windows for row in extractor.by_window(x, 3)])


@pytest.mark.parametrize("name", BY_NAME)
def test_the_values_are_the_native_ones(name, tally):
    with np.load(os.environ["PAINFEAT_TEST_NATIVE"]) as native:
        tally(f"{pf.simd_level()} against {native['simd']}", {"values": len(native[name])})
        assert_allclose(values_of(name), native[name], rtol=1e-9, atol=1e-11)


if __name__ == "__main__":
    np.savez(sys.argv[1], simd=pf.simd_level(), **{name: values_of(name) for name in BY_NAME})
