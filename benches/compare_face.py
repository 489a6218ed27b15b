"""The image descriptors beside scikit-image, OpenCV and NumPy, on frames of 256 × 256."""

from functools import partial

import cv2
import numpy as np
import skimage.data
from skimage.feature import local_binary_pattern
from threadpoolctl import threadpool_limits

from measure import race, report_speed
from painfeat import face

PEERS = ["scikit-image", "opencv-python-headless"]


def opencv_grid(height: int, width: int) -> list[cv2.KeyPoint]:
    """Give the points and sizes of `dense_sift`."""
    # The grid starts again for each bin size.
    points = face.sift_points(height, width)
    sizes = np.array([4, 6, 8, 10])[np.cumsum(np.diff(points[:, 0], prepend=0) < 0)]
    return [
        cv2.KeyPoint(float(x), float(y), size / 1.5, 0)
        for (y, x), size in zip(points, sizes, strict=True)
    ]


def numpy_gold(frames: np.ndarray) -> np.ndarray:
    """Give `gold` in plain NumPy, from painfeat's SIFT."""
    shares, rows = face.sift_points(*frames.shape[1:]) / frames.shape[1:], []
    weights = [
        np.maximum(0, 1 - np.abs(side * shares - 0.5 - place)).prod(axis=1)
        for side in (1, 2)
        for place in np.ndindex(side, side)
    ]
    for frame in frames:
        sift = face.dense_sift(frame, n_jobs=1)
        for cell_weights in weights:
            weighted = sift[cell_weights > 0] * cell_weights[cell_weights > 0, None]
            variances, directions = np.linalg.eigh(np.cov(weighted.T))
            log = directions * np.log(variances + 1e-4) @ directions.T
            row = np.r_[
                weighted.mean(axis=0), 2**0.5 * log[np.triu_indices(128, 1)], log.diagonal()
            ]
            rows.append(np.sign(row) * np.sqrt(np.abs(row) / np.abs(row).sum()))
    return np.reshape(rows, (len(frames), -1))


def run() -> None:
    """Print the rows."""
    cv2.setNumThreads(1)
    frame = np.rint(skimage.data.astronaut()[:256, 100:356] @ [0.299, 0.587, 0.114]).astype("u1")
    ours, theirs = race(
        partial(face.lbp, frame, n_jobs=1),
        lambda: [local_binary_pattern(frame, *ring, "nri_uniform") for ring in [(8, 1), (16, 2)]],
    )
    report_speed("`lbp`, both rings", ours, "scikit-image", theirs)

    grid = opencv_grid(256, 256)
    five = [
        face.lpq,
        face.riclbp,
        face.lcp,
        face.morpho,
        partial(face.bsif, filters=face.learn_bsif(frame)),
    ]
    sift, together, theirs = race(
        partial(face.dense_sift, frame, n_jobs=1),
        lambda: [function(frame, n_jobs=1) for function in five],
        partial(cv2.SIFT_create().compute, frame, grid),
    )
    report_speed(f"`dense_sift`, {len(grid):,} points", sift, "OpenCV", theirs)
    report_speed("The five global descriptors", together, "OpenCV's SIFT", theirs)

    for name, count in [("one frame", 1), ("8 frames", 8)]:
        frames = np.array([np.roll(frame, 9 * shift, axis=1) for shift in range(count)])
        calls = partial(face.gold, frames, n_jobs=1), partial(numpy_gold, frames)
        with threadpool_limits(1, "blas"):
            np.testing.assert_allclose(calls[0](), calls[1](), atol=1e-7)
            ours, theirs = race(*calls, rounds=5)
        report_speed(f"`gold`, {name}", ours, "NumPy on the same SIFT", theirs)
