"""Runs a snippet in a new interpreter, for what depends on a whole process."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path


def run_python(code, **environment):
    """Give what the code prints. It can import the tests' helper modules."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, "PYTHONPATH": str(Path(__file__).parents[1]), **environment},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert result.returncode == 0, result.stderr
    return result.stdout.strip()
