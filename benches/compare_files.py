"""From a BioVid-sized folder of synthetic files to a table, beside merely reading it."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

# Polars reads this once, as it is imported.
os.environ.setdefault("POLARS_MAX_THREADS", "1")

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.csv

import painfeat as pf
from measure import race, report, report_speed
from painfeat._cli.arguments import parser
from painfeat._cli.extract import settings_of
from painfeat._pipeline.extraction import Extraction, find_files
from painfeat._pipeline.store import write_features

PEERS = ["pandas", "polars", "pyarrow"]
SUBJECTS = 87
LEVELS = ["BL1", "PA1", "PA2", "PA3", "PA4"]

# A new process's peak, as this one's would count the tables that it wrote.
COMMAND = """
from painfeat._cli import console
assert console() == 0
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


def write_plain_folder(folder: Path) -> list[Path]:
    """Write ten minutes of four signals at 100 Hz for each of 200 people."""
    files = [folder / f"S{subject:03}.csv" for subject in range(200)]
    for subject, file in enumerate(files):
        write_recording(file, 60_000, subject)
    return files


def write_recording(path: Path, rows: int, seed: int) -> None:
    """Write a time, EDA and three other signals at 100 Hz."""
    rng = np.random.default_rng(seed)
    eda = pf.datasets.make_heat_pain(1, 1, fs=100, duration=60, random_state=seed).X[0]
    columns = {
        "time": np.arange(rows) / 100,
        "gsr": np.resize(np.r_[eda, eda[::-1]], rows).round(6),
    }
    columns |= {name: rng.normal(0, 30, rows).round(4) for name in ("ecg", "emg", "resp")}
    pl.DataFrame(columns).write_csv(path)


def extract(inputs: list[Path], output: Path, *options: str) -> float:
    """Run the whole command, and give its peak megabytes."""
    settings = ["--signal", "gsr", "-o", output, *options]
    command = [sys.executable, "-c", COMMAND, "extract", *inputs, *settings]
    return int(subprocess.run(command, check=True, capture_output=True).stdout) * 1024 / 1e6


def each(read: Callable[[Path], object], files: list[Path]) -> Callable[[], None]:
    """Give a loop that reads the files and keeps nothing."""

    def loop() -> None:
        for file in files:
            read(file)

    return loop


def folder_to_table(title: str, folder: Path, files: list[Path], sep: str, *options: str) -> None:
    """Time the command on one core and on two, beside a loop that only reads."""
    command = partial(extract, [folder], folder.with_name("features.csv"), *options, "--jobs")
    one, two, loop = race(
        partial(command, "1"),
        partial(command, "2"),
        each(partial(pd.read_csv, sep=sep), files),
        rounds=3,
    )
    report_speed(f"`painfeat extract`, {title}, one core", one, "a `pandas.read_csv` loop", loop)
    report_speed("The same, two cores", two, "one core", one)


def small_files(folder: Path) -> None:
    """Time `io.extract` on 2,000 files of a clock and EDA, beside a loop that only reads."""
    for title, fs, seconds, window in [("2,816", 512, 5.5, 5.5), ("240", 4, 60, 10)]:
        (study := folder / title).mkdir(parents=True)
        files = [study / f"P{number:04}.csv" for number in range(2000)]
        trials = pf.datasets.make_heat_pain(20, fs=fs, duration=seconds, random_state=2).X
        for file, eda in zip(files, trials, strict=True):
            times = np.arange(len(eda)) / fs
            pl.DataFrame({"time": times.round(6), "EDA": eda.round(6)}).write_csv(file)
        spans = {"subject": [file.stem for file in files], "start_s": 0, "end_s": seconds}
        table = partial(pf.io.extract, study, window=window)
        one, two, labelled, loop = race(
            partial(table, n_jobs=1),
            partial(table, n_jobs=2),
            partial(table, n_jobs=1, labels=pd.DataFrame(spans | {"level": 1})),
            each(pd.read_csv, files),
            rounds=5,
        )
        theirs = "a `pandas.read_csv` loop"
        report_speed(f"`io.extract`, 2,000 files of {title} rows", one, theirs, loop)
        report_speed("The same, two threads", two, "one", one)
        report_speed("The same with labels, one thread", labelled, theirs, loop)


def two_columns(title: str, files: list[Path], sep: str) -> None:
    """Time reading the clock and EDA."""
    needed = ["time", "gsr"]
    readers: dict[str, Callable[[Path], object]] = {
        "pandas": partial(pd.read_csv, sep=sep, usecols=needed),
        "polars": partial(pl.read_csv, separator=sep, columns=needed),
        "pyarrow": partial(
            pyarrow.csv.read_csv,
            read_options=pyarrow.csv.ReadOptions(use_threads=False),
            parse_options=pyarrow.csv.ParseOptions(delimiter=sep),
            convert_options=pyarrow.csv.ConvertOptions(include_columns=needed),
        ),
    }
    ours = partial(pf.io.read, signals="gsr", fs=512 if sep == "\t" else None)
    our_seconds, *others = race(
        *(each(read, files) for read in [ours, *readers.values()]), rounds=5
    )
    for name, seconds in zip(readers, others, strict=True):
        report_speed(
            f"`io.read`, two columns of {title}",
            our_seconds / len(files),
            name,
            seconds / len(files),
        )


def writing(scratch: Path) -> None:
    """Time the writing alone, of rows that are ready."""
    recording = scratch / "slow.npz"
    eda = pf.datasets.make_heat_pain(20, 20, fs=4, duration=60).X.ravel()
    np.savez(recording, gsr=np.resize(eda, 200_119), fs=4)
    words = ["extract", str(recording), "--window", "30", "--hop", "0.25", "--keep-flagged"]
    arguments = parser().parse_args([*words, "-o", str(scratch / "wide.csv")])
    extraction = Extraction(
        find_files(arguments.inputs, None), arguments.labels, settings_of(arguments)
    )
    results = list(extraction.run(1))
    paths = [scratch / "wide.csv", scratch / "wide.parquet"]
    as_csv, as_parquet = race(
        *(partial(write_features, path, extraction, results) for path in paths), rounds=5
    )
    report_speed("Writing 200,000 rows of `hcf` as CSV", as_csv, "as Parquet", as_parquet)


def memory(scratch: Path) -> None:
    """Give the peak for long files, beside the one signal that is kept of each."""
    for rows in (1_400_000, 14_000_000):
        write_recording(file := scratch / "long.csv", rows, 0)
        peak = extract([file], scratch / "features.csv", "--window", "10", "--jobs", "1")
        title = f"Peak memory, a CSV of {file.stat().st_size / 1e6:.0f} MB"
        report(title, f"{peak:.0f} MB", f"its EDA: {8 * rows / 1e6:.0f} MB")


def run() -> None:
    """Print the rows."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (biovid := scratch / "biosignals_raw").mkdir()
        (plain := scratch / "plain").mkdir()
        trials = write_folder(biovid)
        folder_to_table(f"{len(trials):,} trials", biovid, trials, "\t")
        folder_to_table("200 plain files", plain, write_plain_folder(plain), ",", "--window", "10")
        two_columns("a trial", trials[:200], "\t")
        small_files(scratch / "small")
        write_recording(long := scratch / "long.csv", 2_000_000, 0)
        two_columns("2 million rows of five", [long], ",")
        pl.read_csv(long, columns=["time", "gsr"]).write_csv(narrow := scratch / "narrow.csv")
        two_columns("2 million rows of two", [narrow], ",")
        writing(scratch)
        memory(scratch)
