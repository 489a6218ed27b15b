"""The format version in every estimator's pickle."""

from typing import Any

from sklearn.base import BaseEstimator

# Raise this when the pickled state changes, and migrate older states in __setstate__.
_FORMAT_VERSION = 2


class Versioned:
    """A mixin for scikit-learn's `BaseEstimator`."""

    def __getstate__(self) -> dict[str, Any]:
        return {**BaseEstimator.__getstate__(self), "_format_version": _FORMAT_VERSION}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        version = state.pop("_format_version")
        if version > _FORMAT_VERSION:
            raise ValueError(
                f"this {type(self).__name__} was stored in format {version}, and this painfeat "
                f"reads up to format {_FORMAT_VERSION}: upgrade painfeat"
            )
        BaseEstimator.__setstate__(self, state)
