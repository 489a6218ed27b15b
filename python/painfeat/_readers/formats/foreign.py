"""The readers that go through other libraries."""

from .biopac import read_biopac
from .edf import read_edf
from .wfdb import read_wfdb

__all__ = ["read_biopac", "read_edf", "read_wfdb"]
