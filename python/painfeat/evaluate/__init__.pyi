# The public names. __init__.py reads this file, and imports each on first use.
from ._analyses import (
    anova as anova,
    discriminant_functions as discriminant_functions,
    importance as importance,
    post_hoc as post_hoc,
)
from ._calibrating import calibrate as calibrate
from ._classification import classifiers as classifiers, levels as levels
from ._compare import compare as compare, comparison_table as comparison_table
from ._regression import regression as regression
from ._scaling import SubjectScaler as SubjectScaler, scale_by_subject as scale_by_subject
from ._scores import (
    chance as chance,
    confusion as confusion,
    same_windows as same_windows,
    score as score,
)
from ._significance import against_chance as against_chance
from ._summary import by_cluster as by_cluster, paired_test as paired_test, summary as summary
from ._training import train as train
