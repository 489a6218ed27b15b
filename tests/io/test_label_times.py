"""Each way to say when a label starts and ends gives the same seconds."""

import json
from datetime import UTC, datetime, time, timedelta

import numpy as np
import openpyxl
import pandas as pd
import pytest

import painfeat as pf

SECONDS = np.arange(800) / 4
#: 10:00 in Berlin, in summer.
START = datetime(2024, 7, 1, 8, tzinfo=UTC)
LOCAL = pd.Timestamp("2024-07-01 10:00") + pd.to_timedelta(SECONDS, "s")
CLOCKS = {
    "none": SECONDS,
    "unix": START.timestamp() + SECONDS,
    "local": LOCAL.strftime("%Y-%m-%d %H:%M:%S.%f"),
    "dateless": LOCAL.strftime("%H:%M:%S.%f"),
}
BERLIN = {"timezone": "Europe/Berlin"}


@pytest.fixture
def extracted(tmp_path):
    def extract(labels, clock="none", **options):
        marks = {30: "on", 90: "off", 120: "on", 150: "off", 190: "on"}
        columns = {"time": CLOCKS[clock], "GSR (kΩ)": 250 + np.sin(SECONDS)}
        table = pd.DataFrame(columns | {"marker": [marks.get(second) for second in SECONDS]})
        table.to_csv(tmp_path / "S1.csv", index=False)
        if isinstance(labels, str):
            (path := tmp_path / "labels.csv").write_text(labels, options.get("encoding", "utf-8"))
            labels = path
        return pf.io.extract(tmp_path, signal="EDA", labels=labels, keep_flagged=True, **options)

    return extract


def spans(table):
    return table[["start_s", "end_s"]].to_numpy().tolist()


@pytest.mark.parametrize(
    ("titles", "cells", "clock", "options"),
    [
        ("start_s,end_s", "30,90", "none", {}),
        ("Start,End", "30.0,90", "unix", {}),
        ("start,end", "0:30,01:30.0", "none", {}),
        ("start,end", "00:30,01:30", "unix", {}),
        ("start_s,duration", "0:00:30,1:00", "local", {}),
        ("start,end", "1719820830,1719820890", "unix", {}),
        ("start,end", "1719820830000,1719820890000", "local", BERLIN),
        ("start,end", "1719820830,1719820890", "dateless", BERLIN),
        ("start,end", "10:00:30,10:01:30", "local", {}),
        ("start,end", "10:00:30 AM,10:01:30 AM", "dateless", {}),
        ("start_time,end_time", "10:00:30,10:01:30", "unix", BERLIN),
        ("start_clock,duration_s", "2024-07-01 10:00:30,60", "unix", {"timezone": "+02:00"}),
        ("start,end", "2024-07-01T10:00:30+02:00,2024-07-01T08:01:30Z", "unix", {}),
        ("start_event,end_event", "on #1,off", "none", {}),
        ("start,end", "off #1 - 60 s,on #2 - 30 s", "none", {}),
    ],
)
def test_each_form_of_time(extracted, titles, cells, clock, options):
    assert spans(extracted(f"subject,{titles}\nS1,{cells}\n", clock, **options)) == [[30, 90]]


@pytest.mark.parametrize(
    ("cells", "clock", "options", "cause"),
    [
        ("10:00:30,10:01:30", "unix", {}, r"fit it in UTC\+02:00: give timezone"),
        ("10:00:30,10:01:30", "unix", {"timezone": "+05:00"}, "none of the labels' times lies in"),
        ("2024-07-02 10:00:30,2024-07-02 10:01:30", "local", {}, "none of the labels' times"),
        ("1719820830,1719820890", "local", {}, "its clock has none: give timezone"),
        ("1719820830,1719820890", "none", {}, "does not say when it started"),
        ("00:00:00,01:30:00", "none", {}, "A spreadsheet takes 1:30 for hours"),
        ("01/07/2024 10:00,01/07/2024 10:01", "local", {}, "line 2, column 'start'.*ISO date"),
        ("2024-07-01 10.00,2024-07-01 10.01", "local", {}, "line 2, column 'start'.*ISO date"),
        ("30,NA", "none", {}, "line 2 needs a subject, and a start before its end"),
        ("1:30,0:30", "none", {}, "starts at 90 s does not end after that"),
        ("on #4,off", "none", {}, "the event 'on' #4, but it has only 3"),
        ("hot,off", "none", {}, r"the event 'hot', but it has only \['off', 'on'\]"),
    ],
)
def test_what_cannot_be_placed(extracted, cells, clock, options, cause):
    with pytest.raises(ValueError, match=cause):
        extracted(f"subject,start,end\nS1,{cells}\n", clock, **options)


def test_one_protocol_holds_for_everyone_and_each_event(extracted):
    assert spans(extracted("start_event,end_event,pain\non,off,1\n")) == [[30, 90], [120, 150]]


@pytest.mark.parametrize(
    ("cells", "clock"),
    [
        ([30, 90.0], "none"),
        ([timedelta(seconds=30), timedelta(seconds=90)], "none"),
        ([time(10, 0, 30), time(10, 1, 30)], "local"),
        ([LOCAL[120], LOCAL[360]], "local"),
    ],
)
def test_typed_cells_of_a_workbook_or_a_dataframe(extracted, tmp_path, cells, clock):
    book = openpyxl.Workbook()
    book.active.append(["Rated by Ann"])
    sheet = book.create_sheet()
    for row in (titles := ["subject", "start", "end"], values := ["S1", *cells]):
        sheet.append(row)
    book.save(tmp_path / "labels.xlsx")
    for labels in (tmp_path / "labels.xlsx", pd.DataFrame([values], columns=titles)):
        assert spans(extracted(labels, clock)) == [[30, 90]]


def test_a_merged_cell_holds_for_each_of_its_rows(extracted, tmp_path):
    book = openpyxl.Workbook()
    rows = [[], ["subject", "start_s", "end_s", "state"], ["S1", 0, 30, "pain"], [None, 30, 90]]
    for row in rows:
        book.active.append([None, *row])
    book.active.merge_cells("B3:B4")
    book.active.merge_cells("E3:E4")
    book.save(tmp_path / "labels.xlsx")
    assert extracted(tmp_path / "labels.xlsx")["state"].tolist() == ["pain", "pain"]


def test_sheet_picks_among_tables_of_labels(extracted, tmp_path):
    with pd.ExcelWriter(path := tmp_path / "labels.xlsx") as book:
        for name, end in (("draft", 60), ("final", 90)):
            row = {"subject": "S1", "start_s": 30, "end_s": end}
            pd.DataFrame([row]).to_excel(book, sheet_name=name, index=False)
    with pytest.raises(ValueError, match="name one as sheet"):
        extracted(path)
    assert spans(extracted(path, sheet="final")) == [[30, 90]]


def test_bids_onsets_count_from_the_task_and_not_the_first_sample(tmp_path):
    np.savetxt(tmp_path / "sub-01_task-heat_physio.tsv.gz", 5 + np.sin(SECONDS))
    settings = {"SamplingFrequency": 4, "StartTime": -20, "Columns": ["eda"]}
    (tmp_path / "task-heat_physio.json").write_text(json.dumps(settings))
    rows = ["onset\tduration\ttrial_type", "10\t60\thot", "75\tn/a\tpress", "76\t0\tpress", ""]
    (labels := tmp_path / "sub-01_task-heat_events.tsv").write_text("\n".join(rows))
    assert spans(pf.io.extract(tmp_path, signal="EDA", labels=labels)) == [[30, 90]]


def test_other_peoples_spans_are_not_taken_for_a_protocol(extracted):
    with pytest.raises(ValueError, match="if 'ID' names the subjects"):
        extracted("ID,onset,duration\nS1,30,60\nS2,100,60\n")


def test_missing_labels_and_codes(extracted):
    cells = ["NA,1.1", "None,1.10", "null,1.1", "2,1.10"]
    rows = "".join(f"S1,{20 * row},{20 * row + 20},{cell}\n" for row, cell in enumerate(cells))
    table = extracted(f"subject,start_s,end_s,pain,code\n{rows}")
    assert table["pain"].fillna(-1).tolist() == [-1, -1, -1, 2]
    assert table["code"].tolist() == ["1.1", "1.10"] * 2


def test_none_is_a_degree_of_pain_among_words(extracted):
    cells = ["none,none", "mild,1", "None,2"]
    rows = "".join(f"S1,{20 * row},{20 * row + 20},{cell}\n" for row, cell in enumerate(cells))
    table = extracted(f"subject,start_s,end_s,pain,rating\n{rows}")
    assert table["pain"].fillna("-").tolist() == ["none", "mild", "None"]
    assert table["rating"].fillna(-1).tolist() == [-1, 1, 2]


def test_the_labels_encoding_leaves_a_utf8_recording_alone(extracted):
    labels = "subject,start_s,end_s,state\nS1,30,90,heiß\n"
    pd.testing.assert_frame_equal(extracted(labels, encoding="cp1252"), extracted(labels))


@pytest.mark.parametrize(
    ("clock", "start"), [("none", None), ("unix", START), ("local", datetime(2024, 7, 1, 10))]
)
def test_a_recording_knows_its_start(tmp_path, clock, start):
    pd.DataFrame({"time": CLOCKS[clock], "EDA": 1}).to_csv(tmp_path / "x.csv", index=False)
    assert pf.io.read(tmp_path / "x.csv").start_time == start
