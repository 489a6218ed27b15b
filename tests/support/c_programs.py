"""Builds and runs the examples of the C library."""

import io
import json
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd

ROOT = Path(__file__).parents[2]
EXAMPLES = ROOT / "examples" / "c"
#: The command of another target's `features`, which scripts/test-c sets.
FOREIGN = shlex.split(os.environ.get("PAINFEAT_TEST_FEATURES", ""))


def make(*words):
    built = subprocess.run(["make", "-C", EXAMPLES, *words], capture_output=True, text=True)
    assert built.returncode == 0, built.stderr
    assert "warning" not in built.stderr


def lines_of(samples, rates):
    """Give a line for each sample, in the order of their times."""
    times, lines = [], []
    for name, values in samples.items():
        prefix = f"{name} " if len(samples) > 1 else ""
        lines += [prefix + " ".join(map(repr, each)) for each in np.atleast_2d(values).T.tolist()]
        times.append(np.arange(np.shape(values)[-1]) / rates[name])
    return "".join(lines[at] + "\n" for at in np.argsort(np.concatenate(times), kind="stable"))


def rows_of(command, recipe, samples, rates, rest=None, state_rates=False):
    """Give the table that `features` prints, in C or in JavaScript."""
    stated = rates if state_rates else {}
    is_javascript = command[0] == "node"
    if is_javascript:
        options = [json.dumps({"ratesHz": stated} | ({"restS": rest} if rest else {}))]
    else:
        options = [f"{name}={fs}" for name, fs in stated.items()]
        options += ["--rest", ",".join(map(str, rest))] if rest else []
    lines = lines_of(samples, rates)
    ran = subprocess.run([*command, recipe, *options], input=lines, capture_output=True, text=True)
    assert ran.returncode == 0, ran.stderr
    if is_javascript:
        table = pd.DataFrame(map(json.loads, ran.stdout.splitlines()))
    else:  # An older pandas would not round the last digit correctly.
        table = pd.read_csv(io.StringIO(ran.stdout), dtype=object, keep_default_na=False)
    return table.astype({name: float for name in table if name != "quality"})
