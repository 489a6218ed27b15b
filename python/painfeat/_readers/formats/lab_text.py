"""The text exports of LabChart and AcqKnowledge."""

from .biopac import ACQKNOWLEDGE, read_acqknowledge
from .labchart import LABCHART, read_labchart

__all__ = ["ACQKNOWLEDGE", "LABCHART", "read_acqknowledge", "read_labchart"]
