"""Bag-of-features: codebooks of patches, for each patch size and region."""

from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.parameters import one_of
from .._util.types import Floats
from ..bow._codebook import k_means, nearest_words
from ._frames import REGION_NAMES, Area, Frames, five_regions
from ._patches import patch_areas, patch_histograms

CODERS = ("lpq", "riclbp", "bsif", "lbp")
Codebooks = Literal["cheap", "full"]

# For each patch size and region: a codebook's name, the variance that its PCA keeps, and whether
# its patches are round. The two that are alike differ by their random samples.
_VARIANTS = {
    "cheap": [("", 0.98, False)],
    "full": [
        ("_fine", 0.999, False),
        ("_fine2", 0.999, False),
        ("", 0.98, False),
        ("_round", 0.98, True),
    ],
}
_PCA_PATCHES = 50_000
_GROUP_FRAMES, _MOST_GROUPS = 50, 10
_GROUP_PATCHES = 2_000
_WORDS = (10, 40)


class Book(NamedTuple):
    """How a codebook is made. Its `patches` are places in what `patch_histograms` gives."""

    title: str
    patches: NDArray[np.intp]
    variance: float


def areas_of(regions: str, height: int, width: int) -> list[Area]:
    """Give the five regions, or only the whole frame."""
    is_five = one_of("regions", regions, ("whole", "five")) == "five"
    return five_regions(height, width)[: 5 if is_five else 1]


def books_of(layout: tuple[str, str], height: int, width: int) -> list[Book]:
    """Give the codebooks of a set and its regions. Each has the patches wholly in its region."""
    variants = _VARIANTS[one_of("codebooks", layout[0], _VARIANTS)]
    sizes, books, before = patch_areas(height, width), [], 0
    squares = sum(map(len, sizes.values()))
    for share, areas in sizes.items():
        for name, region in zip(REGION_NAMES, areas_of(layout[1], height, width), strict=False):
            margins = (np.array(areas) - region) * [1, 1, -1, -1]
            own = before + np.flatnonzero((margins >= 0).all(axis=1))
            books += [
                Book(f"{name}__patch{share * 100:.0f}{suffix}", own + squares * is_round, variance)
                for suffix, variance, is_round in variants
            ]
        before += len(areas)
    return books


def _groups(y: NDArray[Any], rng: np.random.Generator) -> NDArray[np.intp]:
    """Give each frame's group of 50 of its class, or −1 if its class has groups enough."""
    groups = np.full(len(y), -1)
    for label in np.unique(y):
        own = rng.permutation(np.flatnonzero(y == label))[: _GROUP_FRAMES * _MOST_GROUPS]
        for part in np.array_split(own, -(-len(own) // _GROUP_FRAMES)):
            groups[part] = groups.max() + 1
    return groups


def fit_codebooks(
    frames: Frames,
    y: NDArray[Any],
    coder: str,
    filters: Floats | None,
    layout: tuple[str, str],
    seed: int,
    n_jobs: int | None,
) -> list[Floats]:
    """Give the vocabularies.

    Words are mapped back from the PCA's space. A patch's nearest word is the same there, as the
    rest of the patch is equally far from all of them, so no projection needs to be kept.
    """
    rng, books = np.random.default_rng(seed), books_of(layout, *frames.shape[1:])
    members = [book.patches for book in books]
    groups = _groups(y, rng)
    sizes = np.bincount(groups[groups >= 0])
    # For each codebook: the count, sum and products of the PCA's patches, and each group's patches.
    moments: list[list[Any]] = [[0, 0.0, 0.0] for _ in members]
    drawn: list[list[list[NDArray[np.float32]]]] = [[[] for _ in sizes] for _ in members]
    for first, patches in patch_histograms(frames, coder, filters, layout[0] == "full", n_jobs):
        for own, sums, samples in zip(members, moments, drawn, strict=True):
            frame, patch = np.nonzero(
                rng.random((len(patches), len(own))) * len(frames) * len(own) < _PCA_PATCHES
            )
            chosen = patches[frame, own[patch]]
            sums[:] = (
                sums[0] + len(chosen),
                sums[1] + chosen.sum(axis=0),
                sums[2] + chosen.T @ chosen,
            )
            for histograms, group in zip(patches, groups[first:], strict=False):
                if group >= 0:
                    share = rng.permutation(own)[: -(-_GROUP_PATCHES // sizes[group])]
                    samples[group].append(histograms[share].astype(np.float32))
    return [
        _vocabulary(count, total, products, samples, book.variance, rng, n_jobs)
        for (count, total, products), samples, book in zip(moments, drawn, books, strict=True)
    ]


def _vocabulary(
    count: int,
    total: Floats,
    products: Floats,
    groups: list[list[NDArray[np.float32]]],
    variance: float,
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Floats:
    mean = total / count
    variances, directions = np.linalg.eigh(products / count - np.outer(mean, mean))
    explained = np.cumsum(np.maximum(variances[::-1], 0))
    basis = directions[:, ::-1][:, : 1 + np.searchsorted(explained, variance * explained[-1])]
    words = []
    for samples in groups:
        patches = np.concatenate(samples)
        # Plain frames can have fewer distinct patches than the words that were drawn.
        distinct = len(np.unique(((patches - mean) @ basis[:, 0]).round(9)))
        size = min(int(rng.integers(*_WORDS, endpoint=True)), distinct)
        words.append(
            k_means((patches - mean) @ basis, size, 20, None, int(rng.integers(2**63)), n_jobs)[0]
        )
    vocabulary: Floats = mean + np.concatenate(words) @ basis.T
    return vocabulary


def word_histograms(
    frames: Frames,
    coder: str,
    filters: Floats | None,
    codebooks: list[Floats],
    layout: tuple[str, str],
    n_jobs: int | None,
) -> list[Floats]:
    """Give, for each codebook, the share of each frame's patches that is nearest to each word."""
    members = [book.patches for book in books_of(layout, *frames.shape[1:])]
    tables = [np.empty((len(frames), len(words))) for words in codebooks]
    for first, patches in patch_histograms(frames, coder, filters, layout[0] == "full", n_jobs):
        for own, words, table in zip(members, codebooks, tables, strict=True):
            for row, nearest in zip(
                table[first:], nearest_words(patches[:, own], words, n_jobs=n_jobs), strict=False
            ):
                row[:] = np.bincount(nearest, minlength=len(words)) / len(own)
    return tables
