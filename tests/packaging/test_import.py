"""The package as a whole: its import, its command, and what earlier versions stored."""

import json
import pickle
import re
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pytest

import painfeat as pf
from painfeat._cli import main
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


def test_the_command_gives_its_version_and_its_help(capsys):
    with pytest.raises(SystemExit):
        main(["--version"])
    assert capsys.readouterr().out == f"painfeat {version('painfeat')}\n"
    assert main([]) == 0
    assert "demo" in capsys.readouterr().out


def test_the_demo_scores_synthetic_data_above_chance(capsys):
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    assert "synthetic" in printed
    assert re.search(r"Throughput: [\d,]+ windows/s", printed)
    assert 0.75 < float(re.search(r"Accuracy: ([\d.]+)", printed)[1]) < 1


def test_the_benchmark_reports_each_family(capsys):
    options = ["--fs", "40", "--window", "10", "--threads", "1"]
    assert main(["bench", *options, "--features", "bag_of_words,hrv", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert (report["samples"], report["threads"], report["simd"]) == (400, 1, pf.simd_level())
    words, heart = report["families"].values()
    assert 0 < words["latency_median_us"] <= words["latency_p99_us"]
    assert words["real_time_factor"] == pytest.approx(10 * words["windows_per_s"])
    assert words["peak_memory_mb"] > 8  # The batch alone.
    assert "at least 50 Hz" in heart["skipped"]
    assert main(["bench", "--window", "1e9"]) == 1


def stored(name):
    return pickle.loads((Path(__file__).parent / "stored" / name).read_bytes())


def test_an_hcf_stored_in_format_1_opens_whole():
    transformer = stored("hcf-1.pickle")
    expected = pf.HCF(
        fs=4, features=["mean", "scr_count"], channel_names=["left", "right"], scr_method="slope"
    )
    assert transformer.get_params() == expected.get_params()
    step = np.repeat([5, 5.5], 20)
    table = transformer.transform(np.array([[step, step[::-1] + 1]]))
    assert table.to_dict("records") == [
        {"left__mean": 5.25, "left__scr_count": 1, "right__mean": 6.25, "right__scr_count": 0}
    ]


def test_a_catch22_stored_in_format_1_opens_whole():
    transformer = stored("catch22-1.pickle")
    expected = pf.Catch22(features=["stretch_high"], catch24=True, edition="0.4")
    assert transformer.get_params() == expected.get_params()
    assert transformer.get_feature_names_out().tolist() == ["stretch_high", "mean", "std"]
    row = transformer.transform(np.array([[0, 0, 0, 1, 1, 1, 0, 0, 0, 0]]))[0]
    assert row == pytest.approx([4, 0.3, (2.1 / 9) ** 0.5])


def test_a_bag_of_words_stored_in_format_1_opens_whole():
    transformer, distance, kernel = stored("bag-of-words-1.pickle")
    rise, fall = np.arange(8), np.arange(8)[::-1]
    table = transformer.transform([[np.concatenate([rise, rise, fall])]])
    assert table.to_dict("records") == [{"ch0__word_0": 2, "ch0__word_1": 1}]
    assert (distance, kernel) == (pf.bow.Distance("intersection"), pf.bow.Kernel("chi_squared", 2))
