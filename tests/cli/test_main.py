"""The commands that need no files: help, ``demo`` and ``bench``."""

import json
import re
from importlib.metadata import version

import pytest

import painfeat as pf
from painfeat._cli import main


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
    assert words["peak_memory_mb"] > 8  # The batch alone.
    assert "at least 50 Hz" in heart["skipped"]
    assert main(["bench", "--window", "1e9"]) == 1
