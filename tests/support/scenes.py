"""scikit-image's pictures without a face, and scenes with a face placed on them."""

from functools import cache
from pathlib import Path

import numpy as np
import skimage.data
import skimage.io
from skimage.transform import resize

# All that its wheel holds, except the astronaut, the cameraman, the cat and two tiny test files.
FACELESS = [
    "brick.png",
    "cell.png",
    "chessboard_GRAY.png",
    "chessboard_RGB.png",
    "clock_motion.png",
    "coffee.png",
    "coins.png",
    "color.png",
    "grass.png",
    "gravel.png",
    "horse.png",
    "hubble_deep_field.jpg",
    "ihc.png",
    "logo.png",
    "microaneurysms.png",
    "moon.png",
    "motorcycle_left.png",
    "motorcycle_right.png",
    "page.png",
    "phantom.png",
    "retina.jpg",
    "rocket.jpg",
    "text.png",
]


@cache
def picture(name):
    """One of scikit-image's files as RGB, with no download."""
    pixels = skimage.io.imread(Path(skimage.data.__file__).with_name(name))
    return np.dstack([pixels] * 3) if pixels.ndim == 2 else pixels[..., :3]


def placed(face, names, seed):
    """Give a turned background with a grey portrait somewhere on it, and the portrait's square."""
    rng = np.random.default_rng(seed)
    scene = np.rot90(picture(names[seed % len(names)]), rng.integers(4)).copy()
    shape = np.array(scene.shape[:2])
    side = min(shape.min(), max(96, round(shape.max() * rng.uniform(0.2, 0.6))))
    top, left = rng.integers(shape - side + 1)
    portrait = resize(face, (side, side), preserve_range=True).round()
    scene[top : top + side, left : left + side] = portrait[..., None]
    return scene, (left, top, side)


def is_on(box, square):
    """Whether a box is centred on the middle of a portrait, and of about its size."""
    left, top, side = square
    if box is None:
        return False
    off = np.add(box[:2], box[2] / 2) - [left + side / 2, top + side / 2]
    return bool(np.abs(off).max() < side / 5 and 0.4 < box[2] / side < 1.3)
