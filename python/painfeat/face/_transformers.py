"""The image descriptors as scikit-learn transformers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .. import _core
from .._sklearn.versioned import VersionedTransformer
from .._util.docstrings import documented
from .._util.parameters import one_of
from .._util.pickling import pickled_as
from .._util.types import Floats, NanPolicy
from ..bow._codebook import RandomState, as_seed
from ._bag_of_features import PATCH_DESCRIPTORS, Codebooks, fit_codebooks
from ._filters import learn_bsif
from ._frames import Frames, Regions, as_grey_levels, as_stack, core_images
from ._gold import gold, tb
from ._texture import TEXTURES, lbp, texture_named

_NAMES = [*TEXTURES, "ltp", "gold", *(f"tb_{name}" for name in TEXTURES)]


class _ImageTransformer(VersionedTransformer):
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array = False
        tags.input_tags.three_d_array = True
        return tags


@documented(lbp)
@pickled_as("painfeat.face")
@dataclass(eq=False, repr=False)
class Descriptor(_ImageTransformer):
    """One image descriptor, as a transformer of ``(frames, height, width)``.

    Parameters
    ----------
    name : str
        ``"lbp"``, ``"ltp"``, ``"lpq"``, ``"bsif"``, ``"riclbp"``, ``"lcp"``, ``"morpho"``,
        ``"gold"``, or `tb` of one of these, such as ``"tb_lpq"``.
    regions : {"whole", "five"}
        The five regions' columns stand side by side. GOLD and TB have their own cells instead.
    random_state : int, Generator or None
        The seed of BSIF's filters, which `fit` learns.

    Attributes
    ----------
    filters_ : ndarray or None
        BSIF's filters.
    shape_ : (int, int)
        The frames' height and width.

    Examples
    --------
    >>> import numpy as np, painfeat as pf
    >>> frames = np.random.default_rng(0).integers(256, size=(3, 64, 64))
    >>> transformer = pf.face.Descriptor("bsif", regions="five").fit(frames)
    >>> transformer.transform(frames).shape, transformer.get_feature_names_out()[256]
    ((3, 1280), 'top_left__bsif_0')
    """

    name: str = "lpq"
    _: KW_ONLY
    regions: Regions = "whole"
    random_state: RandomState = 0
    nan_policy: NanPolicy = "raise"
    n_jobs: int | None = None

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the frames' size, and learn BSIF's filters if they are needed."""
        frames = as_stack(X)
        filters = None
        if one_of("name", self.name, _NAMES).endswith("bsif"):
            is_finite = np.isfinite(frames).all(axis=(1, 2))
            if self.nan_policy != "raise" and not is_finite.all():
                frames = frames[is_finite]
            filters = learn_bsif(frames, random_state=self.random_state)
        self._describe(frames[:0], filters)  # This checks the parameters and the frames' size.
        self.filters_ = filters
        self.shape_ = frames.shape[1:]
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Give one row for each frame."""
        check_is_fitted(self)
        values = self._describe(as_stack(X, self.shape_), self.filters_)
        return values.reshape(len(values), np.prod(values.shape[1:]))

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """Give names such as ``lpq_0``, with the region before them if there are five."""
        check_is_fitted(self)
        length = self._describe(np.empty((0, *self.shape_)), self.filters_).shape[-1]
        regions = _core.image_regions(self.shape_, self.regions)
        prefixes = [f"{region}__" for region in regions] if len(regions) > 1 else [""]
        return np.array([f"{p}{self.name}_{i}" for p in prefixes for i in range(length)], object)

    def _describe(self, frames: Frames, filters: Floats | None) -> Floats:
        if self.name in TEXTURES or self.name == "ltp":
            frames = as_grey_levels(frames) if self.name == "ltp" else frames
            images = core_images(frames, self.nan_policy, self.n_jobs)
            return images.texture(texture_named(self.name, filters), self.regions)
        if self.regions != "whole":
            raise ValueError(f"{self.name} has its own cells, so regions must be 'whole'")
        if self.name == "gold":
            return gold(frames, nan_policy=self.nan_policy, n_jobs=self.n_jobs)
        texture = self.name.removeprefix("tb_")
        return tb(frames, texture, filters=filters, nan_policy=self.nan_policy, n_jobs=self.n_jobs)


@documented()
@pickled_as("painfeat.face")
@dataclass(eq=False, repr=False)
class BagOfFeatures(_ImageTransformer):
    """Histograms of visual words, from codebooks for two patch sizes in each region.

    Patches are described by a texture histogram, reduced by PCA, and clustered in groups of 50
    frames of one class. Frames need 64 pixels each way.

    Parameters
    ----------
    descriptor : {"lpq", "riclbp", "bsif", "lbp"}
        What describes a patch.
    codebooks : {"cheap", "full"}
        For each size and region, the cheap set has one codebook, of square patches at 98 % of their
        variance. The full set has four: two at 99.9 %, that one, and one of round patches at 98 %.
    regions : {"five", "whole"}
        The whole frame and its quadrants, or the whole frame alone.
    random_state : int, Generator or None
        The seed.
    nan_policy : {"raise", "propagate"}
        Whether NaN or infinity raises a ``ValueError``, or makes its frame's result NaN. Frames to
        fit on must be finite.

    Attributes
    ----------
    codebooks_ : list of ndarray
        The words: each region of the small patches, then of the large ones.
    layout_ : (str, str)
        The `codebooks` and `regions` that were fitted.
    filters_ : ndarray or None
        BSIF's filters.
    shape_ : (int, int)
        The frames' height and width.
    """

    descriptor: str = "lpq"
    _: KW_ONLY
    codebooks: Codebooks = "cheap"
    regions: Regions = "five"
    random_state: RandomState = 0
    nan_policy: NanPolicy = "raise"
    n_jobs: int | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Format 1 had the cheap set in five regions, and no choice.
        fitted = {"layout_": ("cheap", "five")} if "codebooks_" in state else {}
        super().__setstate__(fitted | state)

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Fit the codebooks. Without `y`, all frames are one class."""
        frames = as_stack(X)
        seed = as_seed(self.random_state)
        labels: NDArray[Any] = np.zeros(len(frames)) if y is None else np.asarray(y)
        if not len(frames) or labels.shape != (len(frames),):
            raise ValueError(
                f"expected frames and one label each, got {len(frames)} and {labels.shape}"
            )
        core_images(frames, "raise", self.n_jobs).validate()
        is_bsif = one_of("descriptor", self.descriptor, PATCH_DESCRIPTORS) == "bsif"
        filters = learn_bsif(frames, random_state=seed) if is_bsif else None
        layout = self.codebooks, self.regions
        texture = texture_named(self.descriptor, filters)
        self.codebooks_ = fit_codebooks(frames, labels, texture, layout, seed, self.n_jobs)
        self.filters_ = filters
        self.shape_ = frames.shape[1:]
        self.layout_ = layout
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Give the codebooks' histograms side by side. Each adds up to 1."""
        check_is_fitted(self)
        images = core_images(as_stack(X, self.shape_), self.nan_policy, self.n_jobs)
        texture = texture_named(self.descriptor, self.filters_)
        return np.hstack(images.word_histograms(texture, self.codebooks_, *self.layout_))

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """Give names such as ``whole__patch8__word_0``."""
        check_is_fitted(self)
        names = []
        plans = _core.codebook_plans(self.shape_, *self.layout_)
        for plan, words in zip(plans, self.codebooks_, strict=True):
            names += [f"{plan.name}__word_{index}" for index in range(len(words))]
        return np.array(names, object)
