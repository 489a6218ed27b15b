"""Standardises features within each subject."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import validate_data

from .._engine.arrays import as_floats
from .._sklearn.labels import as_subjects
from .._sklearn.versioned import Versioned
from .._util.pickling import pickled_as
from .._util.types import Floats


def as_table(X: object) -> Floats:
    """Give features as a float64 matrix."""
    table = as_floats(X)
    if table.ndim != 2 or table.shape[1] == 0:
        raise ValueError(f"features must have the shape (windows, features), got {table.shape}")
    return table


def scale_by_subject(X: ArrayLike, subjects: ArrayLike) -> Floats:
    """Give each feature a mean of 0 and an SD of 1 within each subject.

    It reads no label, and no subject's values reach another's, so it can precede leaving subjects
    out. It does read all of a subject's windows: it is an offline method.

    Parameters
    ----------
    X : array-like of shape (windows, features)
        NaN stays NaN. A feature that is constant for a subject becomes 0.
    subjects : array-like of shape (windows,)
        Each window's subject.

    Returns
    -------
    ndarray of shape (windows, features)

    Examples
    --------
    >>> from painfeat.evaluate import scale_by_subject
    >>> scale_by_subject([[1], [3], [10], [30]], ["a", "a", "b", "b"]).ravel().tolist()
    [-1.0, 1.0, -1.0, 1.0]
    """
    table = as_table(X)
    codes, names = pd.factorize(as_subjects(subjects, len(table)))
    scaled = np.empty_like(table)
    for code in range(len(names)):
        with np.errstate(invalid="ignore", divide="ignore"):  # A feature can be all NaN.
            scaler = StandardScaler().set_output(transform="default")
            scaled[codes == code] = scaler.fit_transform(table[codes == code])
    return scaled


# scikit-learn ships no type information.
@pickled_as("painfeat.evaluate")
class SubjectScaler(Versioned, TransformerMixin, BaseEstimator):  # type: ignore[misc]
    """`scale_by_subject` as a pipeline step, which takes the subjects from a column of `X`.

    scikit-learn can drop ``groups`` on the way to a test fold, but never a column. Each call
    standardises by the rows that it is given, so pass all of a subject's windows together.

    Parameters
    ----------
    column : str
        The DataFrame's column of subjects. It is left out of the output.

    Examples
    --------
    >>> import pandas as pd
    >>> from painfeat.evaluate import SubjectScaler
    >>> X = pd.DataFrame({"subject": ["a", "a", "b", "b"], "mean": [1, 3, 10, 30]})
    >>> SubjectScaler().fit_transform(X).ravel().tolist()
    [-1.0, 1.0, -1.0, 1.0]
    """

    def __init__(self, column: str = "subject") -> None:
        self.column = column

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        """Note the columns. Nothing is learned from the values."""
        self._check(X, reset=True)
        return self

    def transform(self, X: pd.DataFrame) -> Floats:
        """Standardise each subject's rows."""
        self._check(X, reset=False)
        names = [name for name in X.columns if name != self.column]
        subjects = as_subjects(X[self.column], len(X))
        if len(alone := pd.Series(subjects).drop_duplicates(keep=False)):
            raise ValueError(
                f"subject {alone.iloc[0]!r} has one window here, whose features would all become "
                "0: pass a subject's windows together"
            )
        return scale_by_subject(X[names], subjects)

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> NDArray[np.object_]:
        """Give the input's columns without the subjects."""
        return np.array([name for name in self.feature_names_in_ if name != self.column], object)

    def _check(self, X: pd.DataFrame, *, reset: bool) -> None:
        if self.column not in getattr(X, "columns", ()):
            raise ValueError(f"X must be a DataFrame with its subjects in column {self.column!r}")
        validate_data(self, X, reset=reset, skip_check_array=True)
