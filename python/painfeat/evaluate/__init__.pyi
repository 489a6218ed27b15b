# The public names. __init__.py reads this file, and imports each on first use.
from ._classification import classifiers as classifiers, levels as levels
from ._compare import compare as compare, comparison_table as comparison_table
from ._regression import regression as regression
from ._scaling import SubjectScaler as SubjectScaler, scale_by_subject as scale_by_subject
from ._summary import paired_test as paired_test, summary as summary
