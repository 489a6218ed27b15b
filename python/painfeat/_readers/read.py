"""Picks the reader for a file, and names the file in its errors."""

import errno
import gzip
import os
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from os.path import basename, normpath, splitext
from pathlib import Path
from typing import Literal, TypeAlias

from .._core import (
    STANDARD_UNITS,
    UNNAMED,
    WORDS_BY_KIND,
    has_rows_of_numbers,
    listed,
    read_hrm,
    read_plain_file,
    read_text_file,
    resolve,
    resolve_all,
    standard_spelling,
    text_format,
)
from .._engine.metadata import RATE_TOLERANCE
from .._engine.views import STOP
from .._signal import optical
from .._signal.recording import Recording, Signal, events_of_channel, joined_events, standardised
from .._util.arg_names import arg_name
from .._util.parameters import as_names
from .._util.types import AnyPath
from .formats import arrow, bids, biopac, e4, hitachi
from .formats.arrays import read_npy, read_npz
from .formats.brainvision import read_brainvision
from .formats.edf import read_edf
from .formats.embrace import read_embrace
from .formats.homer import read_homer
from .formats.matlab import read_mat
from .formats.opensignals import read_opensignals_h5
from .formats.optical import as_signals, without_dark_channels
from .formats.snirf import read_snirf
from .formats.table import as_recording, read_table
from .formats.wfdb import read_wfdb
from .formats.xdf import read_xdf
from .options import ReadOptions, TimeUnit
from .text import workbook
from .text.decoding import OPENERS, Text

#: A file gives one recording, or one for each of its subjects.
Recordings: TypeAlias = Recording | list[Recording]


def _read_text(path: Path, options: ReadOptions) -> Recordings:
    if bids.is_recording(path):
        return bids.read_bids(path, options)
    if not options.encoding and (recordings := read_plain_file(path, options, STOP.get())):
        return list(map(as_recording, recordings))
    text = Text.of(path, options.encoding)
    match text_format(text.start):
        case "e4":
            return e4.read_e4([path], options)
        case "hitachi":
            return _read_fnirs(path, options)
    return list(map(as_recording, read_text_file(text, path.stem, options)))


def _read_hrm(path: Path, options: ReadOptions) -> Recordings:
    return as_recording(read_hrm(Text.of(path, options.encoding).whole()))


def _read_sheet(path: Path, options: ReadOptions) -> Recordings:
    text = workbook.sheet_text(path, options.sheet, has_rows_of_numbers)
    if text_format(text.start.replace("\t", ",")) == "e4":
        raise ValueError("it is an Empatica E4 file that was saved as a workbook: give its .csv")
    return read_table(text, options)


def _read_folder(path: Path, options: ReadOptions) -> Recordings:
    files = sorted(file for file in path.iterdir() if file.is_file())
    if any(map(e4.part_of, files)):
        return e4.read_e4(files, options)
    avro = [file for file in files if file.suffix == ".avro"] or sorted(path.rglob("*.avro"))
    if avro:
        return read_embrace([file for file in avro if file.name[0] != "."], options)
    raise ValueError(
        "it is a folder, and not one Empatica export (as with an E4's EDA.csv): name one file in it"
    )


def _read_fnirs(path: Path, options: ReadOptions) -> Recordings:
    return as_signals(read_optical_as_asked(path, options))


def read_optical_as_asked(path: Path, options: ReadOptions) -> optical.Recording:
    """Read an fNIRS file by the options that all formats share."""
    takes_every_mark = (options.events_from or "").lower() == hitachi.MARK.lower()
    return read_optical(path, "onsets" if takes_every_mark else None, options.encoding)


TEXT_ENDINGS = (".csv", ".tsv", ".tab", ".txt")
_OPTICAL = {".snirf": read_snirf, ".nirs": read_homer}
READERS: dict[str, Callable[[Path, ReadOptions], Recordings]] = {
    **dict.fromkeys(TEXT_ENDINGS, _read_text),
    **dict.fromkeys(workbook.ENDINGS, _read_sheet),
    **dict.fromkeys(arrow.ENDINGS, arrow.read_arrow),
    **dict.fromkeys([".edf", ".bdf"], read_edf),
    **dict.fromkeys(_OPTICAL, _read_fnirs),
    ".zip": e4.read_zip,
    ".avro": lambda path, options: read_embrace([path], options),
    ".h5": read_opensignals_h5,
    ".hrm": _read_hrm,
    ".npy": read_npy,
    ".npz": read_npz,
    ".mat": read_mat,
    ".acq": biopac.read_biopac,
    ".hea": read_wfdb,
    ".vhdr": read_brainvision,
    ".xdf": read_xdf,
}
#: The formats whose tables have titles, and so can have a column of subjects or of worded events.
TABLES = {*TEXT_ENDINGS, *workbook.ENDINGS, *arrow.ENDINGS}


def read(
    path: AnyPath,
    *,
    signals: str | Iterable[str] | None = None,
    fs: float | None = None,
    time: str | None = None,
    time_unit: TimeUnit | None = None,
    decimal: Literal[".", ","] | None = None,
    empty_rows: Literal["skip", "gap"] | None = None,
    encoding: str | None = None,
    unit: str | None = None,
    events_from: str | None = None,
    sheet: str | None = None,
    subject: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Recording:
    """Read a recording, with EDA in µS wherever the file tells its unit.

    Parameters
    ----------
    path : path
        A table (.csv, .tsv, .txt, also as .gz or .bz2; .xlsx, .parquet, .feather), .npy, .npz,
        .mat, an Empatica E4 or EmbracePlus folder, an OpenSignals, Shimmer, LabChart,
        AcqKnowledge or BIDS physio file, .edf, .bdf, .acq, .vhdr, .xdf, a WFDB record's .hea,
        or an fNIRS file: .snirf, .nirs or a Hitachi table.
    signals : list of str, optional
        The signals to read, by name or by kind, such as ``"EDA"``. The default is all.
        ``"IBI"`` takes a list of numbers for the intervals between beats.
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
    encoding : str, optional
        The encoding of text that is none of UTF-8, UTF-16 with its mark and Windows-1252.
    unit : str, optional
        The unit of the one signal that is read, such as ``"kOhm"``, if the file gives none that
        is understood. For one of several, write ``"GSR=kOhm"``.
    events_from : str, optional
        A trigger or light channel. The events are then where it leaves its resting level.
        Several have commas between them.
    sheet : str, optional
        A workbook's sheet, if several hold tables.
    subject : str, optional
        Whose rows to read, in a file that holds several people.
    columns : dict, optional
        What a column or channel is, by its name: ``"subject"``, ``"time"``, ``"events"``,
        ``"intervals"``, ``"ignore"``, or a kind such as ``"EDA"``, which becomes its name.

    Returns
    -------
    Recording

    Raises
    ------
    ValueError
        If the file is damaged or ambiguous. The message names the file and the cause.
    """
    names = None if signals is None else tuple(as_names("signals", signals))
    options = ReadOptions.among(locals() | {"signals": names, "timezone": None})
    with naming(path):
        recordings = {recording.subject: recording for recording in read_all(Path(path), options)}
        if subject is None and len(recordings) == 1:
            return recordings.popitem()[1]
        if subject in recordings:
            return recordings[subject]
        if any(recordings):
            raise ValueError(f"it has the subjects {listed(recordings)}: name one as subject")
        raise ValueError("it has no column of several subjects")


def read_all(path: Path, options: ReadOptions) -> list[Recording]:
    """Read each subject's recording in a file, and keep the signals that were asked for."""
    if not path.exists():
        header = Path(f"{path}.hea")  # A WFDB record is named without its ending.
        if not header.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        path = header
    ending = format_of(path)
    reader = _read_folder if path.is_dir() else READERS.get(ending)
    if reader is None and path.with_suffix(".hea").exists():
        raise ValueError(f"it is part of a WFDB record: give its header, {path.stem}.hea")
    if reader is None:
        raise ValueError(f"its format is unknown; known endings are {', '.join(sorted(READERS))}")
    recordings = reader(path, options)
    if isinstance(recordings, Recording):
        recordings = [recordings]
    return [apply_options(recording, options, ending in TABLES) for recording in recordings]


def is_fnirs(path: Path) -> bool:
    """Tell a SNIRF or Homer file by its ending, and a Hitachi table by its first lines."""
    ending = format_of(path)
    if ending not in TEXT_ENDINGS:
        return ending in _OPTICAL
    try:
        return text_format(Text.peek(path)) == "hitachi"
    except Exception:  # Its reader will say what is wrong with it.
        return False


def read_optical(
    path: Path,
    marks: hitachi.Marks | None,
    encoding: str | None = None,
    probes: Iterable[Path] = (),
) -> optical.Recording:
    """Read an fNIRS file, with its measurements grouped by channel."""
    ending = format_of(path)
    if ending in TEXT_ENDINGS:
        texts = [Text.of(file, encoding).whole() for file in (path, *probes)]
        recording = hitachi.read_hitachi(texts, marks)
    elif probes:
        raise ValueError("only Hitachi's tables are read several at once")
    elif ending not in _OPTICAL:
        raise ValueError(f"it should end in one of {[*_OPTICAL, '.csv']}")
    elif marks:
        raise ValueError("only a Hitachi table has marks: leave the option out")
    else:
        recording = _OPTICAL[ending](path)
    return without_dark_channels(recording)


def apply_options(recording: Recording, options: ReadOptions, is_table: bool = False) -> Recording:
    """Apply the options that mean the same for every format. See `ReadOptions.is_for_core` too."""
    if options.columns:
        recording = _with_roles(recording, options)
    signals, events = recording.signals, recording.events
    wanted = options.signals
    units = {name: signal.unit for name, signal in signals.items()}
    # The reader of a table has already turned a column of words into events.
    has_worded_events = is_table and len(events) > 0
    asked = options.triggers(signals)
    channels = [name for name in asked if name in recording or not has_worded_events]
    if triggers := dict.fromkeys(resolve(name, units) for name in channels):
        worded = [events] if len(channels) < len(asked) else []
        events = joined_events(worded + [events_of_channel(signals[name]) for name in triggers])
        wanted = wanted or tuple(name for name in signals if name not in triggers) or None
    if wanted and list(signals) == [UNNAMED] and len(wanted) == 1:
        signals = {wanted[0]: replace(signals[UNNAMED], name=wanted[0])}
    elif options.asks_for_intervals and wanted and wanted[0] not in recording:
        if not recording.intervals.size:
            raise ValueError("it has no beat intervals")
    elif wanted:
        signals = {name: signals[name] for name in resolve_all(wanted, units)}
    if not (any(len(signal.values) for signal in signals.values()) or recording.intervals.size):
        raise ValueError("it holds no samples")
    rates = sorted({signal.fs for signal in signals.values()})
    if options.fs and all(abs(rate / options.fs - 1) > RATE_TOLERANCE for rate in rates):
        stated = ", ".join(f"{rate:g}" for rate in rates)
        raise ValueError(f"fs is {options.fs:g} Hz, but the file says {stated} Hz")
    if options.unit:
        signals = _with_unit(signals, options.unit)
    return replace(recording, signals=signals, events=events)


def _with_roles(recording: Recording, options: ReadOptions) -> Recording:
    """Rename, leave out or turn into events the channels whose role the user states."""
    signals: dict[str, Signal] = {}
    events = [recording.events]
    units = {name: signal.unit for name, signal in recording.signals.items()}
    for name, new_name in options.new_names(units).items():
        signal = recording.signals[name]
        if options.role_of(name, signal.unit) == "events" and not options.events_from:
            events.append(events_of_channel(signal))
        else:
            signals |= standardised([replace(signal, name=new_name)])
    kinds = {signal.kind for signal in signals.values()}
    notes = [
        f"it has no column {name!r}"
        for name, role in options.columns
        if role in WORDS_BY_KIND and role not in kinds
    ]
    return replace(
        recording, signals=signals, events=joined_events(events), notes=(*recording.notes, *notes)
    )


def _with_unit(signals: dict[str, Signal], option: str) -> dict[str, Signal]:
    """Convert a signal from the user's unit, unless the file has stated one that is understood."""
    name, _, unit = option.rpartition("=")
    if not signals:
        raise ValueError(
            f"it holds beat intervals, whose size tells their unit: leave {arg_name('unit')} out"
        )
    if not name and len(signals) > 1:
        raise ValueError(
            f"it has the signals {listed(signals)}: give {arg_name('unit')} as NAME={unit}"
        )
    units = {channel: signal.unit for channel, signal in signals.items()}
    name = resolve(name, units) if name else next(iter(signals))
    signal = signals[name]
    if signal.unit in STANDARD_UNITS.values():
        if standard_spelling(unit) == signal.unit:
            return signals
        raise ValueError(
            f"{arg_name('unit')} is {unit}, but the file states its own for {name!r}, which is "
            "understood: leave the option out"
        )
    return signals | standardised([replace(signal, unit=unit)])


def format_of(path: Path) -> str:
    """Give the ending that tells a file's format, under any compression."""
    ending = path.suffix.lower()
    if ending in OPENERS and (inner := Path(path.stem).suffix.lower()) in TEXT_ENDINGS:
        return inner
    return ending


def stem_of(path: AnyPath) -> str:
    """Give a file's name without its format's ending. Making a Path would take thrice as long."""
    stem, ending = splitext(basename(normpath(path)))  # noqa: PTH119, PTH122
    return splitext(stem)[0] if ending.lower() in OPENERS else stem  # noqa: PTH122


@contextmanager
def naming(path: AnyPath) -> Iterator[None]:
    """Turn whatever a damaged file makes a reader raise into a ValueError that names it."""
    try:
        yield
    except (ImportError, MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"{path}: {cause_of(error, path)}") from error


def cause_of(error: BaseException, path: AnyPath = "") -> str:
    """Word an error of the file at `path` as one line."""
    text = " ".join(str(error).splitlines())
    if isinstance(error, MemoryError):
        return "there is not enough memory for it: read fewer signals, or split the file"
    unpacking_errors = (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile)
    if isinstance(error, unpacking_errors) or text == "Invalid data stream":  # So says bz2.
        return "it is cut short, or is not packed as its name says"
    if isinstance(error, OSError) and error.strerror:
        # Name the file, as it can be a companion of the one that was given, such as a WFDB .dat.
        name = Path(error.filename or path).name
        return error.strerror + ("" if name == Path(path).name else f" ({name})")
    if type(error) in (ValueError, LookupError, ImportError) or isinstance(error, Warning):
        return text
    return f"it is damaged, or is not what its name says ({type(error).__name__})"
