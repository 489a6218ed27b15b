"""The image descriptors beside scikit-image and OpenCV, on frames of 256 × 256."""

from functools import partial

import cv2
import numpy as np
import skimage.data
from skimage.feature import local_binary_pattern

from measure import race, report, report_speed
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
    sift, together, gold, theirs = race(
        partial(face.dense_sift, frame, n_jobs=1),
        lambda: [function(frame, n_jobs=1) for function in five],
        partial(face.gold, frame, n_jobs=1),
        partial(cv2.SIFT_create().compute, frame, grid),
    )
    report_speed(f"`dense_sift`, {len(grid):,} points", sift, "OpenCV", theirs)
    report_speed("The five global descriptors", together, "OpenCV's SIFT", theirs)
    report("`gold`, with its SIFT", f"{gold * 1e3:.0f} ms")
