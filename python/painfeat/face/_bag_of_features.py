"""Bag-of-features: codebooks of patches, for each patch size and region."""

import math
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.parameters import one_of
from .._util.types import Floats
from ..bow._codebook import fit_codebook, nearest_words
from ._frames import REGION_NAMES, Frames, region_areas
from ._patches import patch_areas, patch_histograms

PATCH_DESCRIPTORS = ("lpq", "riclbp", "bsif", "lbp")
Codebooks = Literal["cheap", "full"]

# The codebooks of each patch size and region: the end of the name, the variance that the PCA keeps,
# and whether the patches are round. The two that are alike differ by their random samples.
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
# Words are found in groups of frames of one class.
_FRAMES_PER_GROUP = 50
_MOST_GROUPS_PER_CLASS = 10
_PATCHES_PER_GROUP = 2_000
_WORDS_PER_GROUP = (10, 40)


class CodebookPlan(NamedTuple):
    """How a codebook is made. Its `patches` are indices into what `patch_histograms` gives."""

    name: str
    patches: NDArray[np.intp]
    kept_variance: float


def codebook_plans(codebooks: str, regions: str, height: int, width: int) -> list[CodebookPlan]:
    """Plan the cheap or the full set. Each codebook has the patches wholly inside its region."""
    variants = _VARIANTS[one_of("codebooks", codebooks, _VARIANTS)]
    areas_by_size = patch_areas(height, width)
    n_squares = sum(map(len, areas_by_size.values()))
    plans = []
    first_patch = 0
    for size, areas in areas_by_size.items():
        for name, region in zip(REGION_NAMES, region_areas(regions, height, width), strict=False):
            margins = (np.array(areas) - region) * [1, 1, -1, -1]
            squares = first_patch + np.flatnonzero((margins >= 0).all(axis=1))
            for suffix, variance, is_round in variants:
                patches = squares + n_squares if is_round else squares
                plans.append(
                    CodebookPlan(f"{name}__patch{size * 100:.0f}{suffix}", patches, variance)
                )
        first_patch += len(areas)
    return plans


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
        self, plan: CodebookPlan, groups: NDArray[np.intp], rng: np.random.Generator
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
    descriptor: str,
    filters: Floats | None,
    layout: tuple[str, str],
    seed: int,
    n_jobs: int | None,
) -> list[Floats]:
    """Give the words of each codebook. The `layout` is the pair of `codebooks` and `regions`."""
    plans = codebook_plans(*layout, *frames.shape[1:])
    with_round = layout[0] == "full"
    rng = np.random.default_rng(seed)
    groups = _group_frames(y, rng)
    samples = [_PatchSample(plan, groups, rng) for plan in plans]
    for first, histograms in patch_histograms(frames, descriptor, filters, with_round, n_jobs):
        for sample in samples:
            sample.draw(first, histograms)
    return [sample.fit_words(n_jobs) for sample in samples]


def word_histograms(
    frames: Frames,
    descriptor: str,
    filters: Floats | None,
    codebooks: list[Floats],
    layout: tuple[str, str],
    n_jobs: int | None,
) -> list[Floats]:
    """Give, for each codebook, the share of each frame's patches that is nearest to each word."""
    plans = codebook_plans(*layout, *frames.shape[1:])
    with_round = layout[0] == "full"
    tables = [np.empty((len(frames), len(words))) for words in codebooks]
    for first, histograms in patch_histograms(frames, descriptor, filters, with_round, n_jobs):
        for plan, words, table in zip(plans, codebooks, tables, strict=True):
            nearest_by_frame = nearest_words(histograms[:, plan.patches], words, n_jobs=n_jobs)
            for frame, nearest in enumerate(nearest_by_frame, first):
                table[frame] = np.bincount(nearest, minlength=len(words)) / len(nearest)
    return tables
