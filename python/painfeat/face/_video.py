"""From a video file to grey crops of a face. It needs the ``face`` extra."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from .._util.extras import require
from .._util.parameters import count, finite, positive
from .._util.pickling import pickled_as
from .._util.types import Floats
from .._util.warnings import warn
from ._decoding import Picture, pictures

AnyPath: TypeAlias = str | os.PathLike[str]
#: The left column, the top row, the width and the height, in pixels.
Box: TypeAlias = Sequence[float]
Detector: TypeAlias = Callable[[Picture], Box | None]

_GREY = np.array([0.299, 0.587, 0.114])
# Faces are sought in a copy of at most this size.
_SEARCH_SIDE = 512
_LEAST_FACE = 48
# The overlapping detections that make a face. scikit-image's 4 finds some in gravel.
_LEAST_VOTES = 8


@pickled_as("painfeat.face")
class Crops(NamedTuple):
    """A video's faces as (faces, size, size), their seconds, and the frames without one."""

    frames: Picture
    times: Floats
    skipped: int


def iter_crops(
    path: AnyPath,
    *,
    rate: float = 1.0,
    size: int = 256,
    rotation: float = 0.0,
    boxes: Box | Sequence[Box | None] | None = None,
    detector: Detector | None = None,
) -> Iterator[tuple[float, Picture | None]]:
    """Decode a video as a stream, and give the face in some of its frames.

    Parameters
    ----------
    path : path
        A video that FFmpeg reads. A rotation, mirroring or pixel shape that it states is applied.
    rate : float
        The frames to look at each second, at most.
    size : int
        The side of the square, grey crops.
    rotation : float
        Degrees to turn each frame anticlockwise, so that the face is upright. Boxes and the
        detector see the turned frame.
    boxes : (x, y, width, height), or list of them, optional
        Your own box for all frames, or one for each frame that is looked at, with None for no
        face. A box is widened to a square.
    detector : callable, optional
        Gives a box or None for an RGB frame. The default is the largest face that scikit-image's
        cascade finds, which knows only upright, frontal adults, and can take other things for one.

    Yields
    ------
    time : float
        Seconds from the first frame.
    crop : ndarray of uint8, or None
        None if the frame has no face. If none has, the end of the video draws a warning.
    """
    rate, size, rotation = positive("rate", rate), count("size", size), finite("rotation", rotation)
    if boxes is not None and detector is not None:
        raise ValueError("give boxes or a detector, not both")
    if boxes is None:
        return _crops(Path(path), rate, size, rotation, detector or _cascade())
    listed = None if len(boxes) and np.isscalar(boxes[0]) else len(boxes)
    return _crops(Path(path), rate, size, rotation, _from_boxes(boxes), listed)


def read_crops(path: AnyPath, **settings: Any) -> Crops:  # noqa: ANN401
    """Gather what `iter_crops` gives, with the same settings.

    Returns
    -------
    Crops
        ``frames`` is a video as `FusionClassifier` takes it.
    """
    looked_at = list(iter_crops(path, **settings))
    faces = {index: crop for index, (_, crop) in enumerate(looked_at) if crop is not None}
    size = settings.get("size", 256)
    frames = np.array(list(faces.values()), np.uint8).reshape(len(faces), size, size)
    return Crops(
        frames, np.array([looked_at[index][0] for index in faces]), len(looked_at) - len(faces)
    )


def _crops(
    path: Path, rate: float, size: int, rotation: float, find: Detector, boxes: int | None = None
) -> Iterator[tuple[float, Picture | None]]:
    transform, frames, faces = require("skimage.transform", "face"), 0, 0
    for time, picture, stated in pictures(path, rate):
        turn = rotation + stated
        if turn % 90:
            picture = (
                transform.rotate(picture, turn, resize=True, preserve_range=True)
                .round()
                .astype(np.uint8)
            )
        else:
            picture = np.ascontiguousarray(np.rot90(picture, round(turn / 90)))
        box = find(picture)
        frames, faces = frames + 1, faces + (box is not None)
        if box is None:
            yield time, None
        else:
            grey = transform.resize(
                _square(picture, box) @ _GREY, (size, size), order=1, mode="edge"
            )
            yield time, np.rint(grey).astype(np.uint8)
    if boxes is not None and boxes > frames:
        raise ValueError(
            f"there are {boxes} boxes, but {frames} frame(s) are looked at, {rate:g} a second: "
            "for a box in every frame, give the video's own rate"
        )
    if not faces:
        warn(
            UserWarning(
                f"{path}: no face was found in {frames} frame(s); if it is small, or not upright "
                "and frontal, give a rotation, boxes or a detector"
            )
        )


def _square(picture: Picture, box: Box) -> Picture:
    """Cut the square around a box. Beyond the picture, its edge is repeated."""
    (height, width), numbers = picture.shape[:2], np.asarray(box, np.float64)
    x, y, wide, tall = numbers if numbers.shape == (4,) else [np.nan] * 4
    if not (
        min(wide, tall) >= 2
        and max(wide, tall) <= 2 * max(height, width)
        and 0 <= x + wide / 2 < width
        and 0 <= y + tall / 2 < height
    ):
        raise ValueError(
            f"a box must be (x, y, width, height) in pixels, centred within the frame of "
            f"{width} × {height}, got {box!r}"
        )
    side = round(max(wide, tall))
    rows, columns = (
        round(start + (length - side) / 2) + np.arange(side)
        for start, length in [(y, tall), (x, wide)]
    )
    return picture.take(rows, 0, mode="clip").take(columns, 1, mode="clip")


def _from_boxes(boxes: Any) -> Detector:  # noqa: ANN401
    if len(boxes) and np.isscalar(boxes[0]):
        return lambda _: boxes
    remaining = list(boxes)[::-1]

    def next_box(_: Picture) -> Box | None:
        if not remaining:
            raise ValueError(f"more frames are looked at than the {len(boxes)} that have boxes")
        box: Box | None = remaining.pop()
        return box

    return next_box


def _cascade() -> Detector:
    feature, data, transform = (
        require(f"skimage.{name}", "face") for name in ("feature", "data", "transform")
    )
    cascade = feature.Cascade(data.lbp_frontal_face_cascade_filename())

    def largest_face(picture: Picture) -> Box | None:
        scale = max(1, max(picture.shape) / _SEARCH_SIDE)
        grey = transform.rescale(picture @ _GREY / 255, 1 / scale)
        found = cascade.detect_multi_scale(
            grey, 1.2, 1, (_LEAST_FACE,) * 2, (min(grey.shape),) * 2, _LEAST_VOTES
        )
        best = max(found, key=lambda face: face["width"], default=None)
        return best and [scale * best[key] for key in ("c", "r", "width", "height")]

    return largest_face
