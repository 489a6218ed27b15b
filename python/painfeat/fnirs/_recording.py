"""The readers fill the recording, so it is defined below them."""

from .._signal.optical import Recording

__all__ = ["Recording"]
