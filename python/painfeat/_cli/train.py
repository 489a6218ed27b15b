"""``painfeat train``."""

from argparse import Namespace

import pandas as pd

from .. import evaluate
from .._model.model import Model
from .._pipeline.load import read_features
from .._pipeline.store import check_output
from .._pipeline.table_sets import TableSets
from .messages import say
from .scoring import table_section, target_of
from .sections import Section, first_few


def run(arguments: Namespace) -> int:
    """Fit and store the model, and print its score."""
    if arguments.scale:
        raise ValueError(
            "--scale reads a subject's whole recording, which a live model does not have: give "
            "--calibrate 120, or --calibrate stage=rest"
        )
    check_output(arguments.output, [arguments.table], (".onnx",))
    table = read_features(arguments.table)
    features = TableSets(table.columns, table.attrs.get("painfeat")).features
    model = evaluate.train(
        table,
        target_of(table, arguments.target, set(features)),
        features=arguments.features,
        model=arguments.model,
        regression=arguments.regression,
        calibrate=arguments.calibrate,
        balanced=not arguments.unbalanced,
        tune=arguments.tune,
        top=arguments.top,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
        scheduler=arguments.scheduler,
    )
    model.save(arguments.output)
    if left_out := len(table) - model.recipe["scores"]["windows"]:
        causes = "are flagged or have no label"
        if arguments.calibrate:
            causes = f"calibrate, {causes}"
        say(f"{left_out:,} of {len(table):,} windows {causes}, and are left out")
    print(_summary(model).text())
    say(f"{arguments.output}: for research only, not a medical device")
    return 0


def _summary(model: Model) -> Section:
    recipe = model.recipe
    scores, columns, classes = recipe["scores"], recipe["columns"], recipe["classes"]
    kind = f"Classes: {', '.join(map(str, classes))}." if classes else "A regression."
    lines = [f"{kind} Windows of {recipe['window']:g} s.", f"Columns: {first_few(columns, 5)}."]
    if scores["subjects"] > 1:
        lines.append("Means over subjects, each predicted by a model trained without them.")
    if "p" in scores:
        metric = "balanced_accuracy" if classes else "mae"
        lines.append(f"low to high is the 95 % interval of {metric}. p tests it against chance.")
    return table_section(f"{recipe['target']}, by {recipe['model']}", lines, pd.DataFrame([scores]))
