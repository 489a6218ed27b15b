"""Picks the reader for a file, and names the file in its errors."""

import errno
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal, TypeAlias

from .._engine.metadata import RATE_TOLERANCE
from .._signal.names import resolve_all
from .._signal.recording import Recording
from .._util.parameters import as_names
from .formats import bids, e4
from .formats.arrays import read_npy, read_npz
from .formats.foreign import read_biopac, read_edf, read_wfdb
from .formats.header import UNNAMED
from .formats.opensignals import read_opensignals, read_opensignals_h5
from .formats.table import read_biosppy, read_table
from .formats.text import OPENERS, read_text
from .options import ReadOptions, TimeUnit

AnyPath: TypeAlias = str | os.PathLike[str]


def _read_text(path: Path, options: ReadOptions) -> Recording:
    if e4.is_signal_file(path):
        return e4.read_e4(path, options)
    if path.name.lower().endswith(bids.ENDINGS) and path.name.startswith("sub-"):
        return bids.read_bids(path, options)
    text = read_text(path, options.encoding)
    if text.startswith("# OpenSignals"):
        return read_opensignals(text, options)
    if text.startswith("# Simple Text Format"):
        return read_biosppy(text, options)
    return read_table(text, options)


READERS: dict[str, Callable[[Path, ReadOptions], Recording]] = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], _read_text),
    **dict.fromkeys([".edf", ".bdf"], read_edf),
    ".zip": e4.read_e4,
    ".h5": read_opensignals_h5,
    ".npy": read_npy,
    ".npz": read_npz,
    ".acq": read_biopac,
    ".hea": read_wfdb,
}


def read(
    path: AnyPath,
    *,
    signals: str | Iterable[str] | None = None,
    fs: float | None = None,
    time: str | None = None,
    time_unit: TimeUnit | None = None,
    decimal: Literal[".", ","] | None = None,
    empty_rows: Literal["skip", "gap"] | None = None,
    encoding: str = ReadOptions.encoding,
) -> Recording:
    """Read a recording, with EDA in µS wherever the file tells its unit.

    Parameters
    ----------
    path : path
        A CSV, TSV or text table (also .gz or .bz2), .npy, .npz, an Empatica E4 folder or zip, an
        OpenSignals, Shimmer or BIDS physio file, .edf, .bdf, .acq, or a WFDB record's .hea.
    signals : list of str, optional
        The signals to read, by name or by kind, such as ``"EDA"``. The default is all.
    fs : float, optional
        The sampling rate in Hz, for a file that gives none. It must agree with one that does.
    time : str, optional
        A table's time column, if its name is unusual, or ``""`` to go by `fs` alone.
    time_unit : {"s", "ms", "us", "ns", "min", "h"}, optional
        That column's unit, if the file leaves it open.
    decimal : {".", ","}, optional
        A table's decimal mark, if the file leaves it open.
    empty_rows : {"skip", "gap"}, optional
        What an empty row is in a table without a time column: nothing, or a missing sample.
    encoding : str
        The encoding of a text file.

    Returns
    -------
    Recording

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous. The message names the file and the cause.
    """
    names = None if signals is None else tuple(as_names("signals", signals))
    with naming(path):
        return read_with(
            Path(path), ReadOptions(names, fs, time, time_unit, decimal, empty_rows, encoding)
        )


def read_with(path: Path, options: ReadOptions) -> Recording:
    """Read a recording, and keep the signals that were asked for."""
    if not path.exists():
        if not (header := Path(f"{path}.hea")).exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        path = header
    reader = e4.read_e4 if path.is_dir() else READERS.get(format_of(path))
    if reader is None:
        raise ValueError(f"its format is unknown; known endings are {', '.join(sorted(READERS))}")
    recording = reader(path, options)

    signals = recording.signals
    if options.signals and list(signals) == [UNNAMED] and len(options.signals) == 1:
        (name,) = options.signals
        signals = {name: replace(signals[UNNAMED], name=name)}
    elif options.signals:
        units = {name: signal.unit for name, signal in signals.items()}
        signals = {name: signals[name] for name in resolve_all(options.signals, units)}
    if not any(len(signal.values) for signal in signals.values()):
        raise ValueError("it holds no samples")
    rates = sorted({signal.fs for signal in signals.values()})
    if options.fs and all(abs(rate / options.fs - 1) > RATE_TOLERANCE for rate in rates):
        stated = ", ".join(f"{rate:g}" for rate in rates)
        raise ValueError(f"fs is {options.fs:g} Hz, but the file says {stated} Hz")
    return replace(recording, signals=signals)


def format_of(path: Path) -> str:
    """Give the ending that tells a file's format, under any compression."""
    ending = path.suffix.lower()
    inner = Path(path.stem).suffix.lower()
    return inner if ending in OPENERS and READERS.get(inner) is _read_text else ending


def stem_of(path: Path) -> str:
    """Give a file's name without its format's ending."""
    return Path(path.stem).stem if path.suffix.lower() in OPENERS else path.stem


@contextmanager
def naming(path: AnyPath) -> Iterator[None]:
    """Turn whatever a damaged file makes a reader raise into a ValueError that names it."""
    try:
        yield
    except (ImportError, MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"{path}: {cause_of(error)}") from error


def cause_of(error: BaseException) -> str:
    """Word an error as one line."""
    text = " ".join(str(error).splitlines())
    if isinstance(error, OSError) and error.strerror:
        # Name the file, as it can be a companion of the one that was given, such as a WFDB .dat.
        return error.strerror + (f" ({Path(error.filename).name})" if error.filename else "")
    if type(error) in (ValueError, LookupError, ImportError):
        return text
    return f"it cannot be read ({type(error).__name__}: {text})"
