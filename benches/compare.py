"""Times painfeat beside its peers, and prints the tables that docs/speed.md draws on.

Run it on an idle machine. The memory figures need Linux and 2 GB of temporary disk space.
"""

import argparse
import platform
from importlib import import_module
from importlib.metadata import version

import painfeat as pf

FAMILIES = [
    "eda",
    "sympathetic",
    "catch22",
    "bow",
    "fnirs",
    "cardiac",
    "rows",
    "stream",
    "model",
    "face",
    "files",
    "threads",
    "breadth",
]
HEADER = ["Measure", "painfeat", "Compared with", "Ratio"]


def main() -> None:
    """Print the versions and one table for each family."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=FAMILIES, help="time one family")
    only = parser.parse_args().only
    print(f"{platform.machine()}, {pf.simd_level()}, Python {platform.python_version()}")
    for family in [only] if only else FAMILIES:
        module = import_module(f"compare_{family}")
        versions = (f"{name} {version(name)}" for name in ["painfeat", "numpy", *module.PEERS])
        print(f"\n{family}: {', '.join(versions)}\n")
        header = getattr(module, "HEADER", HEADER)
        print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
        module.run()


if __name__ == "__main__":
    main()
