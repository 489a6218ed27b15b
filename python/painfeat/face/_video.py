"""From a video file to grey crops of a face. It needs the ``face`` extra."""

import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._extras import require
from .._parameters import count, finite, positive
from .._warnings import warn
from .._windows import Floats

AnyPath: TypeAlias = str | os.PathLike[str]
Picture: TypeAlias = NDArray[np.uint8]
#: The left column, the top row, the width and the height, in pixels.
Box: TypeAlias = Sequence[float]
Detector: TypeAlias = Callable[[Picture], Box | None]

_GREY = np.array([0.299, 0.587, 0.114])
# Faces are sought in a copy of at most this size.
_SEARCH_SIDE = 512
_LEAST_FACE = 48


class Crops(NamedTuple):
    """A video's faces as (faces, size, size), their seconds, and the frames without one."""

    frames: Picture
    times: Floats
    skipped: int


Crops.__module__ = "painfeat.face"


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
        A video that FFmpeg reads. A rotation that it states, as a phone's does, is applied.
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
    rate, size, rotation = positive("rate", rate), count("size", size), finite("rotation", rotation)
    if boxes is not None and detector is not None:
        raise ValueError("give boxes or a detector, not both")
    find = _from_boxes(boxes) if boxes is not None else detector or _cascade()
    return _crops(Path(path), rate, size, rotation, find)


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
    path: Path, rate: float, size: int, rotation: float, find: Detector
) -> Iterator[tuple[float, Picture | None]]:
    transform, frames, faces = require("skimage.transform", "face"), 0, 0
    for time, picture, stated in _pictures(path, rate):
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
    if not faces:
        warn(
            f"{path}: no face was found in {frames} frame(s); if it is not upright and frontal, "
            "give a rotation, boxes or a detector",
            UserWarning,
        )


def _pictures(path: Path, rate: float) -> Iterator[tuple[float, Picture, float]]:
    """Give the first frame at or after each step of time, with its stated rotation."""
    av = require("av", "face")
    # An open file, as FFmpeg would take a name like "http:..." for an address.
    with path.open("rb") as file:
        try:
            with av.open(file) as container:
                if not container.streams.video:
                    raise ValueError(f"{path} holds no video")
                stream, first, time, due = container.streams.video[0], None, 0.0, 0
                period = 1 / float(stream.guessed_rate or 25)
                for number, frame in enumerate(container.decode(stream)):
                    stamp = number * period if frame.time is None else frame.time
                    first = stamp if first is None else first
                    time = stamp - first
                    # Containers round their timestamps to milliseconds.
                    if (step := int((time + 1e-3) * rate)) >= due:
                        due = step + 1
                        yield time, frame.to_ndarray(format="rgb24"), frame.rotation
                announced = _announced_seconds(container, stream)
        except (av.FFmpegError, OSError) as error:
            raise ValueError(f"{path} is broken or no video: {error.strerror}") from None
    if first is None:
        raise ValueError(f"{path} holds no frame that can be decoded")
    if first + time + period + 1 < announced:
        raise ValueError(f"{path} is cut short: it ends at {time:.1f} s of {announced:.1f} s")


def _announced_seconds(container: Any, stream: Any) -> float:  # noqa: ANN401
    if stream.duration:
        return float(stream.duration * stream.time_base)
    # With sound, the container's length can be the sound's.
    return (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0.0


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
        found = cascade.detect_multi_scale(grey, 1.2, 1, (_LEAST_FACE,) * 2, (min(grey.shape),) * 2)
        best = max(found, key=lambda face: face["width"], default=None)
        return best and [scale * best[key] for key in ("c", "r", "width", "height")]

    return largest_face
