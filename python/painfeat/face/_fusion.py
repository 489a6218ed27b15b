"""The classifier that fuses one SVM for each descriptor and region."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from itertools import islice
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.model_selection import StratifiedGroupKFold
from sklearn.utils.validation import check_is_fitted

from .._sklearn.labels import as_column, as_subjects
from .._sklearn.versioned import VersionedClassifier
from .._util.docstrings import documented
from .._util.parameters import flag, one_of, positive
from .._util.pickling import pickled_as
from .._util.types import AnyPath, Floats
from ..bow._codebook import RandomState, as_seed
from ._bag_of_features import Codebooks, fit_codebooks
from ._filters import learn_bsif
from ._frames import Frames, Regions, as_frames, as_grey_levels, as_stack
from ._members import (
    MEMBERS,
    GlobalDescriptors,
    SvmKey,
    fusion_parts,
    plan_members,
    selector_by_descriptor,
    svm_features,
)
from ._svm import Folds, fit_svm, fit_svm_with_selector, svm_scores
from ._texture import enhance, texture_named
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


@documented()
@pickled_as("painfeat.face")
@dataclass(eq=False, repr=False)
class FusionClassifier(VersionedClassifier):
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

    members: Sequence[str] = MEMBERS
    _: KW_ONLY
    descriptors: Sequence[str] | None = None
    global_descriptors: GlobalDescriptors | None = None
    regions: Regions = "five"
    codebooks: Codebooks = "cheap"
    selectors: Mapping[str, Any] | None = None
    enhance: bool = True
    gold_kernel: Literal["intersection", "linear"] = "intersection"
    C: float = 10.0
    random_state: RandomState = 0
    n_jobs: int | None = None

    def __setstate__(self, state: dict[str, Any]) -> None:
        # Format 1 had no choices beyond the defaults, and did not keep the members' spreads.
        super().__setstate__(state)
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
        videos = as_videos(X)
        seed = as_seed(self.random_state)
        plan, functions = plan_members(self.members, self.descriptors, self.global_descriptors)
        selectors = selector_by_descriptor(plan, self.selectors)
        regions = one_of("regions", self.regions, ("five", "whole"))
        layout = (one_of("codebooks", self.codebooks, ("cheap", "full")), regions)
        kernels = {
            "bag_of_features": "intersection",
            "gold": one_of("gold_kernel", self.gold_kernel, ("intersection", "linear")),
        }
        lengths = [len(video) for video in videos]
        if not 0 < sum(lengths) <= _MOST_FRAMES:
            raise ValueError(f"fit takes 1 to {_MOST_FRAMES:,} frames, got {sum(lengths):,}")
        labels, people = labels_and_subjects(y, subjects, len(videos))
        classes, class_codes = two_classes(np.repeat(labels, lengths))
        is_second = class_codes == 1
        folds = _subject_folds(is_second, np.repeat(people, lengths), seed)

        videos = [video for video in videos if len(video)]
        shape = videos[0].shape[1:]
        frames = as_grey_levels(np.concatenate([as_stack(video, shape) for video in videos]))
        if flag("enhance", self.enhance):
            frames = enhance(frames, n_jobs=self.n_jobs)
        filters = None
        if any("bsif" in names for names in plan.values()):
            filters = learn_bsif(frames, random_state=seed)
        # Users' pickles hold this dict, so its keys must stay as they are.
        state: dict[str, Any] = {
            "plan": plan,
            "functions": functions,
            "regions": regions,
            "layout": layout,
            "enhance": bool(self.enhance),
            "filters": filters,
            "lengths": {},
            "dtype": frames.dtype.name,
            "codebooks": {},
        }
        for name in plan.get("bag_of_features", []):
            state["codebooks"][name] = fit_codebooks(
                frames, class_codes, texture_named(name, filters), layout, seed, self.n_jobs
            )

        tables = defaultdict(list)
        for first in range(0, len(frames), _CHUNK_FRAMES):
            chunk = frames[first : first + _CHUNK_FRAMES]
            for key, table in svm_features(chunk, state, self.n_jobs):
                tables[key].append(table)
        svms = state["machines"] = {}
        held_out = {}
        for key in list(tables):
            member, descriptor, _ = key
            selector = selectors.get((member, descriptor))
            fit = fit_svm if selector is None else partial(fit_svm_with_selector, selector)
            table = np.concatenate(tables.pop(key))
            kernel = kernels.get(member, "rbf")
            svms[key], held_out[key] = fit(
                table, is_second, folds, kernel, positive("C", self.C), self.n_jobs
            )
        for key, weight in fusion_weights(held_out).items():
            svms[key] |= {"share": weight, "centre": float(held_out[key].mean())}
        sums = _weighted_sums(held_out, state)
        fused = sums.pop("fusion")
        state["spreads"] = {part: float(scores.std()) or 1.0 for part, scores in sums.items()}

        self.state_ = state
        self.classes_ = classes
        self.shape_ = shape
        self.threshold_ = float(fused[is_second].mean() + fused[~is_second].mean()) / 2
        return self

    def decision_function(self, X: Any) -> Floats:  # noqa: ANN401
        """Give each frame's score, or each video's mean score. A video without frames gives NaN."""
        return np.array(self.member_scores(X)["fusion"])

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
        video_of_frame = np.repeat(np.arange(len(videos)), [len(video) for video in videos])
        return scores.groupby(video_of_frame).mean().reindex(range(len(videos)))

    def predict(self, X: Any) -> NDArray[Any]:  # noqa: ANN401
        """Give each frame's or video's class."""
        scores = self.decision_function(X)
        if np.isnan(scores).any():
            raise ValueError(f"video {np.argmax(np.isnan(scores))} has no frame, and so no class")
        return np.asarray(self.classes_[(scores > self.threshold_).astype(int)])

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
        state = self.state_
        parts = [*fusion_parts(state["plan"]), "fusion"]
        rows = [np.empty((0, len(parts)))]
        while batch := list(islice(frames, _CHUNK_FRAMES)):
            chunk = (
                enhance(batch, n_jobs=self.n_jobs) if state["enhance"] else as_grey_levels(batch)
            )
            scores = {
                key: svm_scores(state["machines"][key], table, self.n_jobs)
                for key, table in svm_features(chunk, state, self.n_jobs)
            }
            rows.append(np.column_stack(list(_weighted_sums(scores, state).values())))
        spreads = [state["spreads"].get(part, 1.0) for part in parts]
        return pd.DataFrame(np.concatenate(rows) / spreads, columns=parts)


def _weighted_sums(scores: dict[SvmKey, Floats], state: dict[str, Any]) -> dict[str, Floats]:
    """Centre and weigh the SVMs' scores, and add them up for each part and for the whole fusion."""
    svms = state["machines"]
    terms = {key: svms[key]["share"] * (scores[key] - svms[key]["centre"]) for key in scores}
    zeros = np.zeros_like(next(iter(terms.values())))
    sums = {
        part: sum((term for key, term in terms.items() if key[:2] in descriptors), zeros)
        for part, descriptors in fusion_parts(state["plan"]).items()
    }
    return sums | {"fusion": sum(terms.values(), zeros)}


def two_classes(labels: ArrayLike) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Give the two classes in order, and each label as 0 or 1."""
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) != 2:
        raise ValueError(f"y must have two classes, got {classes.tolist()}")
    return classes, codes


def labels_and_subjects(
    y: ArrayLike, subjects: ArrayLike, length: int
) -> tuple[NDArray[Any], NDArray[Any]]:
    """Give each video's label and subject."""
    labels = as_column("y", y, length)
    if pd.isna(labels).any():
        raise ValueError("y has missing labels")
    return labels, as_subjects(subjects, length)


def as_videos(X: Any) -> list[Frames]:  # noqa: ANN401
    """Give each video as (frames, height, width). A lone frame is a video of one."""
    videos = []
    for number, video in enumerate(X):
        frames = video.frames if isinstance(video, Crops) else video
        if np.size(frames) and np.ndim(frames) not in (2, 3):
            raise ValueError(
                "X must be a list of grey frames, or of videos of shape (frames, height, width)"
            )
        frames = as_frames(frames) if np.size(frames) else np.empty((0, 0, 0))
        if frames.dtype.kind == "f" and not np.isfinite(frames).all():
            raise ValueError(f"X[{number}] has NaN or infinity")
        videos.append(frames[None] if frames.ndim == 2 else frames)
    return videos


def _subject_folds(y: NDArray[np.bool_], subjects: NDArray[Any], seed: int) -> Folds:
    codes = pd.factorize(subjects, sort=True)[0]
    fewest = min(len(set(codes[y])), len(set(codes[~y])))
    if fewest < _FOLDS:
        raise ValueError(
            f"each class needs frames of at least {_FOLDS} subjects to train on, besides any that "
            f"are held out for a test, but one has {fewest}"
        )
    splitter = StratifiedGroupKFold(_FOLDS, shuffle=True, random_state=seed % 2**32)
    folds = list(splitter.split(y, y, codes))
    if any(len(np.unique(y[train])) < 2 or not len(test) for train, test in folds):
        raise ValueError("the subjects do not split into three folds that each leave both classes")
    return folds


def fusion_weights(held_out: dict[SvmKey, Floats]) -> dict[SvmKey, float]:
    """Give each SVM's weight in the nested sum of z-scores, which is linear in their scores."""
    keys = list(held_out)
    scores = np.column_stack(list(held_out.values()))

    def z(weights: Floats) -> Floats:
        """Scale weights so that their sum of scores has an SD of 1, or to 0 if it is constant."""
        summed = scores @ weights
        return (
            weights / summed.std() if summed.std() > 1e-12 * np.abs(summed).max() else 0 * weights
        )

    def z_of(*prefix: object) -> Floats:
        """Give the weights of a member, of one of its descriptors, or of a single SVM."""
        if prefix in held_out:
            return z(np.array([key == prefix for key in keys], np.float64))
        children = dict.fromkeys(key[len(prefix)] for key in keys if key[: len(prefix)] == prefix)
        return z(sum((z_of(*prefix, child) for child in children), np.zeros(len(keys))))

    weights = z_of("global") + z_of("bag_of_features") + z(2 * z_of("gold") + z_of("tb"))
    return dict(zip(keys, weights.tolist(), strict=True))
