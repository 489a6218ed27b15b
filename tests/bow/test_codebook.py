from collections import Counter
from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.cluster import KMeans

from painfeat import bow
from reference.bow import squared_distances
from support.processes import run_python

pytestmark = pytest.mark.kernels

VECTORS = {
    "noise": lambda rng, shape: rng.normal(size=shape),
    "smooth": lambda rng, shape: rng.normal(size=shape).cumsum(axis=1).cumsum(axis=1),
    "flat-subspace": lambda rng, shape: rng.normal(size=(shape[0], 3)) @ np.ones((3, shape[1])),
    "far-from-zero": lambda rng, shape: 1e9 + rng.normal(size=shape),
    "uneven-sizes": lambda rng, shape: (
        rng.normal(size=shape) * 10 ** rng.uniform(-9, 9, (shape[0], 1))
    ),
    "tiny": lambda rng, shape: 1e-90 * rng.normal(size=shape),
    "huge": lambda rng, shape: 1e90 * rng.normal(size=shape),
}


def inertia(points, words):
    return squared_distances(points, words).min(axis=1).sum()


@given(
    kinds=st.tuples(*[st.sampled_from(list(VECTORS))] * 2),
    dims=st.sampled_from([1, 2, 7, 32, 33, 114]),
    n_words=st.sampled_from([1, 15, 17, 65, 300]),
    seed=st.integers(0, 2**32),
)
def test_the_nearest_word_is_that_of_brute_force(kinds, dims, n_words, seed):
    rng = np.random.default_rng(seed)
    words = VECTORS[kinds[0]](rng, (n_words, dims))
    points = np.concatenate([words[:5], *(VECTORS[kind](rng, (50, dims)) for kind in kinds)])
    distances = squared_distances(points, words)
    found = distances[np.arange(len(points)), bow.nearest_words(points, words)]
    assert_allclose(found, distances.min(axis=1), rtol=1e-14)


@pytest.mark.parametrize("kind", ["noise", "smooth"])
def test_near_ties_that_float32_cannot_tell_apart(kind):
    rng = np.random.default_rng(0)
    words = VECTORS[kind](rng, (200, 114))
    runner_up = np.argsort(squared_distances(words, words), axis=1)[:, 1]
    shares = 0.5 + rng.choice([-1e-11, 1e-11], (200, 1))
    points = shares * words + (1 - shares) * words[runner_up]
    assert_array_equal(bow.nearest_words(points, words), squared_distances(points, words).argmin(1))


@pytest.mark.parametrize("dims", [3, 40])
def test_exact_ties_go_to_the_first_word(dims):
    rng = np.random.default_rng(0)
    words, points = rng.integers(2, size=(100, dims)), rng.integers(2, size=(500, dims))
    words = np.concatenate([words, words])
    assert_array_equal(bow.nearest_words(points, words), squared_distances(points, words).argmin(1))


def test_any_layout_and_leading_shape():
    rng = np.random.default_rng(0)
    points, words = rng.normal(size=(4, 6, 5)), rng.normal(size=(9, 5))
    expected = squared_distances(points.reshape(-1, 5), words).argmin(axis=1).reshape(4, 6)
    assert_array_equal(
        bow.nearest_words(np.asfortranarray(points), np.asfortranarray(words)), expected
    )
    assert bow.nearest_words(points[0, 0], words) == expected[0, 0]
    assert bow.nearest_words(points[:0], words).shape == (0, 6)


@pytest.mark.parametrize("kind", ["noise", "smooth"])
@pytest.mark.parametrize("max_iter", [1, 5, 300])
def test_equals_scikit_learns_lloyd_from_the_same_start(kind, max_iter):
    points = VECTORS[kind](np.random.default_rng(0), (3000, 40))
    theirs = KMeans(70, init=points[:70], n_init=1, max_iter=max_iter, tol=0).fit(points)
    ours = bow.fit_codebook(points, 70, init=points[:70], max_iter=max_iter)
    assert_allclose(ours, theirs.cluster_centers_, rtol=0, atol=1e-12 * np.abs(points).max())


def test_inertia_never_rises():
    points = VECTORS["smooth"](np.random.default_rng(0), (2000, 20))
    inertias = [inertia(points, bow.fit_codebook(points, 30, max_iter=n)) for n in range(12)]
    assert (np.diff(inertias) <= 0).all()
    assert inertias[-1] < 0.8 * inertias[0]


def test_an_empty_word_takes_the_farthest_point():
    words = bow.fit_codebook([[0], [1], [2], [10]], 2, init=[[1], [500]], max_iter=1)
    assert words.tolist() == [[1], [10]]


def test_the_start_has_the_distribution_of_k_means_plus_plus():
    values = np.array([0, 1, 3, 7])
    draws = Counter(
        tuple(bow.fit_codebook(values[:, None], 3, max_iter=0, random_state=seed)[:, 0])
        for seed in range(20_000)
    )
    for chosen in permutations(values, 3):
        chance = 1 / 4
        for count in (1, 2):
            weights = squared_distances(values[:, None], np.array(chosen[:count])[:, None]).min(1)
            chance *= weights[values == chosen[count]][0] / weights.sum()
        assert abs(draws[chosen] - 20_000 * chance) < 4 * np.sqrt(20_000 * chance) + 1


def test_rare_distinct_points_are_all_found():
    points = np.concatenate([np.zeros(50_000), 10.0 ** -np.arange(8)])[:, None]
    assert sorted(bow.fit_codebook(points, 9)[:, 0]) == sorted(set(points[:, 0]))
    for init in (None, np.ones((10, 1))):
        with pytest.raises(ValueError, match="only 9 distinct descriptors for 10 words"):
            bow.fit_codebook(points, 10, init=init)


def test_the_seed_alone_decides_the_bits():
    points = VECTORS["smooth"](np.random.default_rng(0), (5000, 40))
    one, *others = (bow.fit_codebook(points, 100, n_jobs=n_jobs) for n_jobs in (1, 2, 5))
    assert all(one.tobytes() == other.tobytes() for other in others)
    assert not np.array_equal(one, bow.fit_codebook(points, 100, random_state=1))
    for kind in (np.random.default_rng, np.random.RandomState):
        assert_array_equal(*(bow.fit_codebook(points, 5, random_state=kind(3)) for _ in range(2)))


@pytest.mark.alone
def test_ctrl_c_ends_a_long_fit():
    code = """
        import signal, threading, time, numpy as np
        from painfeat import bow
        signal.signal(signal.SIGINT, signal.default_int_handler)
        points = np.random.default_rng(0).normal(size=(100_000, 100))
        start = time.monotonic()
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        try:
            bow.fit_codebook(points, 500, max_iter=1000)
        except KeyboardInterrupt:
            print(time.monotonic() - start - 0.5)
    """
    assert float(run_python(code)) < 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: bow.fit_codebook([[0], [np.nan]], 1), "descriptors must be finite.*row 1"),
        (lambda: bow.fit_codebook([[0], [1e200]], 1), "descriptors must be of a size"),
        (lambda: bow.fit_codebook(np.empty((0, 3)), 1), "only 0 distinct"),
        (lambda: bow.fit_codebook(np.eye(3), 0), "n_words must be at least 1"),
        (lambda: bow.fit_codebook(np.eye(3), 2, init=np.eye(3)), r"init must be of shape \(2, 3\)"),
        (lambda: bow.fit_codebook(np.eye(3), 2, random_state=-1), "random_state must be"),
        (lambda: bow.nearest_words(np.eye(3), np.eye(2)), "of 3 values"),
        (lambda: bow.nearest_words(np.eye(3), np.ones(3)), "codebook must be 2-D"),
        (lambda: bow.nearest_words(np.eye(3), np.empty((0, 3))), "at least one word"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
