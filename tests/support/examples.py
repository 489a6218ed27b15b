"""Finds the examples in the docs and docstrings, and runs them."""

import doctest
import os
import re
import shlex
import subprocess
import sysconfig
import textwrap
from contextlib import ExitStack, chdir
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import painfeat as pf
from painfeat._cli import main
from support import papers, signals
from support.layouts import write_biovid, write_wristband

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
#: The pages that a reader follows in an empty folder, and the picture that each draws.
WAYS_IN = {"tutorial.md": "signal.png", "pipeline.md": "pipeline.png", "device.md": "live.png"}
MODULES = [pf, pf.bow, pf.datasets, pf.evaluate, pf.face, pf.fnirs, pf.io, pf.learned, pf.plot]
COMMAND = re.compile(
    r"(?m)^painfeat (?:simulate|extract|evaluate|compare|train|predict|bench --model) .*"
)


def python_blocks(page):
    return re.findall(r"```py\w*\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def console_steps(page):
    """Each command in a page's console blocks, with the output that is shown for it."""
    blocks = "".join(re.findall(r"(?s)```console\n(.*?)```", page.read_text("utf-8")))
    steps = re.findall(r"(?ms)^\$ ([^\n]*)\n(.*?)(?=^\$ |\Z)", blocks)
    assert len(steps) == blocks.count("$ ")
    return steps


def follow(page, folder):
    """Run a page's commands and then its Python. Its programs in C are left to tests/c."""
    for command, shown in console_steps(page):
        if not command.startswith("./"):
            assert_prints(command, shown, folder)
    with chdir(folder):
        try:
            run_session(page.name, "\n".join(python_blocks(page)))
        finally:
            plt.close("all")


def assert_prints(command, shown, folder):
    path = sysconfig.get_path("scripts") + os.pathsep + os.environ["PATH"]
    done = subprocess.run(
        command,
        shell=True,
        cwd=folder,
        env=os.environ | {"PATH": path, "PYTHONUNBUFFERED": "1"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )
    assert done.returncode == 0, done.stdout
    assert_shows(shown, done.stdout)


def assert_shows(shown, printed):
    assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


def without_prose(text):
    return "".join(
        ">>> " + textwrap.indent(example.source, "... ", lambda _: True)[4:] + example.want
        for example in doctest.DocTestParser().get_examples(text)
    )


def on_pages():
    """Each page's Python session, and its commands. The ways in have a test of their own."""
    found = {}
    for page in (page for page in PAGES if page.name not in WAYS_IN):
        found[page.name] = without_prose("\n".join(python_blocks(page)))
        commands = COMMAND.findall(re.sub(r"\\\n *", "", page.read_text("utf-8")))
        found[f"{page.name} commands"] = "".join(f"$ {command}\n" for command in commands)
    return {name: text for name, text in found.items() if text}


def in_docstrings():
    found = {
        f"{module.__name__}.{name}": without_prose(getattr(module, name).__doc__)
        for module in MODULES
        for name in module.__all__
    }
    return {name: text for name, text in found.items() if text}


def assert_passes(name, text, folder):
    """Run a session or commands in a folder with the files that the examples name."""
    with chdir(folder):
        _write_study()
        try:
            (_run_commands if text.startswith("$ ") else run_session)(name, text)
        finally:
            plt.close("all")


def _write_study():
    Path("study").mkdir()
    spans = "subject,start_s,end_s,stage,pain\n"
    for seed in range(3):
        np.savez(f"study/S0{seed}.npz", eda=signals.eda(1200, 8, seed), eda_fs=8)
        spans += f"S0{seed},0,60,rest,0\nS0{seed},75.5,135.5,heat,1\n"
        write_wristband(Path(f"bands/S0{seed}"), seed)
    Path("spans.csv").write_text(spans)
    Path("corrections.csv").write_text("file,start_s,end_s,action\nstudy/S00.npz,10,12,reject\n")
    Path("wristband").mkdir()
    np.savetxt("wristband/EDA.csv", [1.6e9, 4, *signals.eda(400, 4)], "%f")
    np.savetxt("wristband/tags.csv", [1.6e9 + 20, 1.6e9 + 60], "%f")
    np.savez("heart.npz", ecg=signals.ecg(2500, 250), ecg_fs=250)


def run_session(name, text):
    test = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(test)
    assert attempted > 0
    assert failed == 0


def _run_commands(name, text):
    with ExitStack() as stack:
        if "PMHDB" in text:
            stack.enter_context(papers.layouts_and_small_grids())
        elif "PartA" in text:
            write_biovid(Path("PartA"), n_trials=2)
        for line in text.splitlines():
            # The networks would train for minutes here, and have tests of their own.
            short = line.replace(",mlp,cnn,convlstm,autoencoder", " --repeats 1 --jobs 1")
            if "PMHDB" in text and " evaluate " in line:
                short += " --repeats 1 --jobs 1"
            assert main(shlex.split(short.removeprefix("$ painfeat "))) == 0, f"{name}: {line}"
