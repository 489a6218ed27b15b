"""Lets ``python -m painfeat`` stand for the command."""

from ._cli import console

if __name__ == "__main__":
    raise SystemExit(console())
