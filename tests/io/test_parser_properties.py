"""Any table comes back as it was written, and any damage gives a result or our own message."""

import csv
import io
import re
import traceback
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import example, given, strategies as st
from numpy.testing import assert_array_equal

import painfeat as pf
from painfeat._readers import read
from painfeat._readers.labels import read_labels
from painfeat._readers.options import ReadOptions
from painfeat._readers.text import decoding

STYLES = st.fixed_dictionaries(
    {
        "delimiter": st.sampled_from(",;\t"),
        "quoting": st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        "lineterminator": st.sampled_from(["\n", "\r\n", "\r"]),
    }
)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"])
# Small pieces put a boundary inside numbers, characters and line ends.
PIECES = st.integers(512, 1024).map(lambda half: 2 * half) | st.just(1 << 20)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("parsers") / "x.csv"


def write(path, rows, style, encoding):
    text = io.StringIO(newline="")
    csv.writer(text, **style).writerows(rows)
    path.write_bytes(text.getvalue().encode(encoding))


@given(STYLES, ENCODINGS, PIECES, st.sampled_from(".,"), st.integers(0, 2**32))
def test_recordings_come_back(path, style, encoding, piece, mark, seed):
    random = np.random.default_rng(seed)
    count = random.integers(10, 150)
    values = random.normal(size=(2, count)) * 10.0 ** random.integers(-8, 8, (2, 1))
    values[random.random((2, count)) < 0.05] = np.nan
    marks = random.choice(["", "Wärme, 45 °C", 'a "b"; c'], count, p=[0.8, 0.1, 0.1]).tolist()
    numbers = np.c_[np.arange(count) / 4, values.T].tolist()
    rows = [
        [*(str(number).replace(".", mark).replace("nan", "") for number in row), label]
        for row, label in zip(numbers, marks, strict=True)
    ]
    write(path, [["Time (s)", "EDA (µS)", "Kälte", "Marker"], *rows], style, encoding)
    in_pieces = patch.object(read, "read_plain_file", return_value=None)
    with patch.object(decoding, "_BLOCK_BYTES", piece), in_pieces:
        recordings = [pf.io.read(path)]
    for recording in [*recordings, pf.io.read(path)]:
        assert (recording["EDA"].fs, recording["EDA"].unit, recording.notes) == (4, "µS", ())
        assert_array_equal([recording["EDA"].values, recording["Kälte"].values], values)
        assert recording.events.tolist() == [
            (row / 4, text)
            for row, text in enumerate(marks)
            if text and [text] != marks[row - 1 : row]
        ]


@given(PIECES, st.lists(st.integers(2, 120), min_size=1, max_size=4))
def test_labchart_blocks_come_back(path, piece, lengths):
    text, expected = "", np.full(240 * len(lengths), np.nan)
    for block, length in enumerate(lengths):
        text += f"Interval=\t0.25 s\nExcelDateTime=\t45000\t03/15/23 10:0{block}:00\n"
        text += "ChannelTitle=\tGSR\nRange=\t40 µS\n0\t0.5\t#* on\n"
        text += "".join(f"{row / 4}\t{row}.5\n" for row in range(1, length))
        expected[240 * block :][:length] = np.arange(length) + 0.5
    path.write_bytes(text.encode())
    with patch.object(decoding, "_BLOCK_BYTES", piece):
        recording = pf.io.read(path)
    assert_array_equal(recording["EDA"].values, expected[: lengths[-1] - 240])
    assert recording.events.tolist() == [(60 * block, "on") for block in range(len(lengths))]


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "late", ["", "\r", "\n", "µ", "\0", "x", pytest.param("1" * 300_000, id="long")]
)
def test_a_long_file_is_the_same_however_it_is_cut(path, line_end, late):
    rows = [f"{k / 4},{k % 977}.25{line_end}" for k in range(100_000)]
    rows[95_000] = late + rows[95_000]
    path.write_bytes("".join(["time,EDA", line_end, *rows, "the end"]).encode("cp1252"))

    def outcome():
        try:
            recording = pf.io.read(path)
        except ValueError as error:
            return str(error)
        return recording["EDA"].values.tobytes(), recording.notes

    by_the_core = outcome()
    with patch.object(read, "read_plain_file", return_value=None):
        assert by_the_core == outcome()


@pytest.mark.parametrize("place", range(30, 36))
def test_a_remark_is_left_out_wherever_a_piece_ends(path, place):
    # Pieces are only kept apart if they are long.
    rows = [f"{k / 4},{k}.5,{' ' * 500}\n" for k in range(100)]
    rows.insert(place + 1, f"{place / 4 + 0.1},,blink\n")
    path.write_text("time,EDA,Marker\n" + "".join(rows))
    in_pieces = patch.object(read, "read_plain_file", return_value=None)
    with patch.object(decoding, "_BLOCK_BYTES", 17_000), in_pieces:
        assert_array_equal(pf.io.read(path)["EDA"].values, np.arange(100) + 0.5)


WORDS = st.text('aä€ ,;"\t', max_size=6).map("x{}y".format)
ROWS = st.lists(st.tuples(WORDS, st.floats(allow_nan=False, allow_infinity=False)), min_size=1)


@given(STYLES, ENCODINGS, ROWS)
@example({}, "utf-8", [('x""y', 0.0), ('x"y', 0.0)])
def test_feature_tables_come_back(path, style, encoding, rows):
    write(path, [["subject", "mean"], *rows], style, encoding)
    assert list(pf.io.read_features(path).itertuples(index=False, name=None)) == rows


def repeated(row):
    return "".join(row.format(i=i, time=i / 4, value=5 + i % 7 / 8) + "\n" for i in range(14))


def labels_of(path, **options):
    return read_labels(path, ReadOptions(**options))


SAMPLES = [
    (pf.io.read, "Time (s),EDA (µS),Trigger\n" + repeated("{time},{value},0")),
    (pf.io.read, "subject;x;GSR\n" + repeated("A;10:00:{i:02};{value}")),
    (
        pf.io.read,
        2
        * (
            "Interval=\t0.25 s\nExcelDateTime=\t4.5e+04\t03/15/23 10:00:00.5\n"
            "TimeFormat=\tStartOfBlock\nChannelTitle=\tGSR\nRange=\t40 µS\n"
            + repeated("{time}\t{value}\t#* a")
        ),
    ),
    (
        pf.io.read,
        "250 msec/sample\n1 channels\nEDA\nmicrosiemens\nsec\tCH1\t\n\t14\t\n"
        + repeated("{time}\t{value}\t"),
    ),
    (pf.io.read, "timestamp;RR [ms];blocker\n" + repeated("2022-04-25T11:39:{i:02};990;0")),
    (labels_of, "subject,start,duration,level\n" + repeated("S{i},0:{i:02},{value},NA")),
]
STRAYS = [
    *(bytes([byte]) for byte in b'\n\r\t,;" .-e0#=:(|\0\xff'),
    *(b"", b"nan", b"1e999", b"9" * 30, b"Interval=", b"sep=;\n", b"\xff\xfe", "\u2028²".encode()),
]
EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.sampled_from([0, 1, 5, 40, 10_000]), st.sampled_from(STRAYS)),
    min_size=1,
    max_size=3,
)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("reader", "text"), SAMPLES, ids=["table", "clock", "labchart", "acq", "intervals", "labels"]
)
@given(edits=EDITS, options=st.sampled_from([{}, {"fs": 4}, {"decimal": ","}]))
def test_damage_gives_a_result_or_our_own_message(path, reader, text, edits, options):
    data = text.encode()
    for share, lost, stray in edits:
        place = int(share * len(data))
        data = data[:place] + stray + data[place + lost :]
    path.write_bytes(data)
    try:
        reader(path, **options)
    except ValueError as error:
        cause = error.__cause__
    else:
        return
    raised = traceback.extract_tb(cause.__traceback__)[-1]
    assert type(cause) in (ValueError, LookupError)
    assert Path(raised.filename).is_relative_to(Path(pf.__file__).parent)
    in_rust = r"read_text_file|read_records|SampleGrid|resolve|resolve_all|time_unit"
    assert re.match(rf"raise |.*(?:{in_rust})\(", raised.line)
