"""From a BioVid-sized folder of synthetic files to a table, beside merely reading it."""

import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv

import painfeat as pf
from measure import race, report, report_speed

PEERS = ["pandas", "polars", "pyarrow"]
SUBJECTS = 87
LEVELS = ["BL1", "PA1", "PA2", "PA3", "PA4"]

# A new process's peak, as this one's would count the tables that it wrote.
COMMAND = """
import sys
from painfeat._cli import main
assert main(sys.argv[1:]) == 0
print(*(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def write_folder(folder: Path) -> list[Path]:
    """Write 100 trials for each subject, with 7 digits a value."""
    rng, files = np.random.default_rng(0), []
    for subject in range(SUBJECTS):
        name = f"{subject:06}_w_30"
        (folder / name).mkdir()
        study = pf.datasets.make_heat_pain(1, fs=512, random_state=subject)
        for trial, (gsr, level) in enumerate(zip(study.X, study.y, strict=True), 1):
            columns = {
                "time": np.arange(len(gsr)) * 10**6 // 512 + 1641,
                "gsr": gsr.round(6),
                "ecg": rng.normal(0, 300, len(gsr)).round(4),
                "emg_trapezius": rng.normal(0, 30, len(gsr)).round(5),
                "emg_corrugator": 0,
                "emg_zygomaticus": 0,
            }
            files.append(folder / name / f"{name}-{LEVELS[level]}-{trial:03}_bio.csv")
            pl.DataFrame(columns).write_csv(files[-1], separator="\t")
    return files


def extract(inputs: list[Path], output: Path, *options: str) -> float:
    """Run the whole command, and give its peak megabytes."""
    settings = ["--signal", "gsr", "--features", "hcf,catch22", "-o", output, *options]
    command = [sys.executable, "-c", COMMAND, "extract", *inputs, *settings]
    return int(subprocess.run(command, check=True, capture_output=True).stdout) * 1024 / 1e6


def each(read: Callable[[Path], object], files: list[Path]) -> Callable[[], None]:
    """Give a loop that reads the files and keeps nothing."""

    def loop() -> None:
        for file in files:
            read(file)

    return loop


def run() -> None:
    """Print the rows."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch, "biosignals_raw"), Path(scratch, "features.csv")
        folder.mkdir()
        files = write_folder(folder)
        every, one, loop = race(
            partial(extract, [folder], output),
            partial(extract, [folder], output, "--jobs", "1"),
            each(partial(pd.read_csv, sep="\t"), files),
            rounds=3,
        )
        peer = "a `pandas.read_csv` loop"
        report_speed(f"`painfeat extract`, {len(files):,} files, all cores", every, peer, loop)
        report_speed("The same, one thread", one, peer, loop)

        tenth = sorted(folder.iterdir())[: SUBJECTS // 10 + 1]
        few, many = extract(tenth, output), extract([folder], output)
        report("Peak memory", f"{many:.0f} MB", f"{100 * len(tenth)} files: {few:.0f} MB")

        needed = ["time", "gsr"]
        readers: dict[str, Callable[[Path], object]] = {
            "pandas": partial(pd.read_csv, sep="\t", usecols=needed),
            "polars": partial(pl.read_csv, separator="\t", columns=needed),
            "pyarrow": partial(
                pyarrow.csv.read_csv,
                parse_options=pyarrow.csv.ParseOptions(delimiter="\t"),
                convert_options=pyarrow.csv.ConvertOptions(include_columns=needed),
            ),
        }
        ours = partial(pf.io.read, signals="gsr", fs=512)
        own, *others = race(*(each(read, files[:200]) for read in [ours, *readers.values()]))
        for name, seconds in zip(readers, others, strict=True):
            report_speed("`io.read`, two columns of one file", own / 200, name, seconds / 200)
