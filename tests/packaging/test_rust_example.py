"""The core is a crate that works on its own."""

import json
import subprocess

import pytest

import painfeat as pf
from support import signals


@pytest.mark.install
def test_the_rust_example(root):
    t = signals.times(20, 4)
    x = 5 + signals.response(t, 8, 0.5)
    # With the packages that scripts/test names, its build serves. The core alone would get other
    # features of its dependencies, and be compiled again.
    packages = [f"--package=painfeat-{name}" for name in ("core", "table", "bench", "c")]
    build = ["cargo", "build", "--locked", "--profile=test", "--example=live_eda", *packages]
    messages = subprocess.check_output([*build, "--message-format=json"], cwd=root, text=True)
    artifacts = [json.loads(line) for line in messages.splitlines()]
    (program,) = (each["executable"] for each in artifacts if each.get("executable"))
    lines = "".join(f"{value}\n" for value in x)
    printed = subprocess.run(
        [program, "4"], input=lines, capture_output=True, text=True, check=True
    )
    (scr,) = pf.scr_peaks(x, fs=4)
    assert printed.stdout.splitlines() == [
        f"response of {scr['amplitude']:.2f} µS at {scr['peak']:.2f} s",
        f"window at 0.00 s: mean {x[:40].mean():.3f} µS, ok",
        f"window at 5.00 s: mean {x[20:60].mean():.3f} µS, ok",
        f"window at 10.00 s: mean {x[40:].mean():.3f} µS, ok",
    ]
