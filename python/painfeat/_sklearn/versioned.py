"""The estimators' base classes, which put a format version in every pickle."""

from typing import Any

from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags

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


# scikit-learn ships no types, and under an untyped base mypy accepts any keyword for a dataclass.
MYPY = False
if MYPY:

    class VersionedTransformer(Versioned):
        def __getattr__(self, name: str) -> Any: ...  # noqa: ANN401
        def __sklearn_tags__(self) -> Tags: ...

    class VersionedClassifier(VersionedTransformer): ...

else:

    class VersionedTransformer(Versioned, TransformerMixin, BaseEstimator):
        """The base of the transformers. Each is a dataclass, whose fields are its parameters."""

    class VersionedClassifier(Versioned, ClassifierMixin, BaseEstimator):
        """The base of the classifiers, which are dataclasses too."""
