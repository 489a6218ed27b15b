"""The core is a crate that works on its own."""

import subprocess

import pytest

import painfeat as pf
from support import signals


@pytest.mark.install
def test_the_rust_example(root):
    t = signals.times(20, 4)
    x = 5 + signals.response(t, 8, 0.5)
    # As `cargo test` built it.
    command = [
        "cargo",
        "run",
        "--quiet",
        "--locked",
        "--profile",
        "test",
        "--package",
        "painfeat-core",
    ]
    command += ["--example", "live_eda", "4"]
    lines = "".join(f"{value}\n" for value in x)
    printed = subprocess.run(
        command, cwd=root, input=lines, capture_output=True, text=True, check=True
    )
    (scr,) = pf.scr_peaks(x, fs=4)
    assert printed.stdout.splitlines() == [
        f"response of {scr['amplitude']:.2f} µS at {scr['peak']:.2f} s",
        f"window at 0.00 s: mean {x[:40].mean():.3f} µS, ok",
        f"window at 5.00 s: mean {x[20:60].mean():.3f} µS, ok",
        f"window at 10.00 s: mean {x[40:].mean():.3f} µS, ok",
    ]
