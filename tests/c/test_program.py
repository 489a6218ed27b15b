"""The example `features` as a program: its input, its size and its memory."""

import io
import json
import os
import re
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import painfeat as pf
from painfeat._model.runtime import session_of
from support import examples, signals
from support.c_programs import EXAMPLES, ROOT, lines_of, make
from support.models import recording

# It builds the library, so it starts early.
pytestmark = pytest.mark.install
STORED = ROOT / "tests" / "stored"
MODEL = STORED / "responses-1.onnx"
MANUAL = ROOT / "docs" / "c-library.md"
HEADERS, LIBRARY = f"-I{ROOT}/rust/c/include", ROOT / "target/release/libpainfeat.a"
LINES = [repr(sample) for sample in signals.eda(240, 4).tolist()]
FREED_AT_EXIT = r"""
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include "painfeat.h"

static PainfeatStream *stream;
static void end(void) { painfeat_stream_free(stream); puts(painfeat_version()); }

int main(void) {
    const char *json = "{\"window\":9,\"signals\":[{\"rates\":[4],\"sets\":{\"catch22\":{}}}]}";
    PainfeatRecipe *recipe;
    double samples[100] = {1, 5, 2};
    atexit(end);
    return painfeat_recipe_from_json(json, strlen(json), &recipe) ||
           painfeat_stream_new(recipe, NULL, &stream) || painfeat_push(stream, 0, samples, 100);
}
"""


def run(command, text="", *words):
    ran = subprocess.run([*command, *words], input=text.encode(), capture_output=True)
    return ran.returncode, ran.stdout.decode(), ran.stderr.decode()


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + "\r\n".join(LINES) + "\r\n\r\n",
        "".join(f"  {line}\t\n\n" for line in LINES),
        "".join(f"EDA,{line}\n" for line in LINES),
        "".join(f'"EDA";"{line}";\r' for line in LINES),
    ],
    ids=["windows", "spaces", "named", "quotes and returns"],
)
def test_text_as_people_save_it(features, text):
    clean = run(features, "\n".join(LINES), MODEL)
    assert (clean[0], clean[1].count("\n"), "trained again" in clean[2]) == (0, 4, True)
    assert run(features, text, MODEL) == clean


@pytest.mark.parametrize(
    ("line", "cause"),
    [("5,02", "decimal comma"), ("GSR 5", "number is missing"), ("5" * 2000, "too long")],
    ids=["comma", "name", "long"],
)
def test_a_bad_line_is_named_and_costs_no_earlier_row(features, line, cause):
    status, printed, said = run(features, "\n".join([*LINES[:160], line, *LINES]), MODEL)
    assert (status, printed.count("\n")) == (1, 3)
    assert re.search(f"line 161: .*{cause}", said)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "usage"),
        ([MODEL, "GSR=4"], "usage"),
        ([MODEL, "--rest"], "usage"),
        ([MODEL, "EDA=2"], "needs EDA at 4 Hz or more"),
        ([STORED / "none.onnx"], "No such file"),
        ([STORED], "Is a directory"),
        ([STORED / "forest-1.csv"], "is no ONNX model"),
    ],
)
def test_a_wrong_command(features, words, cause):
    status, printed, said = run(features, "", *words)
    assert (status, printed, cause in said) == (1, "", True)


def test_names_stay_text(features, tmp_path):
    sets = {"hcf": {"features": ["mean"]}}
    named = [{"name": name, "rates": [4], "sets": sets} for name in ("=1+1", 'a,"b"')]
    (tmp_path / "r.json").write_text(json.dumps({"window": 10, "signals": named}))
    text = '=1+1 nan\na,"b" 5\n' * 40
    rows = pd.read_csv(io.StringIO(run(features, text, tmp_path / "r.json")[1]))
    assert list(rows)[3:] == ["'=1+1__mean", 'a,"b"__mean']
    assert rows["quality"][0].startswith("'=1+1_gap")


def test_it_is_one_small_file(features):
    assert Path(features[0]).stat().st_size <= 4e6
    headers = subprocess.run(["readelf", "-lW", *features], capture_output=True, text=True).stdout
    assert ("LOAD" in headers, "INTERP" in headers) == (True, False)


def test_its_memory_is_small_and_flat_over_a_day(features):
    hour = {name: np.tile(recording(0)[name], 15) for name in ("EDA", "BVP")}
    lines, peaks = lines_of(hour, {"EDA": 8, "BVP": 64}).encode(), []
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*features, STORED / "wrist-1.onnx"], **pipes) as process:
        for _ in range(24):
            process.stdin.write(lines)
            status = Path(f"/proc/{process.pid}/status").read_text()
            peaks.append(int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024)
    assert process.returncode == 0
    assert peaks[-1] <= min(8e6, peaks[1] + 2e5)


def test_the_sanitizers_find_no_leak_and_no_error(features, tmp_path):
    program = tmp_path / "features"
    flags = ["-g", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
    sources = [HEADERS, EXAMPLES / "features.c", LIBRARY, "-lm"]
    subprocess.run(["cc", *flags, *sources, "-o", program], check=True)
    samples = {name: recording(0)[name] for name in ("EDA", "BVP")}
    samples["ACC"] = np.random.default_rng(0).normal(0.5, 0.01, (3, 240 * 32))
    text = lines_of(samples, {"EDA": 8, "BVP": 64, "ACC": 32})
    words = [STORED / "wrist-1.onnx", "ACC=32"]
    checked = run([program], text, *words)
    assert checked == run(features, text, *words)
    assert (checked[0], checked[1].count("\n")) == (0, 25)


def test_the_examples_of_the_manual(features, tmp_path):
    blocks = dict(re.findall(r"(?s)```(\w+)\n(.*?)```", MANUAL.read_text("utf-8")))
    (tmp_path / "main.c").write_text(blocks["c"])
    sources = [HEADERS, "main.c", LIBRARY, "-lm", "-lpthread", "-ldl"]
    subprocess.run(["cc", "-std=c99", "-Wall", "-Werror", *sources], cwd=tmp_path, check=True)
    assert run([tmp_path / "a.out"]) == (0, blocks["text"], "")
    (tmp_path / "recipe.json").write_text(blocks["json"])
    status, printed, _ = run(features, "", tmp_path / "recipe.json")
    assert (status, ",EDA__scl,EDA__scr_rate,BVP__hr," in printed) == (0, True)


def test_the_way_onto_a_device(features, tmp_path):
    page = ROOT / "docs" / "device.md"
    examples.follow(page, tmp_path)
    rows, predictions = (step for step in examples.console_steps(page) if step[0].startswith("./"))
    (tmp_path / "features").symlink_to(features[0])
    examples.assert_prints(*rows, tmp_path)

    # `predict` needs ONNX Runtime's headers, which its wheel lacks. The wheel can run C's rows.
    model = tmp_path / "model.onnx"
    table = pd.read_csv(io.StringIO(run(features, (tmp_path / "eda.txt").read_text(), model)[1]))
    X = np.ascontiguousarray(table.iloc[:2, 3:], float)
    classes, probabilities = session_of(model.read_bytes()).run(None, {"features": X})
    found = table.iloc[:2, :3].assign(prediction=classes, probability=probabilities.max(axis=1))
    examples.assert_shows(predictions[1], found.to_csv(index=False))

    if folder := os.environ.get("PAINFEAT_TEST_ONNXRUNTIME"):
        make("predict", f"ONNXRUNTIME={folder}")
        (tmp_path / "predict").symlink_to(EXAMPLES / "predict")
        examples.assert_prints(*predictions, tmp_path)


def test_a_stream_can_be_freed_as_the_program_ends(features, tmp_path):
    (tmp_path / "main.c").write_text(FREED_AT_EXIT)
    subprocess.run(["cc", HEADERS, "main.c", LIBRARY, "-lm"], cwd=tmp_path, check=True)
    assert run([tmp_path / "a.out"]) == (0, f"{pf.__version__}\n", "")
