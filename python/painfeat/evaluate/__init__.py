"""The pain literature's protocols, over scikit-learn. Every result is a tidy DataFrame."""

from ._classification import classifiers, levels
from ._compare import compare, comparison_table
from ._regression import regression
from ._scaling import SubjectScaler, scale_by_subject
from ._summary import paired_test, summary

__all__ = [
    "SubjectScaler",
    "classifiers",
    "compare",
    "comparison_table",
    "levels",
    "paired_test",
    "regression",
    "scale_by_subject",
    "summary",
]
