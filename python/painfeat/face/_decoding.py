"""Decodes a video as a stream, and notices what is missing from it."""

from collections import deque
from collections.abc import Iterator
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from .._util.extras import require
from .._util.warnings import warn

Picture: TypeAlias = NDArray[np.uint8]
#: A container, stream or frame of PyAV, which is imported late.
_Av: TypeAlias = Any

# These containers store when a frame is decoded, and not when it is shown.
_DECODING_TIMES_ONLY = ("avi", "asf")
# The GUID of ASF's File Properties Object.
_ASF_PROPERTIES = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def pictures(path: Path, rate: float) -> Iterator[tuple[float, Picture, float]]:
    """Give the first frame at or after each step of time, with the rotation that it still needs."""
    av = require("av", "face")
    if int(av.__version__.split(".")[0]) < 17:
        raise ImportError(
            f"av {av.__version__} gives wrong grey levels for full-range and BT.709 video: run "
            'pip install "av>=17.1"'
        )
    # An open file, as FFmpeg would take a name like "http:..." for an address.
    with path.open("rb") as file:
        try:
            with av.open(file) as container:
                if not container.streams.video:
                    raise ValueError(f"{path} holds no video")
                if container.format.name == "asf":
                    _check_asf_size(path)
                stream = container.streams.video[0]
                next_step = 0
                for time, frame in _timed_frames(path, container, stream):
                    # Containers round their timestamps to milliseconds.
                    step = int((time + 1e-3) * rate)
                    if step >= next_step:
                        next_step = step + 1
                        yield time, _as_shown(frame, stream), frame.rotation
        except (av.FFmpegError, OSError) as error:
            raise ValueError(f"{path} is broken or no video: {error.strerror}") from None


def _timed_frames(path: Path, container: _Av, stream: _Av) -> Iterator[tuple[float, _Av]]:
    """Give each frame with its seconds from the first, and report gaps and an early end."""
    period = 1 / float(stream.guessed_rate or 25)
    time = -period
    origin = first_gap = None
    for stamp, frame in _stamped_frames(container, stream):
        if stamp is None:
            stamp = (origin or 0) + time + period
        # Where recordings were joined, the clock starts again.
        if origin is None or stamp - origin < time - 1:
            origin = stamp - (time + period)
        if first_gap is None and stamp - origin > time + 1 + 2 * period:
            first_gap = f"{time:.1f} to {stamp - origin:.1f} s"
        time = stamp - origin
        yield time, frame
    if origin is None:
        raise ValueError(f"{path} holds no frame that can be decoded")
    announced = _announced_seconds(container, stream)
    if max(origin, 0) + time + period + 1 < announced:
        raise ValueError(f"{path} is cut short: it ends at {time:.1f} s of {announced:.1f} s")
    if first_gap:
        warn(UserWarning(f"{path} has no frame from {first_gap}: it is damaged or was paused"))


def _stamped_frames(container: _Av, stream: _Av) -> Iterator[tuple[float | None, _Av]]:
    """Give the frames in the order of showing, each with the container's time for it, if any."""
    if container.format.name not in _DECODING_TIMES_ONLY:
        yield from ((frame.time, frame) for frame in container.decode(stream))
        return
    # B-frames are stored out of order, so the nth frame shown takes the nth packet's time.
    waiting: deque[float] = deque()
    for packet in container.demux(stream):
        if packet.dts is not None:
            waiting.append(float(packet.dts * stream.time_base))
        frames = packet.decode()
        # If more packets wait than the decoder can hold back, the oldest gave no frame.
        while len(waiting) > len(frames) + stream.codec_context.reorder_depth:
            waiting.popleft()
        for frame in frames:
            yield (waiting.popleft() if waiting else None), frame


def _check_asf_size(path: Path) -> None:
    """FFmpeg drops the stated length of an ASF that lacks bytes, so read its stated size."""
    with path.open("rb") as file:
        _, _, properties = file.read(1 << 20).partition(_ASF_PROPERTIES)
    stated = int.from_bytes(properties[24:32], "little")
    is_broadcast = int.from_bytes(properties[72:76], "little") & 1  # A broadcast states no size.
    size = path.stat().st_size
    if size < stated and not is_broadcast:
        raise ValueError(f"{path} is cut short: it has {size:,} bytes of {stated:,}")


def _announced_seconds(container: _Av, stream: _Av) -> float:
    if container.format.name == "asf":  # Its one length covers the sound and the encoder's delay.
        return 0.0
    if container.format.name == "avi":  # FFmpeg shortens its duration to fit the bytes that exist.
        return float(stream.frames * stream.time_base)
    if stream.duration:
        return float(stream.duration * stream.time_base)
    if clock := stream.metadata.get("DURATION"):  # Matroska's, as hours:minutes:seconds.
        return sum(float(part) * 60**place for place, part in enumerate(clock.split(":")[::-1]))
    # With sound, the container's length can be the sound's.
    return (container.duration or 0) / 1e6 if len(container.streams) == 1 else 0.0


def _as_shown(frame: _Av, stream: _Av) -> Picture:
    """Give square pixels, mirrored if the display matrix says so."""
    width = round(frame.width * (stream.sample_aspect_ratio or 1))
    picture: Picture = frame.to_ndarray(format="rgb24", width=width, height=frame.height)
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return picture
    # The stated rotation is that of the rows, which an upside-down flip leaves alone.
    is_mirrored = np.linalg.det(np.frombuffer(matrix, np.int32).reshape(3, 3)[:2, :2]) < 0
    return picture[::-1] if is_mirrored else picture
