"""What ``import painfeat`` loads and offers."""

import re

import painfeat as pf
from support.processes import run_python


def test_import_loads_nothing_but_numpy_and_the_standard_library():
    code = """
        import sys, numpy
        before = set(sys.modules)
        import painfeat
        painfeat.hcf([5.0] * 10, fs=4)
        print(*{name.split(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names)
    """
    assert set(run_python(code).split()) - {"numpy"} == {"painfeat"}


def test_every_public_name_loads():
    assert all(getattr(pf, name) for name in pf.__all__)
    assert set(pf.__all__) <= set(dir(pf))
    assert not hasattr(pf, "nonesuch")


def test_an_unknown_simd_level_is_an_error():
    code = """
        import painfeat
        try:
            painfeat.hcf([5.0] * 10, fs=4)
        except ValueError as error:
            print(error)
    """
    assert re.match(r"PAINFEAT_SIMD must be .*baseline.*mmx", run_python(code, PAINFEAT_SIMD="mmx"))
