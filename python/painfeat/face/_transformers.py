"""The image descriptors as scikit-learn transformers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from .._sklearn.versioned import Versioned
from .._util.docstrings import documented
from .._util.parameters import one_of
from .._util.pickling import pickled_as
from .._util.types import Floats, NanPolicy
from ..bow._codebook import RandomState, as_seed
from ._bag import CODERS, Codebooks, books_of, fit_codebooks, word_histograms
from ._filters import learn_bsif
from ._frames import REGION_NAMES, Frames, Regions, as_frames, each_frame
from ._gold import TEXTURES, gold, tb, with_filters
from ._texture import lbp, ltp

_NAMES = [*TEXTURES, "ltp", "gold", *(f"tb_{name}" for name in TEXTURES)]


def as_stack(X: object, shape: tuple[int, ...] | None = None) -> Frames:
    """Give frames as (frames, height, width), of the `shape` that was fitted."""
    frames = as_frames(X)
    if frames.ndim != 3:
        raise ValueError(f"X must have the shape (frames, height, width), got {frames.shape}")
    if shape and frames.shape[1:] != tuple(shape):
        raise ValueError(
            f"X has frames of {frames.shape[1:]}, but the fitted ones had {tuple(shape)}"
        )
    return frames


# scikit-learn ships no type information.
class _ImageTransformer(Versioned, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags


@documented(lbp)
@pickled_as("painfeat.face")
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

    def __init__(
        self,
        name: str = "lpq",
        *,
        regions: Regions = "whole",
        random_state: RandomState = 0,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.name = name
        self.regions = regions
        self.random_state = random_state
        self.nan_policy = nan_policy
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Note the frames' size, and learn BSIF's filters if they are needed."""
        frames, filters = as_stack(X), None
        if one_of("name", self.name, _NAMES).endswith("bsif"):
            is_sound = np.isfinite(frames).all(axis=(1, 2)) | (self.nan_policy == "raise")
            filters = learn_bsif(
                frames if is_sound.all() else frames[is_sound], random_state=self.random_state
            )
        self._describe(frames[:0], filters)
        self.filters_, self.shape_ = filters, frames.shape[1:]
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
        prefixes = [f"{region}__" for region in REGION_NAMES] if self.regions == "five" else [""]
        return np.array([f"{p}{self.name}_{i}" for p in prefixes for i in range(length)], object)

    def _describe(self, frames: Frames, filters: Floats | None) -> Floats:
        if self.name in TEXTURES or self.name == "ltp":
            function = (
                partial(ltp, n_jobs=self.n_jobs)
                if self.name == "ltp"
                else with_filters(self.name, filters, self.n_jobs)
            )
            return function(frames, regions=self.regions, nan_policy=self.nan_policy)
        if self.regions != "whole":
            raise ValueError(f"{self.name} has its own cells, so regions must be 'whole'")
        of_cells = (
            gold if self.name == "gold" else partial(tb, descriptor=self.name[3:], filters=filters)
        )
        return of_cells(frames, nan_policy=self.nan_policy, n_jobs=self.n_jobs)


@documented()
@pickled_as("painfeat.face")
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

    def __init__(
        self,
        descriptor: str = "lpq",
        *,
        codebooks: Codebooks = "cheap",
        regions: Regions = "five",
        random_state: RandomState = 0,
        nan_policy: NanPolicy = "raise",
        n_jobs: int | None = None,
    ) -> None:
        self.descriptor = descriptor
        self.codebooks = codebooks
        self.regions = regions
        self.random_state = random_state
        self.nan_policy = nan_policy
        self.n_jobs = n_jobs

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Format 1 had the cheap set in five regions, and no choice.
        fitted = {"layout_": ("cheap", "five")} if "codebooks_" in state else {}
        super().__setstate__({"codebooks": "cheap", "regions": "five"} | fitted | state)

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Fit the codebooks. Without `y`, all frames are one class."""
        frames, seed = as_stack(X), as_seed(self.random_state)
        labels: NDArray[Any] = np.zeros(len(frames)) if y is None else np.asarray(y)
        if not len(frames) or labels.shape != (len(frames),):
            raise ValueError(
                f"expected frames and one label each, got {len(frames)} and {labels.shape}"
            )
        each_frame(frames, lambda own: own[:, 0, 0], "whole", "raise")  # Only checks for NaN.
        is_bsif = one_of("descriptor", self.descriptor, CODERS) == "bsif"
        filters = learn_bsif(frames, random_state=seed) if is_bsif else None
        layout = self.codebooks, self.regions
        self.codebooks_ = fit_codebooks(
            frames, labels, self.descriptor, filters, layout, seed, self.n_jobs
        )
        self.filters_, self.shape_, self.layout_ = filters, frames.shape[1:], layout
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Give the codebooks' histograms side by side. Each adds up to 1."""
        check_is_fitted(self)

        def describe(frames: Frames) -> Floats:
            return np.hstack(
                word_histograms(
                    frames,
                    self.descriptor,
                    self.filters_,
                    self.codebooks_,
                    self.layout_,
                    self.n_jobs,
                )
            )

        return each_frame(as_stack(X, self.shape_), describe, "whole", self.nan_policy)

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """Give names such as ``whole__patch8__word_0``."""
        check_is_fitted(self)
        titles = [book.title for book in books_of(self.layout_, *self.shape_)]
        sized = zip(titles, map(len, self.codebooks_), strict=True)
        return np.array(
            [f"{title}__word_{i}" for title, size in sized for i in range(size)], object
        )
