"""Labels and subjects: one value for each window."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray


def as_column(name: str, values: object, length: int) -> NDArray[Any]:
    """Give one value for each window."""
    # NumPy would turn a NaN among strings into the text "nan".
    column = np.asarray(pd.Series(values) if isinstance(values, list) else values)
    if column.shape != (length,):
        raise ValueError(
            f"{name} must have one value for each of the {length} windows, got shape {column.shape}"
        )
    return column


def as_subjects(subjects: object, length: int) -> NDArray[Any]:
    """Give each window's subject."""
    column = as_column("subjects", subjects, length)
    if pd.isna(column).any():
        raise ValueError(f"window {np.argmax(pd.isna(column))} has no subject")
    return column
