"""The classifier that fuses one SVM for each descriptor and region."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils.validation import check_is_fitted

from .._sklearn.columns import as_column, as_subjects
from .._sklearn.versioned import Versioned
from .._util.parameters import as_names, flag, one_of, positive
from .._util.pickling import pickled_as
from .._util.types import Floats
from ..bow._codebook import RandomState, as_seed
from ._bag import CODERS, fit_codebooks, word_histograms
from ._filters import learn_bsif
from ._frames import Frames, as_frames, chunks, warn_of_scale
from ._gold import GRIDS, flattened, gaussians, texture_of, with_filters
from ._svm import Folds, fit_machine, score
from ._texture import enhance
from ._transformers import as_stack
from ._video import AnyPath, Crops, iter_crops

MEMBERS = ("global", "bag_of_features", "gold", "tb")

_GLOBAL = ("lpq", "riclbp", "lcp", "bsif", "morpho")
_FOLDS = 3
_CHUNK_FRAMES = 32
# The most frames to train on: each SVM's kernel grows with their square, and GOLD takes a third of
# a megabyte for each.
_MOST_FRAMES = 10_000

#: A member, a descriptor, and a region's or a codebook's number.
Key = tuple[str, str, int]


@pickled_as("painfeat.face")
class VideoScore(NamedTuple):
    """A video's mean score, or NaN without a face; the frames looked at; those with a face."""

    score: float
    frames: int
    faces: int


# scikit-learn ships no type information.
@pickled_as("painfeat.face")
class FusionClassifier(Versioned, ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Tells two classes of face apart, by a sum of standardised SVM scores.

    A frame's score is z(global) + z(bag_of_features) + z(2 z(gold) + z(tb)), and a video's is the
    mean of its frames'. Each z takes its mean and SD from training scores that were held out in
    three folds by subject.

    Parameters
    ----------
    members : list of str
        Any of ``"global"``, ``"bag_of_features"``, ``"gold"`` and ``"tb"``.
    descriptors : list of str, optional
        Keeps only these of a member's descriptors. ``"global"`` and ``"tb"`` have ``"lpq"``,
        ``"riclbp"``, ``"lcp"``, ``"bsif"`` and ``"morpho"``; ``"bag_of_features"`` has ``"lpq"``,
        ``"riclbp"``, ``"bsif"`` and ``"lbp"``.
    enhance : bool
        Whether to enhance each frame's contrast first.
    gold_kernel : {"intersection", "linear"}
        The kernel of GOLD's SVM.
    C : float
        Every SVM's penalty. Classes are weighted equally.
    random_state : int, Generator or None
        The seed of the filters, the codebooks and the folds.
    n_jobs : int, optional
        The most threads to use. The default is all cores, capped by ``OMP_NUM_THREADS``.

    Attributes
    ----------
    classes_ : ndarray
        The two labels in order. A higher score stands for the second.
    threshold_ : float
        Where `predict` divides: midway between the classes' mean held-out scores.
    shape_ : (int, int)
        The frames' height and width.
    """

    def __init__(
        self,
        members: Sequence[str] = MEMBERS,
        *,
        descriptors: Sequence[str] | None = None,
        enhance: bool = True,
        gold_kernel: Literal["intersection", "linear"] = "intersection",
        C: float = 10.0,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.members = members
        self.descriptors = descriptors
        self.enhance = enhance
        self.gold_kernel = gold_kernel
        self.C = C
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: ArrayLike, subjects: ArrayLike | None = None) -> Self:  # noqa: ANN401
        """Fit every member.

        Parameters
        ----------
        X : array-like of shape (frames, height, width), or list of such videos
            Grey face crops from 0 to 255: up to 10,000, with at least 64 pixels each way.
        y : array-like
            Each frame's or video's class, of two.
        subjects : array-like
            Each one's subject. It is required, and governs only the folds within `fit`. A
            cross-validation needs ``cv=GroupKFold(), groups=subjects`` too, beside
            ``params={"subjects": subjects}``, or it tests on people that it trained on.

        Returns
        -------
        self
        """
        if subjects is None:
            raise ValueError("fit needs subjects, as it normalises scores in folds by subject")
        videos, plan, seed = _as_videos(X), self._plan(), as_seed(self.random_state)
        kernels = {
            "bag_of_features": "intersection",
            "gold": one_of("gold_kernel", self.gold_kernel, ("intersection", "linear")),
        }
        lengths = [len(video) for video in videos]
        if not 0 < sum(lengths) <= _MOST_FRAMES:
            raise ValueError(f"fit takes 1 to {_MOST_FRAMES:,} frames, got {sum(lengths):,}")
        if pd.isna(labels := as_column("y", y, len(videos))).any():
            raise ValueError("y has missing labels")
        classes, codes = np.unique(np.repeat(labels, lengths), return_inverse=True)
        if len(classes) != 2:
            raise ValueError(f"y must have two classes, got {classes.tolist()}")
        is_second = codes == 1
        folds = _folds(is_second, np.repeat(as_subjects(subjects, len(videos)), lengths), seed)

        first = next(video for video in videos if len(video))
        frames = np.concatenate(
            [as_stack(video, first.shape[1:]) for video in videos if len(video)]
        )
        warn_of_scale(frames)
        state: dict[str, Any] = {
            "plan": plan,
            "enhance": flag("enhance", self.enhance),
            "filters": None,
        }
        frames = enhance(frames, n_jobs=self.n_jobs) if self.enhance else frames
        if any("bsif" in names for names in plan.values()):
            state["filters"] = learn_bsif(frames, random_state=seed)
        state["codebooks"] = {
            coder: fit_codebooks(frames, codes, coder, state["filters"], seed, self.n_jobs)
            for coder in plan.get("bag_of_features", [])
        }

        parts: dict[Key, list[Floats]] = {}
        for _, chunk in chunks(frames, _CHUNK_FRAMES * first[0].size):
            for key, block in _features(chunk, state, self.n_jobs):
                parts.setdefault(key, []).append(block)
        machines, held_out = {}, {}
        for key in list(parts):
            table, kernel = np.concatenate(parts.pop(key)), kernels.get(key[0], "rbf")
            machines[key], held_out[key] = fit_machine(
                table, is_second, folds, kernel, positive("C", self.C), self.n_jobs
            )
        fused = np.zeros(len(frames))
        for key, share in fusion_weights(held_out).items():
            machines[key] |= {"share": share, "centre": float(held_out[key].mean())}
            fused += share * (held_out[key] - held_out[key].mean())

        self.state_, self.classes_, self.shape_ = (
            state | {"machines": machines},
            classes,
            frames.shape[1:],
        )
        self.threshold_ = float(fused[is_second].mean() + fused[~is_second].mean()) / 2
        return self

    def decision_function(self, X: Any) -> Floats:  # noqa: ANN401
        """Give each frame's score, or each video's mean score. A video without frames gives NaN."""
        check_is_fitted(self)
        videos = _as_videos(X)
        scores = self._frame_scores(
            frame for video in videos if len(video) for frame in as_stack(video, self.shape_)
        )
        each = np.split(scores, np.cumsum([len(video) for video in videos]))[:-1]
        return np.array([own.mean() if len(own) else np.nan for own in each])

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: ANN401
        """Give each frame's or video's class."""
        scores = self.decision_function(X)
        if np.isnan(scores).any():
            raise ValueError(f"video {np.argmax(np.isnan(scores))} has no frame, and so no class")
        classes: NDArray[Any] = self.classes_[(scores > self.threshold_).astype(int)]
        return classes

    def score_video(self, path: AnyPath, **settings: Any) -> VideoScore:  # noqa: ANN401
        """Score a video file, a few frames at a time.

        Parameters
        ----------
        path : path
            The video. One without a face draws a warning, and scores NaN.
        **settings
            As for `iter_crops`. Use those that cut the training crops.

        Returns
        -------
        VideoScore
        """
        check_is_fitted(self)
        if self.shape_[0] != self.shape_[1]:
            raise ValueError(f"a video's crops are square, but the fitted frames had {self.shape_}")
        if settings.setdefault("size", self.shape_[0]) != self.shape_[0]:
            raise ValueError(f"size must be that of the fitted frames, {self.shape_[0]}")
        looked_at = 0

        def faces() -> Iterator[Frames]:
            nonlocal looked_at
            for _, crop in iter_crops(path, **settings):
                looked_at += 1
                if crop is not None:
                    yield crop

        scores = self._frame_scores(faces())
        return VideoScore(float(scores.mean()) if len(scores) else np.nan, looked_at, len(scores))

    def _frame_scores(self, frames: Iterator[Frames]) -> Floats:
        scores = [np.empty(0)]
        while batch := list(islice(frames, _CHUNK_FRAMES)):
            chunk = (
                enhance(batch, n_jobs=self.n_jobs) if self.state_["enhance"] else np.array(batch)
            )
            scores.append(np.zeros(len(chunk)))
            for key, block in _features(chunk, self.state_, self.n_jobs):
                machine = self.state_["machines"][key]
                scores[-1] += machine["share"] * (
                    score(machine, block, self.n_jobs) - machine["centre"]
                )
        return np.concatenate(scores)

    def _plan(self) -> dict[str, list[str]]:
        """Give each member's descriptors."""
        known = [*_GLOBAL, "lbp"]
        kept = known if self.descriptors is None else as_names("descriptors", self.descriptors)
        kept = [one_of("descriptors", name, known) for name in kept]
        plan = {}
        for member in (
            one_of("members", name, MEMBERS) for name in as_names("members", self.members)
        ):
            own = CODERS if member == "bag_of_features" else _GLOBAL
            plan[member] = ["gold"] if member == "gold" else [name for name in own if name in kept]
        if not plan or not all(plan.values()):
            raise ValueError(f"expected members that each have a descriptor, got {plan}")
        return plan


def _as_videos(X: Any) -> list[Frames]:  # noqa: ANN401
    """Take a lone frame as a video of one."""
    videos = []
    for number, given in enumerate(X):
        item = given.frames if isinstance(given, Crops) else given
        if np.size(item) and np.ndim(item) not in (2, 3):
            raise ValueError(
                "X must be a list of grey frames, or of videos of shape (frames, height, width)"
            )
        video = as_frames(item) if np.size(item) else np.empty((0, 0, 0))
        if video.dtype.kind == "f" and not np.isfinite(video).all():
            raise ValueError(f"X[{number}] has NaN or infinity")
        videos.append(video[None] if video.ndim == 2 else video)
    return videos


def _folds(y: NDArray[np.bool_], subjects: NDArray[Any], seed: int) -> Folds:
    codes = np.unique(subjects, return_inverse=True)[1]
    if min(len(np.unique(codes[y == own])) for own in (False, True)) < _FOLDS:
        raise ValueError(f"each class needs frames of at least {_FOLDS} subjects")
    folds = list(
        StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=seed % 2**32).split(y, y, codes)
    )
    if any(len(np.unique(y[train])) < 2 or not len(test) for train, test in folds):
        raise ValueError("the subjects do not split into three folds that each leave both classes")
    return folds


def _features(
    frames: Frames, state: dict[str, Any], n_jobs: int | None
) -> Iterator[tuple[Key, Floats]]:
    """Give each SVM's features of some frames."""
    plan, filters = state["plan"], state["filters"]
    for name in plan.get("global", []):
        regions = with_filters(name, filters, n_jobs)(frames, regions="five")
        yield from ((("global", name, region), regions[:, region]) for region in range(5))
    for name, codebooks in state["codebooks"].items():
        tables = word_histograms(frames, name, filters, codebooks, n_jobs)
        yield from (
            (("bag_of_features", name, number), table) for number, table in enumerate(tables)
        )
    if "gold" in plan or "tb" in plan:
        cells = gaussians(frames, GRIDS, n_jobs)
        if "gold" in plan:
            yield ("gold", "gold", 0), flattened(cells)
        for name in plan.get("tb", []):
            yield ("tb", name, 0), texture_of(cells, with_filters(name, filters, n_jobs))


def fusion_weights(held_out: dict[Key, Floats]) -> dict[Key, float]:
    """Give each SVM's weight in the nested sum of z-scores, which is linear in their scores."""
    keys, scores = list(held_out), np.column_stack(list(held_out.values()))

    def z(weights: Floats) -> Floats:
        spread = (scores @ weights).std()
        return weights / spread if spread > 1e-12 * np.abs(scores @ weights).max() else 0 * weights

    def z_of(prefix: tuple[object, ...]) -> Floats:
        if prefix in held_out:
            return z(np.array([key == prefix for key in keys], np.float64))
        below = dict.fromkeys(
            key[: len(prefix) + 1] for key in keys if key[: len(prefix)] == prefix
        )
        return z(sum(map(z_of, below), np.zeros(len(keys))))

    weights = (
        z_of(("global",)) + z_of(("bag_of_features",)) + z(2 * z_of(("gold",)) + z_of(("tb",)))
    )
    return dict(zip(keys, weights.tolist(), strict=True))
