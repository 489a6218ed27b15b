"""The classifier that fuses one SVM for each descriptor and region."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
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
from .._util.docstrings import documented
from .._util.parameters import flag, one_of, positive
from .._util.pickling import pickled_as
from .._util.types import AnyPath, Floats
from ..bow._codebook import RandomState, as_seed
from ._bag import Codebooks, fit_codebooks
from ._filters import learn_bsif
from ._frames import Frames, Regions, as_frames, chunks, warn_of_scale
from ._members import MEMBERS, Globals, Key, features, groups_of, plan_of, selectors_of
from ._svm import Folds, fit_machine, fit_selecting, score
from ._texture import enhance
from ._transformers import as_stack
from ._video import Crops, iter_crops

_FOLDS = 3
_CHUNK_FRAMES = 32
# The most frames to train on: each SVM's kernel grows with their square, and GOLD takes a third of
# a megabyte for each.
_MOST_FRAMES = 10_000


@pickled_as("painfeat.face")
class VideoScore(NamedTuple):
    """A video's mean score, or NaN without a face; the frames looked at; those with a face."""

    score: float
    frames: int
    faces: int


# scikit-learn ships no type information.
@documented()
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
    global_descriptors : list, optional
        Replaces the descriptors of ``"global"``: any of its five, ``"lbp"``, ``"ltp"``, and pairs
        ``(name, function)``. A function takes one region of some frames, as (frames, height,
        width), and gives a vector for each. It must treat each frame on its own.
    regions : {"five", "whole"}
        Whether ``"global"`` and ``"bag_of_features"`` see the quadrants too, or the whole alone.
    codebooks : {"cheap", "full"}
        Two codebooks for each descriptor and region, or the eight of the paper's video result.
    selectors : dict, optional
        A scikit-learn selector, by the name of a member or a descriptor: ``"gold"``,
        ``"global/lpq"``. A copy precedes each SVM, and sees the unscaled columns that vary.
    enhance : bool
        Whether to enhance each frame's contrast first.
    gold_kernel : {"intersection", "linear"}
        The kernel of GOLD's SVM.
    C : float
        Every SVM's penalty. Classes are weighted equally.
    random_state : int, Generator or None
        The seed of the filters, the codebooks and the folds.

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
        global_descriptors: Globals | None = None,
        regions: Regions = "five",
        codebooks: Codebooks = "cheap",
        selectors: Mapping[str, Any] | None = None,
        enhance: bool = True,
        gold_kernel: Literal["intersection", "linear"] = "intersection",
        C: float = 10.0,
        random_state: RandomState = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.members = members
        self.descriptors = descriptors
        self.global_descriptors = global_descriptors
        self.regions = regions
        self.codebooks = codebooks
        self.selectors = selectors
        self.enhance = enhance
        self.gold_kernel = gold_kernel
        self.C = C
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Format 1 had none of these choices, and did not keep the members' spreads.
        fixed = {"global_descriptors": None, "regions": "five", "codebooks": "cheap"}
        super().__setstate__(fixed | {"selectors": None} | state)
        if "state_" in state:
            older = {"functions": {}, "regions": "five", "layout": ("cheap", "five"), "spreads": {}}
            self.state_: dict[str, Any] = older | self.state_

    def fit(self, X: Any, y: ArrayLike, subjects: ArrayLike | None = None) -> Self:  # noqa: ANN401
        """Fit every member.

        Parameters
        ----------
        X : array-like of shape (frames, height, width), or list of such videos
            Grey face crops from 0 to 255: up to 10,000, with at least 64 pixels each way.
        y : array-like
            Each frame's or video's class, of two.
        subjects : array-like
            Each one's subject. It is required, and governs only the folds within `fit`. To test on
            unseen people, use `evaluate`. scikit-learn's own cross-validation needs
            ``cv=GroupKFold(), groups=subjects`` beside ``params={"subjects": subjects}``.

        Returns
        -------
        self
        """
        if subjects is None:
            raise ValueError("fit needs subjects, as it normalises scores in folds by subject")
        videos, seed = as_videos(X), as_seed(self.random_state)
        plan, functions = plan_of(self.members, self.descriptors, self.global_descriptors)
        selectors = selectors_of(plan, self.selectors)
        regions = one_of("regions", self.regions, ("five", "whole"))
        layout = one_of("codebooks", self.codebooks, ("cheap", "full")), regions
        kernels = {
            "bag_of_features": "intersection",
            "gold": one_of("gold_kernel", self.gold_kernel, ("intersection", "linear")),
        }
        lengths = [len(video) for video in videos]
        if not 0 < sum(lengths) <= _MOST_FRAMES:
            raise ValueError(f"fit takes 1 to {_MOST_FRAMES:,} frames, got {sum(lengths):,}")
        labels, people = as_labelled(y, subjects, len(videos))
        classes, codes = np.unique(np.repeat(labels, lengths), return_inverse=True)
        if len(classes) != 2:
            raise ValueError(f"y must have two classes, got {classes.tolist()}")
        is_second = codes == 1
        folds = _folds(is_second, np.repeat(people, lengths), seed)

        first = next(video for video in videos if len(video))
        frames = np.concatenate(
            [as_stack(video, first.shape[1:]) for video in videos if len(video)]
        )
        warn_of_scale(frames)
        state: dict[str, Any] = {
            "plan": plan,
            "functions": functions,
            "regions": regions,
            "layout": layout,
            "enhance": flag("enhance", self.enhance),
            "filters": None,
            "lengths": {},
        }
        frames = enhance(frames, n_jobs=self.n_jobs) if self.enhance else frames
        state["dtype"] = frames.dtype.name
        if any("bsif" in names for names in plan.values()):
            state["filters"] = learn_bsif(frames, random_state=seed)
        state["codebooks"] = {
            coder: fit_codebooks(frames, codes, coder, state["filters"], layout, seed, self.n_jobs)
            for coder in plan.get("bag_of_features", [])
        }

        parts: dict[Key, list[Floats]] = {}
        for _, chunk in chunks(frames, _CHUNK_FRAMES * first[0].size):
            for key, block in features(chunk, state, self.n_jobs):
                parts.setdefault(key, []).append(block)
        machines, held_out = {}, {}
        for key in list(parts):
            table, kernel = np.concatenate(parts.pop(key)), kernels.get(key[0], "rbf")
            fit = (
                partial(fit_selecting, selectors[key[:2]]) if key[:2] in selectors else fit_machine
            )
            machines[key], held_out[key] = fit(
                table, is_second, folds, kernel, positive("C", self.C), self.n_jobs
            )
        terms = {}
        for key, share in fusion_weights(held_out).items():
            machines[key] |= {"share": share, "centre": float(held_out[key].mean())}
            terms[key] = share * (held_out[key] - held_out[key].mean())
        sums = _sums(terms, plan)
        fused = sums.pop("fusion")
        state["spreads"] = {name: float(own.std()) or 1.0 for name, own in sums.items()}

        self.state_, self.classes_, self.shape_ = (
            state | {"machines": machines},
            classes,
            frames.shape[1:],
        )
        self.threshold_ = float(fused[is_second].mean() + fused[~is_second].mean()) / 2
        return self

    def decision_function(self, X: Any) -> Floats:  # noqa: ANN401
        """Give each frame's score, or each video's mean score. A video without frames gives NaN."""
        scores: Floats = self.member_scores(X)["fusion"].to_numpy(copy=True)
        return scores

    def member_scores(self, X: Any) -> pd.DataFrame:  # noqa: ANN401
        """Give each frame's or video's score from every part of the fusion.

        The columns are z-scores of each descriptor (``"global/lpq"``), each member (``"global"``)
        and ``"gold+tb"``, and last ``"fusion"``, which is `decision_function`.
        """
        check_is_fitted(self)
        videos = as_videos(X)
        scores = self._frame_scores(
            frame for video in videos if len(video) for frame in as_stack(video, self.shape_)
        )
        owners = np.repeat(np.arange(len(videos)), [len(video) for video in videos])
        return scores.groupby(owners).mean().reindex(range(len(videos)))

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
            The `rate`, `size`, `rotation`, `boxes` or `detector` that `iter_crops` took to cut the
            training crops.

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

        scores = self._frame_scores(faces())["fusion"]
        return VideoScore(float(scores.mean()) if len(scores) else np.nan, looked_at, len(scores))

    def _frame_scores(self, frames: Iterator[Frames]) -> pd.DataFrame:
        names = [*groups_of(self.state_["plan"]), "fusion"]
        scores = [np.empty((0, len(names)))]
        while batch := list(islice(frames, _CHUNK_FRAMES)):
            chunk = (
                enhance(batch, n_jobs=self.n_jobs) if self.state_["enhance"] else np.array(batch)
            )
            warn_of_scale(chunk)
            terms = {}
            for key, block in features(chunk, self.state_, self.n_jobs):
                machine = self.state_["machines"][key]
                terms[key] = machine["share"] * (
                    score(machine, block, self.n_jobs) - machine["centre"]
                )
            scores.append(np.column_stack(list(_sums(terms, self.state_["plan"]).values())))
        spreads = [self.state_["spreads"].get(name, 1.0) for name in names]
        return pd.DataFrame(np.concatenate(scores) / spreads, columns=names)


def _sums(terms: dict[Key, Floats], plan: dict[str, list[str]]) -> dict[str, Floats]:
    """Add up the SVMs' weighted scores, for each part of the fusion and then for the whole."""
    zeros = np.zeros_like(next(iter(terms.values())))
    return {
        name: sum((term for key, term in terms.items() if key[:2] in own), zeros)
        for name, own in groups_of(plan).items()
    } | {"fusion": sum(terms.values(), zeros)}


def as_labelled(
    y: ArrayLike, subjects: ArrayLike, length: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Give each video's label and subject."""
    if pd.isna(labels := as_column("y", y, length)).any():
        raise ValueError("y has missing labels")
    return labels, as_subjects(subjects, length)


def as_videos(X: Any) -> list[Frames]:  # noqa: ANN401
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
    codes = pd.factorize(subjects, sort=True)[0]
    if (fewest := min(len(np.unique(codes[y == own])) for own in (False, True))) < _FOLDS:
        raise ValueError(
            f"each class needs frames of at least {_FOLDS} subjects to train on, besides any that "
            f"are held out for a test, but one has {fewest}"
        )
    folds = list(
        StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=seed % 2**32).split(y, y, codes)
    )
    if any(len(np.unique(y[train])) < 2 or not len(test) for train, test in folds):
        raise ValueError("the subjects do not split into three folds that each leave both classes")
    return folds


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
