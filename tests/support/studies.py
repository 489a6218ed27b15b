"""A small synthetic table of features for the protocols."""

from typing import ClassVar

import numpy as np
from sklearn.base import BaseEstimator

SUBJECTS = np.repeat(list("abcdef"), 36)
Y = np.tile(np.repeat([0, 1, 2], 12), 6)
X = np.random.default_rng(0).normal(size=(216, 3)) + Y[:, None] * [1, 0.5, 0]
ONE = {"n_jobs": 1}


class Spy(BaseEstimator):
    """Notes the rows of each fold, whose numbers are the first feature."""

    folds: ClassVar = []

    def __init__(self, unused=None):
        self.unused = unused

    def fit(self, X, y):
        self.train_ = X[:, 0].astype(int)
        return self

    def predict(self, X):
        self.folds.append((self.train_, X[:, 0].astype(int)))
        return np.zeros(len(X))


def folds_of(protocol, /, **settings):
    Spy.folds.clear()
    protocol(np.c_[np.arange(216), X], Y, SUBJECTS, scale=False, **settings, **ONE)
    assert Spy.folds
    return Spy.folds
