"""The paper's protocol: folds by subject, and each member's AUC by frame and by video."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedGroupKFold

from .._util.parameters import count
from .._util.pickling import pickled_as
from .._util.warnings import warn
from ..bow._codebook import RandomState, as_seed
from ._frames import Frames
from ._fusion import FusionClassifier, as_videos, labels_and_subjects, two_classes


@pickled_as("painfeat.face")
class Evaluation(NamedTuple):
    """What `evaluate` gives.

    Attributes
    ----------
    auc : DataFrame
        A row for each column of `FusionClassifier.member_scores`, and the columns ``frame`` and
        ``video``. Each is the AUC of all folds' held-out scores together.
    frames, videos : DataFrame
        Those scores, after the columns ``video`` (its place in `X`), ``subject``, ``label`` and
        ``fold``. A video's is the mean of its frames'.
    """

    auc: pd.DataFrame
    frames: pd.DataFrame
    videos: pd.DataFrame


def evaluate(
    X: Any,  # noqa: ANN401
    y: ArrayLike,
    subjects: ArrayLike,
    model: FusionClassifier | None = None,
    *,
    folds: int = 10,
    random_state: RandomState = 0,
) -> Evaluation:
    """Score every member and their fusion on unseen subjects, from one fit for each fold.

    Parameters
    ----------
    X : list of videos of shape (frames, height, width)
        Grey face crops. A lone frame is a video of one. Videos without frames are left out, with a
        warning.
    y : array-like
        Each video's class, of two.
    subjects : array-like
        Who is in each video. All of a subject's videos lie in one fold.
    model : FusionClassifier, optional
        The settings; the default has all four members. It is copied, and left as it was.
    folds : int
        How many groups of subjects are held out in turn. They share the classes as evenly as the
        subjects allow.
    random_state : int, Generator or None
        The seed of the folds.

    Returns
    -------
    Evaluation
    """
    model = FusionClassifier() if model is None else model
    if not isinstance(model, FusionClassifier):
        raise TypeError(f"model must be a FusionClassifier, got {model!r}")
    videos = as_videos(X)
    labels, people = labels_and_subjects(y, subjects, len(videos))
    lengths = np.array([len(video) for video in videos], np.intp)
    if empty := np.flatnonzero(lengths == 0).tolist():
        warn(UserWarning(f"videos {empty} have no frame, and are left out of the AUC"))
    rows = pd.DataFrame({"video": range(len(videos)), "subject": people, "label": labels})
    rows = rows[lengths > 0].assign(fold=0)
    classes, codes = two_classes(rows["label"])
    folds = count("folds", folds, least=2)
    _check_subjects(rows, videos, folds)

    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=as_seed(random_state) % 2**32)
    splits = splitter.split(codes, codes, groups=pd.factorize(rows["subject"])[0])
    fold_scores = []
    for fold, (train, test) in enumerate(splits):
        if not len(test):  # Balancing the classes can leave a fold without subjects.
            continue
        seen, unseen = rows.index[train], rows.index[test]
        fitted = clone(model).fit([videos[i] for i in seen], labels[seen], people[seen])
        scores = fitted.member_scores([frame for i in unseen for frame in videos[i]])
        fold_scores.append(scores.set_axis(np.repeat(unseen, lengths[unseen])))
        rows.loc[unseen, "fold"] = fold
    scores = pd.concat(fold_scores).sort_index(kind="stable")
    tables = {
        "frame": rows.join(scores).reset_index(drop=True),
        "video": rows.join(scores.groupby(level=0).mean()).reset_index(drop=True),
    }
    auc = {
        level: {name: roc_auc_score(table["label"] == classes[1], table[name]) for name in scores}
        for level, table in tables.items()
    }
    return Evaluation(pd.DataFrame(auc).rename_axis("member"), tables["frame"], tables["video"])


def _check_subjects(rows: pd.DataFrame, videos: list[Frames], folds: int) -> None:
    """Refuse subjects that are too few, or that would put one face on both sides of a fold."""
    people = rows["subject"].nunique()
    if people < folds:
        raise ValueError(f"{folds} folds need as many subjects, got {people}: lower folds")
    first_seen: dict[int, tuple[int, object, Frames]] = {}
    for video, subject in zip(rows["video"], rows["subject"], strict=True):
        # Frames are compared by value, as clips of one recording can overlap, or differ in type.
        for frame in videos[video]:
            key = hash(frame.astype(np.float32).tobytes())
            first_video, first_subject, twin = first_seen.setdefault(key, (video, subject, frame))
            if (
                first_subject != subject
                and frame.min() < frame.max()
                and np.array_equal(frame, twin)
            ):
                raise ValueError(
                    f"videos {first_video} and {video} are the same in at least one frame, but "
                    f"their subjects are {first_subject!r} and {subject!r}"
                )
    if people == len(rows):
        warn(
            UserWarning(
                "every video has a subject of its own: if subjects numbers the videos and not the "
                "people, the AUC is flattered"
            )
        )
