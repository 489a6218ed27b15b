"""Dask arrays stay lazy, and give the bits of NumPy's."""

import dask.array as da
import numpy as np
import pytest

import painfeat as pf
from support.contract import each_extractor, gate_cases
from support.extractors import BY_NAME


def computed(result):
    parts = result if isinstance(result, tuple) else (result,)
    assert all(isinstance(part, da.Array) for part in parts)
    values = da.compute(*parts)
    assert all(np.isnan(p.size) or p.shape == v.shape for p, v in zip(parts, values, strict=True))
    return values if isinstance(result, tuple) else values[0]


def assert_same(ours, expected):
    assert np.shape(ours) == np.shape(expected)
    if np.asarray(ours).dtype == object:
        ours, expected = (
            np.concatenate([[-1, *peaks] for peaks in x.flat]) for x in (ours, expected)
        )
    assert np.ascontiguousarray(ours).tobytes() == np.ascontiguousarray(expected).tobytes()


def never(shape):
    return da.ones(shape, chunks=2).map_blocks(
        lambda block: 1 / 0, meta=np.empty((0,) * len(shape))
    )


@gate_cases(
    "outer, chunks, axis",
    [((5, 2), (2, 150, 1), 1), ((), 100, -1), ((7,), (3, -1), -1), ((7,), (100, 2), 0)],
)
def test_any_chunks_give_the_same_bits(extractor, outer, chunks, axis):
    x = np.moveaxis(extractor.windows(*outer, 400), -1, axis)
    lazy = extractor(da.from_array(x, chunks), axis=axis)
    assert_same(computed(lazy), extractor(x, axis=axis))


@each_extractor
def test_nothing_is_computed_but_mistakes_show_at_once(extractor):
    extractor(never((4, 400)))
    with pytest.raises(ValueError, match="at least"):
        extractor(never((400, 4)))
    with pytest.raises(ValueError, match="nan_policy"):
        extractor(never((4, 400)), nan_policy="omit")


@each_extractor
def test_a_bad_window_is_named_by_its_place_in_the_whole(extractor):
    x = extractor.windows(6, 400)
    x[5, 3] = np.nan
    with pytest.raises(ValueError, match="window 5 has NaN"):
        computed(extractor(da.from_array(x, (2, -1))))


@pytest.mark.parametrize("outer", [(6,), (6, 2)])
@pytest.mark.parametrize(
    "transformer", [pf.HCF(fs=32), pf.Catch22(), pf.BagOfWords(n_words=4, channels="concat")]
)
def test_transformers_stay_lazy(transformer, outer):
    x = BY_NAME["catch22"].windows(*outer, 400)
    expected = transformer.fit_transform(x)
    if not isinstance(transformer, pf.BagOfWords):
        transformer.fit(never(x.shape))
    transformer.transform(never(x.shape))
    assert_same(computed(transformer.transform(da.from_array(x, 4))), expected)


def test_rows_of_unknown_count():
    x = BY_NAME["catch22"].windows(6, 400)
    lazy = da.from_array(x, (2, -1))
    assert_same(computed(pf.catch22(lazy[lazy[:, 0] > 0])), pf.catch22(x))
