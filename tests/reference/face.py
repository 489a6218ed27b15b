"""The image descriptors, step by step in NumPy, SciPy and scikit-image."""

import numpy as np
from scipy import ndimage
from scipy.linalg import logm
from scipy.spatial import ConvexHull
from skimage.measure import euler_number

EPS = 1e-9
RINGS = [(8, 1), (16, 2)]


def shares(codes, bins):
    return np.bincount(codes.ravel(), minlength=bins) / max(codes.size, 1)


def ring(image, points, radius):
    """The samples, with the ring on the last axis, and their centres."""
    y, x = np.mgrid[radius : len(image) - radius, radius : image.shape[1] - radius]
    angles = 2 * np.pi * np.arange(points) / points
    places = [y[..., None] - radius * np.sin(angles), x[..., None] + radius * np.cos(angles)]
    return ndimage.map_coordinates(image, np.round(places, 12), order=1), image[y, x][..., None]


def is_uniform(bits):
    return (bits != np.roll(bits, 1, axis=-1)).sum(axis=-1) <= 2


def u2_labels(bits):
    points = bits.shape[-1]
    uniform = np.flatnonzero(is_uniform(np.arange(2**points)[:, None] >> np.arange(points) & 1))
    ranks = np.searchsorted(uniform, bits @ 2 ** np.arange(points))
    return np.where(is_uniform(bits), ranks, len(uniform)), len(uniform) + 1


def lbp(image):
    differences = (np.subtract(*ring(image, *shape)) for shape in RINGS)
    return np.concatenate([shares(*u2_labels(d >= -EPS)) for d in differences])


def ltp(image):
    differences = (np.subtract(*ring(image, *shape)) for shape in RINGS)
    return np.concatenate(
        [shares(*u2_labels(s * d >= 3 - EPS)) for d in differences for s in (1, -1)]
    )


def bank_codes(image, filters):
    return sum((ndimage.correlate(image, f, mode="wrap") > EPS) << i for i, f in enumerate(filters))


def lpq_filters(side):
    """The real and imaginary parts of four low frequencies, decorrelated and flipped."""
    flat = np.ones(side)
    wave = np.exp(-2j * np.pi * (np.arange(side) - side // 2) / side)
    pairs = [(flat, wave), (wave, flat), (wave, wave), (wave, wave.conj())]
    kernels = [np.outer(down, across).ravel() for down, across in pairs]
    rows = np.array([part for kernel in kernels for part in (kernel.real, kernel.imag)])
    y, x = np.divmod(np.arange(side * side), side)
    pixel_correlation = 0.9 ** np.hypot(y[:, None] - y, x[:, None] - x)
    nudged = (1 + 1e-6 * np.arange(7, -1, -1))[:, None] * rows
    vectors = np.linalg.eigh(nudged @ pixel_correlation @ nudged.T)[1][:, ::-1]
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), range(8)])
    return (vectors.T @ rows).reshape(8, side, side)[:, ::-1, ::-1]


def lpq_codes(image):
    """Each scale's codes within its border, and its bins."""
    for reach in (1, 2):
        yield bank_codes(image, lpq_filters(2 * reach + 1))[reach:-reach, reach:-reach], 256


def lpq(image):
    return np.concatenate([shares(*scale) for scale in lpq_codes(image)])


def riclbp_codes(image):
    """Each scale's four maps of codes within its border, and its bins."""

    def offsets(t):
        q = int(np.ceil(t / np.sqrt(2)))
        return -np.array([(0, t), (q, q), (t, 0), (q, -q), (0, -t), (-q, -q), (-t, 0), (-q, q)])

    def least(a, b):
        return np.minimum(16 * a + b, 16 * ((b << 2 | b >> 2) & 15) + ((a << 2 | a >> 2) & 15))

    bins = np.unique(least(*np.divmod(np.arange(256), 16)))
    for s, r in [(1, 2), (2, 4), (4, 8)]:
        b = [np.roll(image, offset, (0, 1)) > image for offset in offsets(s)]
        codes = [8 * b[(j + 6) % 8] + 4 * b[j] + 2 * b[j + 2] + b[j + 4] for j in range(4)]
        pairs = np.array(
            [least(c, np.roll(c, o, (0, 1))) for c, o in zip(codes, offsets(r), strict=False)]
        )
        yield np.searchsorted(bins, pairs[:, s + r : -s - r, s + r : -s - r]), 136


def riclbp(image):
    return np.concatenate([shares(*scale) for scale in riclbp_codes(image)])


def patch_areas(height, width):
    """The top, left, bottom and right of each patch, for each of the two sizes."""
    for share in (0.08, 0.12):
        tall, wide = round(share * height), round(share * width)
        step = min(tall, wide) // 2
        yield [
            (y, x, y + tall, x + wide)
            for y in range(0, height - tall + 1, step)
            for x in range(0, width - wide + 1, step)
        ]


def patch_histogram(scales, mask):
    """Count each scale's codes under a mask of the whole image."""
    histograms = []
    for codes, bins in scales:
        height, width = codes.shape[-2:]
        border = (len(mask) - height) // 2
        histograms.append(shares(codes[..., mask[border:, border:][:height, :width]], bins))
    return np.concatenate(histograms)


def lcp(image):
    values = []
    for points, radius in RINGS:
        samples, centres = ring(image, points, radius)
        bits = samples - centres >= -EPS
        for ones in range(points + 1):
            in_bin = is_uniform(bits) & (bits.sum(axis=-1) == ones)
            products, weights = samples[in_bin].T @ samples[in_bin], np.zeros(points)
            if in_bin.sum() >= points and products.any():
                ridge = 1e-10 * np.trace(products) / points * np.eye(points)
                weights = np.linalg.solve(products + ridge, samples[in_bin].T @ centres[in_bin, 0])
            values += [*np.abs(np.fft.fft(weights)), in_bin.mean()]
    return np.array(values)


def _shapes(image):
    for k in range(19):
        mask = image > image.min() + k * np.ptp(image) / 19 + EPS
        if not mask.any():
            yield [0] * 7
            continue
        pixels, padded = np.argwhere(mask), np.pad(mask, 1)
        corners = np.concatenate([pixels + corner for corner in np.ndindex(2, 2)])
        short, long = np.linalg.eigvalsh(np.cov(pixels.T, bias=True) + np.eye(2) / 12)
        yield [
            ndimage.label(mask, np.ones((3, 3)))[1],
            mask.sum(),
            ConvexHull(corners).volume,
            np.sqrt(1 - short / long),
            euler_number(mask, connectivity=2),
            np.diff(padded, axis=0).sum() + np.diff(padded, axis=1).sum(),
            image[mask].mean(),
        ]


def morpho(image):
    blurred = [ndimage.gaussian_filter(image, sigma, radius=r) for sigma, r in [(1, 2), (2.5, 6)]]
    return np.diff([list(_shapes(scale)) for scale in [image, *blurred]], axis=0, prepend=0).ravel()


def contrast_table(image):
    image = np.rint(image)
    a = np.r_[image[:, 1:].ravel(), image[1:].ravel()].astype(int)
    b = np.r_[image[:, :-1].ravel(), image[:-1].ravel()].astype(int)
    steps = np.zeros(255)
    for layer in range(1, 256):
        h = np.log1p(np.bincount(np.minimum(a, b)[np.abs(a - b) == layer], minlength=256 - layer))
        demand = np.convolve(h, np.ones(layer))
        stretch = (demand - demand.min()) / np.convolve(np.ones(256 - layer), np.ones(layer))
        if stretch.sum() > EPS:
            steps += h.sum() ** 2.5 * stretch / stretch.sum()
    return 255 * np.r_[0, np.cumsum(steps)] / steps.sum() if steps.any() else np.arange(256.0)


def dense_sift(image):
    vectors, places = [], []
    for b in (4, 6, 8, 10):
        radius = int(np.ceil(4 * b / 6))
        down, across = np.gradient(
            ndimage.gaussian_filter(image / 255, b / 6, mode="nearest", radius=radius)
        )
        turn = np.arctan2(down, across)[..., None] * 4 / np.pi
        planes = np.hypot(down, across)[..., None] * np.maximum(
            0, 1 - np.abs((turn - np.arange(8) + 4) % 8 - 4)
        )
        d = np.arange(1 - b, b)
        for axis in (0, 1):
            planes = ndimage.correlate1d(planes, 1 - np.abs(d) / b, axis, mode="nearest")
        w = [np.exp(-0.5 * ((d - b * (i - 1.5)) / (1.5 * b)) ** 2).mean() for i in range(4)]
        for y in range(3 * (10 - b) // 2, len(image) - 3 * b, 3):
            for x in range(3 * (10 - b) // 2, image.shape[1] - 3 * b, 3):
                v = (planes[y::b, x::b][:4, :4] * np.outer(w, w)[..., None]).ravel()
                has_contrast = v.sum() / (3 * b + 1) ** 2 >= 0.005
                v = np.minimum(v / (np.linalg.norm(v) + 1.19e-7), 0.2)
                vectors.append(
                    has_contrast * np.minimum(512 * v / (np.linalg.norm(v) + 1.19e-7), 255) / 255
                )
                places.append((y + 1.5 * b, x + 1.5 * b))
    return np.array(vectors), np.array(places)


def gaussians(image):
    """Each cell's mean and log covariance."""
    vectors, places = dense_sift(image)
    for n, i, j in [(1, 0, 0), (2, 0, 0), (2, 0, 1), (2, 1, 0), (2, 1, 1)]:
        weights = np.maximum(0, 1 - np.abs(n * places / image.shape - 0.5 - [i, j])).prod(axis=1)
        weighted = (vectors * weights[:, None])[weights > 0]
        yield weighted.mean(axis=0), logm(np.cov(weighted.T) + 1e-4 * np.eye(128))


def gold(image):
    cells = []
    for mean, matrix in gaussians(image):
        v = np.r_[mean, np.sqrt(2) * matrix[np.triu_indices(128, 1)], np.diag(matrix)]
        cells.append(np.sign(v) * np.sqrt(np.abs(v) / np.abs(v).sum()))
    return np.concatenate(cells)
