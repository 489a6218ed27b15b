"""The public names work with editors, type checkers and pickle."""

import copy
import inspect
import pickle
import re
import subprocess
import sys

import numpy as np
import pytest

import painfeat as pf
from support.examples import MODULES

PUBLIC = [getattr(module, name) for module in MODULES for name in module.__all__]


@pytest.mark.parametrize("cls", [*filter(inspect.isclass, PUBLIC)], ids=lambda cls: cls.__name__)
def test_the_source_of_a_class_can_be_shown(cls):
    assert f"class {cls.__name__}" in inspect.getsource(cls)


def test_pickles_name_no_private_module():
    signal = pf.io.Signal(np.arange(40.0), fs=4)
    functions = list(filter(inspect.isfunction, PUBLIC))
    stored = pickle.dumps([functions, pf.describe("hcf"), pf.io.sliding(signal, 5), pf.HCF(fs=4)])
    assert not re.search(rb"painfeat[.\w]*\._", stored)
    same_functions, features, windows, transformer = pickle.loads(stored)
    assert (same_functions, features, transformer.fs) == (functions, pf.describe("hcf"), 4)
    assert windows.X.tolist() == [list(range(20)), list(range(20, 40))]


class Mine(pf.HCF):
    pass


@pytest.mark.parametrize("duplicate", [copy.copy, copy.deepcopy])
@pytest.mark.parametrize("cls", [pf.HCF, Mine])
def test_copies_keep_their_class(duplicate, cls):
    twin = duplicate(cls(fs=4))
    assert (type(twin), twin.fs) == (cls, 4)


@pytest.mark.install
def test_a_type_checker_finds_misspelt_keywords(tmp_path, root):
    lines = [
        "import painfeat as pf",
        "pf.io.extract('study', window=10, fs=4, features={'hcf': {'features': ['max']}})",
        "pf.hcf(pf.io.Signal(pf.io.read('f')['EDA'].values, fs=4)), pf.HCF(fs=4, min_slope=1)",
        "pf.io.extract('study', windw=10)",
        "pf.HCF(fs=4, scr_metod='slope')",
    ]
    (tmp_path / "user.py").write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", tmp_path / "user.py"]
    printed = subprocess.run(command, cwd=root, capture_output=True, text=True).stdout
    errors = [line.split(":")[1] for line in printed.splitlines() if ": error:" in line]
    assert errors == ["4", "5"], printed
