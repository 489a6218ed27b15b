"""What the files of tests/contract share."""

import numpy as np
import pytest

from support.extractors import EXTRACTORS, ONE_OF_EACH_KIND

N = 203  # Leaves a remainder for every vector width.


def each(condition=lambda extractor: True):
    chosen = [extractor for extractor in EXTRACTORS if condition(extractor)]
    return pytest.mark.parametrize("extractor", chosen, ids=lambda extractor: extractor.name)


def gate_cases(names, cases, ids=None, *, for_all=1, among=EXTRACTORS):
    """Cases for the code that extractors share: all of them for one extractor of each kind.

    The other extractors get the first `for_all` cases, which show that they use that code.
    """
    parameters = [
        pytest.param(
            extractor,
            *(case if "," in names else [case]),
            id=f"{extractor.name}-{_label(case, index) if ids is None else ids[index]}",
        )
        for extractor in among
        for index, case in enumerate(cases)
        if index < for_all or extractor in ONE_OF_EACH_KIND
    ]
    return pytest.mark.parametrize(f"extractor, {names}", parameters)


def _label(case, index):
    return case if isinstance(case, str | int | float | None) else f"case{index}"


FAMILIES = [extractor for extractor in EXTRACTORS if extractor.feature_set]
WITH_RATE = [extractor for extractor in EXTRACTORS if "fs" in extractor.arguments]
# A series as long as the input would not fit in memory for the largest calls.
WITH_SMALL_OUTPUT = [extractor for extractor in EXTRACTORS if not extractor.large_output]

each_extractor = each()
each_kind = each(lambda extractor: extractor in ONE_OF_EACH_KIND)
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
