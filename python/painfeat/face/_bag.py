"""Bag-of-features: a codebook of patches for each of two patch sizes and five regions."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._util.types import Floats
from ..bow._codebook import k_means, nearest_words
from ._filters import lpq_banks
from ._frames import Area, Frames, chunks, five_regions, in_core

CODERS = ("lpq", "riclbp", "bsif", "lbp")
PATCH_SHARES = (0.08, 0.12)

_KEPT_VARIANCE = 0.98
_PCA_PATCHES = 50_000
_GROUP_FRAMES, _MOST_GROUPS = 50, 10
_GROUP_PATCHES = 2_000
_WORDS = (10, 40)
# A frame's patches take some megabytes, so few frames are expanded at once.
_CHUNK_FRAMES = 16


def _layout(height: int, width: int) -> tuple[list[Area], list[NDArray[np.intp]]]:
    """Give all patches, and those of each codebook: the ones wholly inside its region."""
    if min(height, width) < 64:
        raise ValueError(f"bag-of-features needs 64 pixels each way, got {height} × {width}")
    areas: list[Area] = []
    members = []
    for share in PATCH_SHARES:
        tall, wide = round(share * height), round(share * width)
        step = min(tall, wide) // 2
        own = [
            (y, x, y + tall, x + wide)
            for y in range(0, height - tall + 1, step)
            for x in range(0, width - wide + 1, step)
        ]
        for region in five_regions(height, width):
            margins = (np.array(own) - region) * [1, 1, -1, -1]
            members.append(len(areas) + np.flatnonzero((margins >= 0).all(axis=1)))
        areas += own
    return areas, members


def _patches(
    frames: Frames, coder: str, filters: Floats | None, n_jobs: int | None
) -> Iterator[tuple[int, Floats]]:
    """Give the first frame's number and the patches' histograms, a few frames at a time."""
    areas, _ = _layout(*frames.shape[1:])
    banks = lpq_banks() if coder == "lpq" else [] if filters is None else [filters]
    for first, chunk in chunks(frames, _CHUNK_FRAMES * frames.shape[1] * frames.shape[2]):
        values = in_core(coder, chunk, n_jobs, areas=areas, banks=banks)
        yield first, values.reshape(len(chunk), len(areas), values.shape[1] // len(areas))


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
    seed: int,
    n_jobs: int | None,
) -> list[Floats]:
    """Give the ten vocabularies.

    Words are mapped back from the PCA's space. A patch's nearest word is the same there, as the
    rest of the patch is equally far from all of them, so no projection needs to be kept.
    """
    rng, (_, members) = np.random.default_rng(seed), _layout(*frames.shape[1:])
    groups = _groups(y, rng)
    sizes = np.bincount(groups[groups >= 0])
    # For each codebook: the count, sum and products of the PCA's patches, and each group's patches.
    moments: list[list[Any]] = [[0, 0.0, 0.0] for _ in members]
    drawn: list[list[list[NDArray[np.float32]]]] = [[[] for _ in sizes] for _ in members]
    for first, patches in _patches(frames, coder, filters, n_jobs):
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
        _vocabulary(count, total, products, samples, rng, n_jobs)
        for (count, total, products), samples in zip(moments, drawn, strict=True)
    ]


def _vocabulary(
    count: int,
    total: Floats,
    products: Floats,
    groups: list[list[NDArray[np.float32]]],
    rng: np.random.Generator,
    n_jobs: int | None,
) -> Floats:
    mean = total / count
    variances, directions = np.linalg.eigh(products / count - np.outer(mean, mean))
    explained = np.cumsum(np.maximum(variances[::-1], 0))
    basis = directions[:, ::-1][:, : 1 + np.searchsorted(explained, _KEPT_VARIANCE * explained[-1])]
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
    frames: Frames, coder: str, filters: Floats | None, codebooks: list[Floats], n_jobs: int | None
) -> list[Floats]:
    """Give, for each codebook, the share of each frame's patches that is nearest to each word."""
    _, members = _layout(*frames.shape[1:])
    tables = [np.empty((len(frames), len(words))) for words in codebooks]
    for first, patches in _patches(frames, coder, filters, n_jobs):
        for own, words, table in zip(members, codebooks, tables, strict=True):
            for row, nearest in zip(
                table[first:], nearest_words(patches[:, own], words, n_jobs=n_jobs), strict=False
            ):
                row[:] = np.bincount(nearest, minlength=len(words)) / len(own)
    return tables
