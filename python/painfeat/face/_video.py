"""From a video file to grey crops of a face. It needs the ``face`` extra."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, cast

import numpy as np

from .._util.extras import require
from .._util.parameters import count, finite, positive
from .._util.pickling import pickled_as
from .._util.types import AnyPath, Floats
from .._util.warnings import warn
from ._decoding import Picture, pictures
from ._detection import Box, Detector, cascade, crop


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
        A video that FFmpeg reads. A rotation, mirroring or pixel shape that it states is applied,
        and so are its colour range and colour space, which needs ``av`` 17.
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
        cascade finds, which knows only upright, frontal adults.

    Yields
    ------
    time : float
        Seconds from the first frame.
    crop : ndarray of uint8, or None
        None if the frame has no face. If none has, the end of the video draws a warning.
    """
    rate = positive("rate", rate)
    size = count("size", size)
    rotation = finite("rotation", rotation)
    if boxes is None:
        return _crops(Path(path), rate, size, rotation, detector or cascade())
    if detector is not None:
        raise ValueError("give boxes or a detector, not both")
    if len(boxes) and np.isscalar(boxes[0]):
        return _crops(Path(path), rate, size, rotation, lambda _: cast(Box, boxes))
    return _crops(Path(path), rate, size, rotation, list(boxes))


def read_crops(path: AnyPath, **settings: Any) -> Crops:  # noqa: ANN401
    """Decode a video, and give its faces as one array.

    Parameters
    ----------
    path : path
        A video that FFmpeg reads.
    **settings
        The `rate`, `size`, `rotation`, `boxes` or `detector` that `iter_crops` takes.

    Returns
    -------
    Crops
        ``frames`` is a video as `FusionClassifier` takes it.
    """
    looked_at = list(iter_crops(path, **settings))
    faces = [face for _, face in looked_at if face is not None]
    times = [time for time, face in looked_at if face is not None]
    size = settings.get("size", 256)
    frames = np.array(faces, np.uint8).reshape(len(faces), size, size)
    return Crops(frames, np.array(times), skipped=len(looked_at) - len(faces))


def _crops(
    path: Path, rate: float, size: int, rotation: float, boxes: Detector | list[Any]
) -> Iterator[tuple[float, Picture | None]]:
    rotate = require("skimage.transform", "face").rotate
    frames = faces = 0
    for time, picture, stated_rotation in pictures(path, rate):
        angle = rotation + stated_rotation
        if angle % 90:
            picture = rotate(picture, angle, resize=True, preserve_range=True).round()
        else:
            picture = np.rot90(picture, round(angle / 90))
        picture = np.ascontiguousarray(picture, np.uint8)
        if not callable(boxes) and frames == len(boxes):
            raise ValueError(f"more frames are looked at than the {len(boxes)} that have boxes")
        box = boxes(picture) if callable(boxes) else boxes[frames]
        frames += 1
        faces += box is not None
        yield time, None if box is None else crop(picture, box, size)
    if not callable(boxes) and len(boxes) > frames:
        raise ValueError(
            f"there are {len(boxes)} boxes, but {frames} frame(s) are looked at, {rate:g} a "
            "second: for a box in every frame, give the video's own rate"
        )
    if not faces:
        warn(
            UserWarning(
                f"{path}: no face was found in {frames} frame(s); if it is small, or not upright "
                "and frontal, give a rotation, boxes or a detector"
            )
        )
