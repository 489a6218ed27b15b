"""What the files of tests/contract share."""

import numpy as np
import pytest

from support.extractors import EXTRACTORS
from support.processes import run_python

N = 203  # Leaves a remainder for every vector width.


def each(condition=lambda extractor: True):
    chosen = [extractor for extractor in EXTRACTORS if condition(extractor)]
    return pytest.mark.parametrize("extractor", chosen, ids=lambda extractor: extractor.name)


each_extractor = each()
each_family = each(lambda extractor: extractor.feature_set)
each_with_rate = each(lambda extractor: "fs" in extractor.arguments)
each_for_eda = each(lambda extractor: extractor.microsiemens)
each_with_small_output = each(lambda extractor: not extractor.large_output)
any_unit = pytest.mark.filterwarnings("ignore::painfeat.UnitWarning")


def assert_same_bits(found, expected):
    assert [row.tobytes() for row in found] == [row.tobytes() for row in expected]
    assert sum(map(len, expected)) > 0, "nothing was compared"


def one_by_one(extractor, windows):
    return [extractor.by_window(np.array(window, dtype=float), 1)[0] for window in windows]


def in_process(extractor, code, **environment):
    setup = "import numpy as np; from support.extractors import BY_NAME"
    setup += f"; f = BY_NAME[{extractor.name!r}]"
    return run_python(f"\n            {setup}{code}", **environment)
