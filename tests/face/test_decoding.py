"""The times and the grey levels of decoded frames, in synthetic videos."""

import av
import numpy as np
import pytest
from numpy.testing import assert_allclose

from painfeat import face

WHOLE = {"boxes": (0, 0, 64, 64), "size": 64}


def write_wipe(path, codec, ticks, b_frames):
    """Write 25 frames a second, each with as many white rows as its number."""
    with av.open(str(path), "w") as container:
        options = {"bf": str(b_frames), "b_strategy": "0", "sc_threshold": "1000000000"}
        if codec == "h264":
            options = {"x264-params": f"bframes={b_frames}:b-adapt=0:scenecut=0:qp=5"}
        stream = container.add_stream(codec, rate=25, options=options)
        stream.codec_context.height = stream.codec_context.width = 64
        for number, tick in enumerate(ticks):
            picture = np.zeros((64, 64, 3), np.uint8)
            picture[:number] = 255
            frame = av.VideoFrame.from_ndarray(picture)
            frame.pts = tick
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path


@pytest.mark.parametrize("b_frames", [0, 1, 3])
@pytest.mark.parametrize("codec", ["h264", "mpeg4", "mpeg2video"])
@pytest.mark.parametrize("name", ["a.avi", "a.asf", "a.mkv", "a.mp4"])
def test_every_frame_comes_in_order(tmp_path, name, codec, b_frames):
    path = write_wipe(tmp_path / name, codec, range(50), b_frames)
    crops = face.read_crops(path, rate=25, **WHOLE)
    assert_allclose(crops.times, np.arange(50) / 25, atol=1e-3)
    assert (crops.frames[:, :, 0] > 127).sum(axis=1).tolist() == list(range(50))


@pytest.mark.parametrize("b_frames", [0, 3])
def test_frames_that_a_camera_dropped_leave_their_time_in_an_avi(tmp_path, b_frames):
    ticks = np.r_[:20, 30:60]
    path = write_wipe(tmp_path / "a.avi", "h264", ticks, b_frames)
    times = face.read_crops(path, rate=25, **WHOLE).times
    # The encoder's delay moves the gap by up to two frames in the file itself.
    assert_allclose(np.delete(times, [20, 21]), np.delete(ticks, [20, 21]) / 25, atol=1e-3)


@pytest.mark.parametrize("sound_seconds", [0, 6])
def test_a_wmv_is_cut_short_only_if_it_lacks_bytes(tmp_path, sound_seconds):
    path, rng = tmp_path / "a.wmv", np.random.default_rng(0)
    with av.open(str(path), "w") as container:
        stream = container.add_stream("wmv2", rate=25)
        stream.codec_context.height = stream.codec_context.width = 64
        sound = container.add_stream("pcm_s16le", 8000, layout="mono") if sound_seconds else None
        for picture in rng.integers(256, size=(75, 64, 64, 3), dtype=np.uint8):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
        for start in range(0, 8000 * sound_seconds, 800):
            silence = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
            silence.sample_rate, silence.pts = 8000, start
            container.mux(sound.encode(silence))
    assert len(face.read_crops(path, rate=25, **WHOLE).frames) == 75
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(ValueError, match=r"a\.wmv is cut short"):
        face.read_crops(path, **WHOLE)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(("space", "red", "blue"), [(1, 0.2126, 0.0722), (6, 0.299, 0.114)])
def test_the_stated_range_and_colour_space_are_applied(tmp_path, full_range, space, red, blue):
    colour = np.array([230, 150, 120])
    luma = colour @ [red, 1 - red - blue, blue]
    chroma = (colour[[2, 0]] - luma) / [2 - 2 * blue, 2 - 2 * red]
    if not full_range:
        luma, chroma = 16 + luma * 219 / 255, chroma * 224 / 255
    planes = np.rint([luma, *128 + chroma]).astype(np.uint8).repeat(64 * 64).reshape(3, 64, 64)
    frame = av.VideoFrame.from_ndarray(planes, "yuv444p")
    with av.open(str(tmp_path / "a.mkv"), "w") as container:
        stream = container.add_stream("ffv1", rate=25)
        encoder = stream.codec_context
        encoder.height, encoder.width, encoder.pix_fmt = 64, 64, "yuv444p"
        for tagged in (frame, encoder):
            tagged.colorspace, tagged.color_range = space, 1 + full_range
        container.mux([*stream.encode(frame), *stream.encode()])
    grey = face.read_crops(tmp_path / "a.mkv", **WHOLE).frames
    assert_allclose(grey, colour @ [0.299, 0.587, 0.114], atol=1)


def test_an_av_that_ignores_them_is_refused(tmp_path, monkeypatch):
    path = write_wipe(tmp_path / "a.mkv", "h264", range(2), 0)
    monkeypatch.setattr(av, "__version__", "16.1.0")
    with pytest.raises(ImportError, match=r"av 16.1.0 gives wrong grey levels.*av>=17"):
        face.read_crops(path, **WHOLE)
