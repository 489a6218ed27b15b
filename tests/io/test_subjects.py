"""Who a recording's subject is: plain studies, the question for all others, and its answers."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import painfeat as pf
from painfeat._cli import main
from support.shell import shell_words

COMMAND = ["extract", "study", "--features", "temperature", "--window", "10", "-o", "t.csv"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(*names):
    for name in names:
        Path("study", name).parent.mkdir(parents=True, exist_ok=True)
        np.savez(f"study/{name}.npz", temp=33 + np.arange(40) / 100, fs=4)


def extract(**options):
    return pf.io.extract("study", features="temperature", **options)


def by_name(table):
    names = [Path(path).relative_to("study").with_suffix("").as_posix() for path in table["source"]]
    return dict(zip(names, table["subject"], strict=True))


def subjects(names, choice=None):
    found = by_name(extract(window=10, subject_from=choice))
    return " ".join(found[name] for name in names.split())


def offered(capsys):
    return re.findall(r"""--subject-from (?:'[^']+'|"[^"]+"|\w+)""", capsys.readouterr().err)


def pasted(option=""):
    assert main(COMMAND + shlex.split(option)) == 0
    return by_name(pf.io.read_features("t.csv"))


@pytest.mark.parametrize(
    "names",
    [
        "S01 S02 f01 f02",
        "anna ben",
        "sub_01 sub_02",
        "P_1 P_10 P_2",
        "1 10 11",
        "P01_rest P02_rest",
        "anna_eda ben_eda",
        "E4_anna E4_bob",
        "exp1_01 exp1_02",
        "exp1_subject1 exp1_subject2 exp2_subject3",
        "S1 S2 S10",
        "new/a old/study/S0",
        "2024-01-05_anna 2024-01-05_bob 2025-01-06_eve",
        "control_01 pain_01",
        "PAIN01_eda PAIN02_eda PAIN03_eda",
        "study_pain01 study_pain02 study_pain03",
        "anna/anna ben/ben",
        "P1_rest P2_rest",
        "anna ben carla hanna johanna johnny susanna",
        "mario maria dario daria daniel daniela michael michaela martin martina christin christina",
    ],
)
def test_a_plain_study_needs_no_option(names):
    write(*names.split())
    assert subjects(names) == re.sub(r"\w+/", "", names)


@pytest.mark.parametrize(
    ("names", "likeliest"),
    [
        ("P01/2024-03-11 P02/2024-03-12", "P01 P02"),
        ("anna/2024-03-11 anna/2024-03-12 ben/2024-03-13", "anna anna ben"),
        ("anna_2024-01-05 anna_2024-02-06", "anna anna"),
        ("P01T1 P01T2 P02T1", "P01 P01 P02"),
        ("P01heat P01baseline P02heat", "P01 P01 P02"),
        ("S001R01 S001R02", "S001 S001"),
        ("heat_S01 rest_S01", "S01 S01"),
        ("P01/heat P01/rest", "P01 P01"),
        ("f13 f14_a f14_b", "f13 f14 f14"),
        ("f14 f14b f15", "f14 f14 f15"),
        ("anna_01 anna_02 ben_01 ben_02", "anna anna ben ben"),
        ("anna anna2 ben", "anna anna ben"),
        ("anna/film anna/music ben/film", "anna anna ben"),
        ("anna/eda ben/eda", "anna ben"),
        ("T1_anna T1_ben T2_anna T2_ben", "anna ben anna ben"),
        ("Anna-Cold anna_heat ben_cold ben_heat", "Anna Anna ben ben"),
        ("AnnaCold AnnaHeat BenCold BenHeat", "Anna Anna Ben Ben"),
        ("E4_al_cold E4_al_heat E4_bo_cold E4_bo_heat", "al al bo bo"),
        ("jörg_kälte jörg_wärme zoë_kälte", "jörg jörg zoë"),
        ("patients/P01 patients/P02 controls/P03", "P01 P02 P03"),
        ("P01_pre P-01_post P02_pre", "P-01 P-01 P02"),
        ("P01_pre P1_post", "P01 P01"),
        ("ABpre ABpost CDpre CDpost", "AB AB CD CD"),
        ("ANNApre ANNApost BENpre", "ANNA ANNA BEN"),
        ("ABHeat ABCold CDRest", "AB AB CD"),
        ("A1 A2 B1 B2", "A A B B"),
        ("1a 1b 2a 2b", "1 1 2 2"),
        ("李明热痛 李明基线 王芳热痛 王芳基线", "李明 李明 王芳 王芳"),
        ("S1 S2 S3 S3_2", "S1 S2 S3 S3"),
        ("S1 S2 S3 S3_b", "S1 S2 S3 S3"),
        ("annaheat annacold benheat bencold", "anna anna ben ben"),
        ("annaheat annacold annarest carlaheat carlacold", "anna anna anna carla carla"),
        ("annapre annapost michaelpre michaelpost benpre", "anna anna michael michael ben"),
    ],
)
def test_other_studies_are_asked_about(names, likeliest, capsys):
    write(*names.split())
    assert main(COMMAND) == 1
    found = pasted(offered(capsys)[0])
    assert " ".join(found[name] for name in names.split()) == likeliest
    with pytest.raises(ValueError, match=r"The likeliest is subject_from='"):
        subjects(names)
    assert subjects(names, "name") == re.sub(r"\w+/", "", names)


@pytest.mark.parametrize(
    ("names", "choice", "expected"),
    [
        ("day1_heat_anna day2_cold_anna", "*_{subject}", "anna anna"),
        ("anna_day1_heat ben", "{subject}_*", "anna ben"),
        ("anna/a/x anna/b/x ben/a/x", "{subject}/*/*", "anna anna ben"),
        ("patients/01 controls/01", "{subject}/{subject}", "patients_01 controls_01"),
        ("anna/film ben/film", "parent", "anna ben"),
        ("P_1_heat rest_P_1 P_2_heat", "code", "P_1 P_1 P_2"),
        ("f14_a f14_b S01", "code", "f14 f14 S01"),
        ("PAIN01_a PAIN01_b PAIN02_a", "code", "PAIN01 PAIN01 PAIN02"),
        ("anna ben", "code", "anna ben"),
        ("annaheat annapause benheat", "{subject}{heat,pause}", "anna anna ben"),
        ("anna/day1/heat ben/day1/heat", r"{subject}\*\*", "anna ben"),
        ("ill/anna1 ill/anna2", r"ill\{subject}[\d]", "anna anna"),
    ],
)
def test_the_option_names_the_subjects(names, choice, expected):
    write(*names.split())
    assert subjects(names, choice) == expected


@pytest.mark.parametrize(
    ("names", "choice", "message"),
    [
        ("patients/01 controls/01", None, "'{subject}/{subject}' for 2"),
        ("anna_heat anna_cold", None, "share the name anna"),
        ("heat_anna cold_anna", None, "share the name anna"),
        ("S01 S02 more/P10_a more/P10_b", None, "share the name P10"),
        ("anna ben carla carla_2", None, "where carla has the recording(s) carla, carla_2"),
        ("T1_anna T2_anna", "code", "no unmistakable code"),
        ("fibro_1 fibro_2 lupus_1 lupus_2", "code", "no unmistakable code"),
        ("anna01 anna02 ben01", "code", "no unmistakable code"),
        ("anna_heat anna-cold", "{subject}_*", "anna-cold.npz does not fit"),
        ("anna ben", "{subject}_*", "does not fit"),
        ("anna ben", "{subject}[z-a]", "is no pattern"),
        ("anna ben", "folder", "must be name, code, parent or a pattern"),
    ],
)
def test_a_doubt_is_not_settled_by_a_guess(names, choice, message):
    write(*names.split())
    with pytest.raises(ValueError, match=re.escape(message)):
        subjects(names, choice)


@pytest.mark.parametrize(
    ("names", "people"),
    [
        ("anna/P1 anna/P2 ben/P3 ben/P4", "anna anna ben ben"),
        ("heat_anna cold_anna", "anna anna"),
        ("T1_anna T2_anna", "anna anna"),
        ("heatanna coldanna heatben coldben", "anna anna ben ben"),
        ("anna_P1 anna_P2 ben_P3 ben_P4", "anna anna ben ben"),
        ("anna_ID1001 anna_ID1002 ben_ID1003", "anna anna ben"),
        ("ill/P01_a ill/P01_b well/P01_a well/P01_b", "ill_P01 ill_P01 well_P01 well_P01"),
    ],
)
def test_the_people_are_among_the_options(names, people, capsys):
    write(*names.split())
    assert main(COMMAND) == 1
    assert dict(zip(names.split(), people.split(), strict=True)) in map(pasted, offered(capsys))


def test_the_systems_shell_takes_an_offered_pattern_as_it_is_meant(capsys):
    write("patients/01", "controls/01")
    assert main(COMMAND) == 1
    assert ["--subject-from", "{subject}/{subject}"] in map(shell_words, offered(capsys))


def invented(rng, count):
    words = set()
    while len(words) < count:
        syllables = [rng.choice(list("bdfgklmnrtz")) + rng.choice(list("aeiou")) for _ in range(3)]
        words.add("".join(syllables[: rng.integers(2, 4)]))
    return list(rng.permutation(sorted(words)))


def random_study(rng):
    """Give each recording's path and its person."""
    words = invented(rng, 14)
    style = rng.choice(["", "P{:02}", "S{:03}", "{:02}", "k{}", words.pop() + "{:02}"])
    groups = [words.pop(), words.pop()] if rng.random() < 0.4 else [""]
    visit_style = rng.choice(["word", "T{}", "{}", "{:02}", words.pop() + "{}", "date"])
    visit_words = [words.pop() for _ in range(3)]
    order = rng.permutation(3)
    glues = rng.choice(["/", "_", "-", " "], 2)
    is_side_by_side = style and rng.random() < 0.5
    most_visits, study = rng.integers(1, 4), {}
    for person in range(rng.integers(2, 7)):
        number = person // len(groups) if is_side_by_side else person
        name = style.format(number + 1) or words.pop()
        for visit in range(rng.integers(1, most_visits + 1)):
            date = f"2024-{visit + 3:02}-{rng.integers(1, 29):02}"
            when = {"word": visit_words[visit], "date": date}.get(visit_style)
            when = when or visit_style.format(visit + 1)
            fields = [groups[person % len(groups)], name, when if most_visits > 1 else ""]
            first, *others = (fields[place] for place in order if fields[place])
            path = first + "".join(glue + field for glue, field in zip(glues, others, strict=False))
            study[path] = person
    return study


def is_right(found, study):
    pairs = {(found[path], person) for path, person in study.items()}
    return len(pairs) == len(set(found.values())) == len(set(study.values()))


@pytest.mark.parametrize("seed", range(150))
def test_no_random_layout_is_misread_without_a_question(seed, capsys):
    study = random_study(np.random.default_rng(seed))
    write(*study)
    if main(COMMAND) == 0:
        assert is_right(by_name(pf.io.read_features("t.csv")), study)
        return
    groupings = [pasted(option) for option in offered(capsys)]
    assert all(found.keys() == study.keys() for found in groupings)
    assert any(is_right(found, study) for found in groupings)


def test_a_study_in_two_formats_is_not_counted_twice():
    write("S01", "S02")
    pd.DataFrame({"time": np.arange(40) / 4, "temp": 33.0}).to_csv("study/S01.csv", index=False)
    for choice in (None, "code"):
        with pytest.raises(ValueError, match="one recording in two formats"):
            subjects("S01", choice)


def test_a_run_says_what_it_understood(capsys):
    Path("study").mkdir()
    for name in ("P01_a", "P01_b", "P02_a"):
        table = pd.DataFrame({"time": np.arange(40) / 4, "TEMP (°C)": 33 + np.arange(40) / 100})
        table.to_csv(f"study/{name}.csv", index=False)
    pasted("--subject-from code")
    understood = "3 windows from 3 file(s) of 2 subject(s) (P01, P02); TEMP in °C at 4 Hz"
    assert understood in capsys.readouterr().err


class TestLabels:
    def labelled(self, text, names="P01 P02", **options):
        write(*names.split())
        Path("labels.csv").write_text(text)
        return extract(labels="labels.csv", **options)

    @pytest.mark.parametrize(
        ("title", "cells"),
        [("participant_number", "1 2"), ("wer", "1 2"), ("wer", "p1 p2"), ("wer", "P01 P07")],
    )
    def test_rows_of_people_do_not_go_to_everyone(self, title, cells):
        rows = "".join(f"{cell},0,5,1\n" for cell in cells.split())
        with pytest.raises(ValueError, match=f"no column subject.*{title}"):
            self.labelled(f"{title},onset,duration,pain\n{rows}")

    @pytest.mark.parametrize("title", ["Vpn", "Teilnehmer_Nr", "participant_number"])
    @pytest.mark.parametrize("names", ["S01 S02", "E4_1 E4_2", "01 02"])
    def test_numbered_people_are_asked_about_and_the_answer_works(self, title, names):
        text = f"{title},onset,duration,pain\n1,0,4,a\n2,5,4,b\n"
        with pytest.raises(ValueError, match=f"'{title}': 'subject'"):
            self.labelled(text, names)
        table = self.labelled(text, names, columns={title: "subject"})
        assert table["subject"].tolist() == names.split()
        assert table["pain"].tolist() == ["a", "b"]

    @pytest.mark.parametrize("names", ["S01 f01", "P03_run1 P04_run2"])
    def test_a_number_that_could_be_anothers_is_not_paired(self, names):
        with pytest.raises(ValueError, match="match none"):
            self.labelled("subject,start_s,end_s\n1,0,4\n2,5,9\n", names)

    def test_levels_are_not_numbered_files(self):
        text = "onset,duration,level\n0,3,1\n3,3,2\n6,3,3\n"
        assert len(self.labelled(text, "01 02 03 04 05 06")) == 18

    @pytest.mark.parametrize(
        ("titles", "cells", "columns"),
        [
            ("von (min),bis (min)", "0.05,0.15", {"von (min)": "start", "bis (min)": "end"}),
            ("von [ms],Dauer [ms]", "3000,6000", {"von": "start", "Dauer": "duration"}),
            ("von (s),bis (s)", "3,9", {"von": "start", "bis": "end"}),
            ("von_min,bis_ms", "0:03,9000", {"von_min": "start", "bis_ms": "end"}),
            ("Onset (min),Duration (ms)", "0.05,6000", None),
        ],
    )
    def test_times_are_in_their_titles_unit(self, titles, cells, columns):
        table = self.labelled(f"subject,{titles}\nP01,{cells}\n", "P01", columns=columns)
        assert table[["start_s", "end_s"]].to_numpy().tolist() == [[3, 9]]

    def test_times_in_an_unknown_unit_are_not_taken_for_seconds(self):
        text, columns = (
            "subject,von (samples),bis\nP01,3,9\n",
            {"von (samples)": "start", "bis": "end"},
        )
        with pytest.raises(ValueError, match="no unit of time"):
            self.labelled(text, "P01", columns=columns)

    @pytest.mark.parametrize(
        ("rows", "foot"),
        [
            ("subject,start_s,end_s,pain\nP01,0,4,1\nP02,5,9,2", "Total,5,13,3"),
            ("subject,start_s,end_s,pain\nP01,0,4,1\nP02,5,9,2", "Summe,,,3"),
            ("subject,start_s,duration,pain\nP01,0,4,1\nP02,5,4,2", ",,8,"),
            ("stage,onset,duration\nrest,0,4\nheat,5,4", "Total,,8"),
            ("onset,duration,stage\n0,4,rest\n5,4,heat", "Total,8,"),
        ],
    )
    def test_a_row_of_totals_is_left_out(self, rows, foot):
        expected = self.labelled(f"{rows}\n")
        with pytest.warns(UserWarning, match="line 4 is left out, as it holds the sums") as caught:
            pd.testing.assert_frame_equal(self.labelled(f"{rows}\n{foot}\n"), expected)
        assert len(caught) == 1

    @pytest.mark.parametrize("names", ["anna ben carla", "1 2 3"])
    def test_a_last_subject_whose_numbers_add_up_is_kept(self, names):
        rows = pd.DataFrame({"subject": names.split(), "start_s": 0, "end_s": [4, 4, 8]})
        assert len(self.labelled(rows.to_csv(index=False), names)) == 3
        assert len(extract(labels=pd.read_csv("labels.csv"))) == 3

    def test_a_last_stage_whose_times_add_up_is_kept(self):
        text = "stage,onset,duration\nrest,0,3\nwarm,3,3\nheat,6,3\nrecovery,9,9\n"
        with pytest.warns(UserWarning, match="1 span.s. reach outside"):
            self.labelled(text, "P01")

    def test_numbered_trials_are_for_everyone(self):
        assert len(self.labelled("trial,onset,duration,pain\n1,0,4,0\n2,5,4,1\n")) == 4

    @pytest.mark.parametrize(
        "titles", ["Start (s),End (s)", "start,stop", "Start time [sec],Stop time [sec]"]
    )
    def test_usual_titles_of_times(self, titles):
        table = self.labelled(f"subject,{titles},pain\nP01,1,6,None\nP02,2,8,Mild\n")
        found = table[["start_s", "end_s", "pain"]].to_numpy().tolist()
        assert found == [[1, 6, "None"], [2, 8, "Mild"]]

    @pytest.mark.parametrize("more", [{}, {"ID": 7}, {"subject": "P02"}])
    def test_a_recording_with_onsets_is_named_but_the_labels_are_not(self, more):
        write("P01")
        table = pd.DataFrame({"time": np.arange(40) / 4, "temp": 33.0, "onset": 0, "duration": 5})
        table.assign(**more).to_csv("study/P02.csv", index=False)
        Path("study/events.csv").write_text("onset,duration,pain\n0,5,1\n")
        with pytest.warns(UserWarning, match="P02.csv: passed over") as caught:
            extract(labels="study/events.csv")
        assert len(caught) == 1


def test_a_name_that_is_no_utf_8_keeps_its_bytes():
    paths = [("J\udcfcrg_heat",), ("j\udcfcrg_cold",), ("Zoë_heat",)]
    assert pf._core.subjects_of(paths, "{subject}_*") == ["J\udcfcrg", "J\udcfcrg", "Zoë"]


@pytest.mark.parametrize(
    ("pattern", "cause"),
    [("{subject}[z-a]", "bad character range z-a"), (r"{subject}[\q]", "bad escape")],
)
def test_a_faulty_pattern_is_named(pattern, cause):
    write("anna_1")
    with pytest.raises(ValueError, match=f"is no pattern: {cause}"):
        extract(window=10, subject_from=pattern)
