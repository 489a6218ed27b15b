"""Bag-of-words in NumPy and PyWavelets, with every segment and every distance held at once."""

import numpy as np
import pywt


def descriptors(x, segment_length, step):
    segments = np.lib.stride_tricks.sliding_window_view(x, segment_length, axis=-1)[..., ::step, :]
    z = (segments - segments.mean(-1, keepdims=True)) / segments.std(-1, keepdims=True)
    approximation = pywt.dwt(z, "db3", "symmetric")[0]
    return approximation / np.linalg.norm(approximation, axis=-1, keepdims=True)


def squared_distances(points, words):
    return np.array([np.sum((points - word) ** 2, axis=-1) for word in words]).T


def counts(x, words, segment_length, step):
    nearest = squared_distances(descriptors(x, segment_length, step), words).argmin(axis=1)
    return np.bincount(nearest, minlength=len(words))
