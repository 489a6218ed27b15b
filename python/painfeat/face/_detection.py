"""Finds a face in a picture, and cuts it out."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._util.extras import require
from .._util.types import Floats
from ._decoding import Picture

#: The left column, the top row, the width and the height, in pixels.
Box: TypeAlias = Sequence[float]
Detector: TypeAlias = Callable[[Picture], Box | None]

_GREY = np.array([0.299, 0.587, 0.114])
# Faces are sought in a copy of at most this size.
_SEARCH_SIDE = 512
_SMALLEST_FACE = 48
# The overlapping detections that make a candidate.
_CANDIDATE_VOTES = 4
# The detections in a candidate's four close views that make it a face.
_FACE_VOTES = 30
# A close view spans twice its candidate, and these sizes of face are sought in it.
_VIEW_SIDE = 96
_VIEW_FACES = ((30, 30), (80, 80))
_VIEW_BLUR = 1.2


def cascade() -> Detector:
    """Give a detector of the largest upright, frontal face."""
    feature, data, filters, transform = (
        require(f"skimage.{name}", "face") for name in ("feature", "data", "filters", "transform")
    )
    detect = feature.Cascade(data.lbp_frontal_face_cascade_filename()).detect_multi_scale

    def is_face(grey: Floats, x: float, y: float, side: float) -> bool:
        # A face is still one when mirrored or blurred, and a chance pattern seldom is.
        around = _square(grey, (x - side / 2, y - side / 2, 2 * side, 2 * side))
        sharp = transform.resize(around, (_VIEW_SIDE,) * 2, order=1, mode="edge")
        blurred = filters.gaussian(sharp, _VIEW_BLUR)
        votes = 0
        for view in (sharp, sharp[:, ::-1], blurred, blurred[:, ::-1]):
            # No overlap reaches 2, so detections are not merged and each is counted.
            votes += len(detect(np.ascontiguousarray(view), 1.1, 1, *_VIEW_FACES, 1, 2.0))
            if votes >= _FACE_VOTES:
                return True
        return False

    def largest_face(picture: Picture) -> Box | None:
        scale = max(1, max(picture.shape) / _SEARCH_SIDE)
        grey = transform.rescale(picture @ _GREY / 255, 1 / scale)
        sizes = (_SMALLEST_FACE,) * 2, (min(grey.shape),) * 2
        candidates = detect(grey, 1.2, 1, *sizes, _CANDIDATE_VOTES)
        for face in sorted(candidates, key=lambda face: -face["width"]):
            if is_face(grey, face["c"], face["r"], face["width"]):
                return [scale * face[key] for key in ("c", "r", "width", "height")]
        return None

    return largest_face


def crop(picture: Picture, box: Box, size: int) -> Picture:
    """Give the square around a box in grey, with `size` pixels a side."""
    resize = require("skimage.transform", "face").resize
    grey: Floats = resize(_square(picture, box) @ _GREY, (size, size), order=1, mode="edge")
    return np.rint(grey).astype(np.uint8)


def _square(picture: NDArray[Any], box: Box) -> NDArray[Any]:
    """Cut the square around a box. Beyond the picture, its edge is repeated."""
    height, width = picture.shape[:2]
    # A box of the wrong shape becomes NaN, which fails the check below.
    x, y, wide, tall = np.asarray(box, np.float64) if np.shape(box) == (4,) else [np.nan] * 4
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
    rows = round(y + (tall - side) / 2) + np.arange(side)
    columns = round(x + (wide - side) / 2) + np.arange(side)
    return picture.take(rows, 0, mode="clip").take(columns, 1, mode="clip")
