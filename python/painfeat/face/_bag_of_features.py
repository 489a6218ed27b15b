"""Fits the codebooks of bag-of-features, one for each patch size and region."""

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .. import _core
from .._util.types import Floats
from ..bow._codebook import fit_codebook
from ._frames import Frames, core_images

PATCH_DESCRIPTORS = ("lpq", "riclbp", "bsif", "lbp")
Codebooks = Literal["cheap", "full"]

# A frame's patches take some megabytes, so few frames are expanded at once.
_CHUNK_FRAMES = 16
_PCA_PATCHES = 50_000
# Words are found in groups of frames of one class.
_FRAMES_PER_GROUP = 50
_MOST_GROUPS_PER_CLASS = 10
_PATCHES_PER_GROUP = 2_000
_WORDS_PER_GROUP = (10, 40)


def _group_frames(y: NDArray[Any], rng: np.random.Generator) -> NDArray[np.intp]:
    """Give each frame the number of its group, or −1 if its class has groups enough."""
    groups = np.full(len(y), -1)
    for label in np.unique(y):
        shuffled = rng.permutation(np.flatnonzero(y == label))
        drawn = shuffled[: _FRAMES_PER_GROUP * _MOST_GROUPS_PER_CLASS]
        for group in np.array_split(drawn, math.ceil(len(drawn) / _FRAMES_PER_GROUP)):
            groups[group] = groups.max() + 1
    return groups


class _PatchSample:
    """The patches that are drawn for one codebook, as all of them would not fit in memory."""

    def __init__(
        self, plan: _core.CodebookPlan, groups: NDArray[np.intp], rng: np.random.Generator
    ) -> None:
        self.plan = plan
        self.groups = groups
        self.rng = rng
        self.group_sizes = np.bincount(groups[groups >= 0])
        self.by_group: list[list[NDArray[np.float32]]] = [[] for _ in self.group_sizes]
        # The PCA needs only these sums over its patches.
        self.count = 0
        self.total: Any = 0.0
        self.products: Any = 0.0

    def draw(self, first_frame: int, histograms: Floats) -> None:
        """Draw from the histograms of some frames, of shape (frames, patches, bins)."""
        patches = self.plan.patches
        lots = self.rng.random((len(histograms), len(patches))) * len(self.groups) * len(patches)
        frame, patch = np.nonzero(lots < _PCA_PATCHES)
        for_pca = histograms[frame, patches[patch]]
        self.count += len(for_pca)
        self.total += for_pca.sum(axis=0)
        self.products += for_pca.T @ for_pca
        for frame_histograms, group in zip(histograms, self.groups[first_frame:], strict=False):
            if group >= 0:
                per_frame = math.ceil(_PATCHES_PER_GROUP / self.group_sizes[group])
                drawn = self.rng.permutation(patches)[:per_frame]
                self.by_group[group].append(frame_histograms[drawn].astype(np.float32))

    def fit_words(self, n_jobs: int | None) -> Floats:
        """Cluster each group's patches in the PCA's space, and map the words back from it.

        A patch has the same nearest word in both spaces, as what the PCA drops of it is equally far
        from all words. So no projection needs to be kept.
        """
        mean = self.total / self.count
        variances, directions = np.linalg.eigh(self.products / self.count - np.outer(mean, mean))
        explained = np.cumsum(np.maximum(variances[::-1], 0))
        n_components = 1 + np.searchsorted(explained, self.plan.kept_variance * explained[-1])
        basis = directions[:, ::-1][:, :n_components]
        words = []
        for drawn in self.by_group:
            centred = np.concatenate(drawn) - mean
            # Plain frames can have fewer distinct patches than the number of words that is drawn.
            n_distinct = len(np.unique((centred @ basis[:, 0]).round(9)))
            n_words = min(int(self.rng.integers(*_WORDS_PER_GROUP, endpoint=True)), n_distinct)
            seed = int(self.rng.integers(2**63))
            words.append(fit_codebook(centred @ basis, n_words, random_state=seed, n_jobs=n_jobs))
        codebook: Floats = mean + np.concatenate(words) @ basis.T
        return codebook


def fit_codebooks(
    frames: Frames,
    y: NDArray[Any],
    texture: _core.Texture,
    layout: tuple[str, str],
    seed: int,
    n_jobs: int | None,
) -> list[Floats]:
    """Give the words of each codebook. The `layout` is the pair of `codebooks` and `regions`."""
    codebooks, regions = layout
    plans = _core.codebook_plans(frames.shape[1:], codebooks, regions)
    rng = np.random.default_rng(seed)
    groups = _group_frames(y, rng)
    samples = [_PatchSample(plan, groups, rng) for plan in plans]
    for first in range(0, len(frames), _CHUNK_FRAMES):
        images = core_images(frames[first : first + _CHUNK_FRAMES], "raise", n_jobs)
        histograms = images.patch_histograms(texture, codebooks)
        for sample in samples:
            sample.draw(first, histograms)
    return [sample.fit_words(n_jobs) for sample in samples]
