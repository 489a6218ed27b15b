"""The columns of each family of features."""

import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from painfeat._engine.core_constants import FAMILIES
from painfeat._features.sets import WINDOW_SETS
from support.contract import N, each_family
from support.extractors import EXTRACTORS

pytestmark = pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")


def test_every_set_is_under_the_contract():
    # These three are columns of `sympathetic`, and their own functions give series.
    entered = {"dpheda", "tvsymp", "mtvsymp"} | {extractor.feature_set for extractor in EXTRACTORS}
    entered.add("motion")  # Its windows have three axes, so test_vectors.py has its contract.
    assert set(WINDOW_SETS) == entered - {None}
    assert set(FAMILIES) <= set(WINDOW_SETS)
    for extractor in filter(lambda extractor: extractor.feature_set in FAMILIES, EXTRACTORS):
        family, fs = FAMILIES[extractor.feature_set], extractor.arguments.get("fs", 1)
        assert family.fewest_at(fs) == extractor.min_samples


@each_family
class TestColumns:
    def test_each_has_a_name_a_unit_and_a_definition(self, extractor):
        table = pd.DataFrame(pf.describe(extractor.feature_set))
        assert list(table) == ["name", "unit", "definition"]
        assert table["name"].tolist() == pf.feature_names(extractor.feature_set)
        assert table["name"].is_unique
        assert table["definition"].is_unique
        assert (table != "").all(axis=None)

    def test_can_be_selected_by_name(self, extractor):
        x = extractor.windows(3, N)
        names, whole = pf.feature_names(extractor.feature_set), extractor(x)
        assert_array_equal(extractor(x, features=names[::-3]), whole[:, ::-3])
        for column, name in enumerate(names):
            assert_array_equal(extractor(x, features=name), whole[:, [column]])

    def test_a_bad_selection_is_refused(self, extractor):
        name = pf.feature_names(extractor.feature_set)[0]
        for features, message in [
            ([name, "nonesuch"], f"{name}.*nonesuch"),
            ([name, name], "repeats"),
            ([], "at least one"),
            ([0], "list of names"),
            ({name}, "order"),
        ]:
            with pytest.raises((ValueError, TypeError), match=message):
                extractor(extractor.windows(N), features=features)
