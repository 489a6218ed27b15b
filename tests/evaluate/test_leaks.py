"""Ways in which a score could fool its user."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_selection import SelectKBest

import painfeat as pf
from painfeat import evaluate
from painfeat._cli import main
from support import signals
from support.studies import ONE, SUBJECTS, X, Y


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def extract(spans, *options):
    """Writes t.csv from five people's (start, end, label), and deletes its record."""
    for seed, name in enumerate("abcde"):
        np.savez(name, eda=signals.eda(4 * 900, 4, seed), eda_fs=4)
    rows = [(name, *span) for name in "abcde" for span in spans]
    pd.DataFrame(rows, columns=["subject", "start_s", "end_s", "level"]).to_csv(
        "s.csv", index=False
    )
    files = [f"{name}.npz" for name in "abcde"]
    assert (
        main(["extract", *files, "--labels", "s.csv", "--keep-flagged", *options, "-o", "t.csv"])
        == 0
    )
    Path("t.csv.json").unlink()


def evaluated(capsys, options=""):
    capsys.readouterr()
    status = main(["evaluate", "t.csv", "--jobs", "1", *options.split()])
    return status, *capsys.readouterr()


def spans_of(seconds):
    return [(70 * i, 70 * i + duration, i % 2) for i, duration in enumerate(seconds)]


@pytest.mark.parametrize("seconds", [[60, 10] * 6, [10, 30, 60, 30] * 3, [31, 30] * 6])
@pytest.mark.parametrize("protocol", ["levels", "classifiers", "independent"])
def test_lengths_that_tell_the_label_are_refused(capsys, seconds, protocol):
    extract(spans_of(seconds))
    status, _, said = evaluated(capsys, f"--protocol {protocol}")
    assert status == 1
    assert re.search("length gives the label away.*--window", said)


def test_a_few_long_spans_of_a_protocol_are_refused_though_their_lengths_overlap():
    rest = [553, 556, 301, 665, 271, 266, 953, 591, 360, 271, 973, 626]
    stress = [276, 344, 130, 346, 645, 121, 360, 660, 120, 319, 580, 112]
    times = pd.DataFrame({"start_s": 1000.0 * np.arange(24)})
    times["end_s"] = times["start_s"] + (rest + stress)
    data = np.arange(24.0)[:, None], np.repeat([0, 1], 12), np.arange(24) % 4
    with pytest.raises(ValueError, match="length gives the label away"):
        evaluate.levels(*data, times=times, **ONE)


def test_lengths_that_do_not_are_scored(capsys):
    extract(spans_of([60, 60, 10, 10] * 3))
    assert evaluated(capsys, "--model lda")[0] == 0


def test_columns_taken_from_such_a_table_are_guarded_too():
    extract(spans_of([60, 10] * 6))
    read = pf.io.read_features("t.csv")
    made = pf.io.extract(["a.npz", "b.npz", "c.npz", "d.npz", "e.npz"], labels="s.csv")
    for table in (read, made):
        data = table[pf.feature_names("hcf")], table["level"], table["subject"]
        with pytest.raises(ValueError, match=r"differ in length.*times="):
            evaluate.levels(*data)
        with pytest.raises(ValueError, match="gives the label away"):
            evaluate.levels(*data, times=table)


WITHIN = [
    "--protocol dependent --model linear",
    "--protocol classifiers --model lda --mix-subjects",
]


@pytest.mark.parametrize("options", WITHIN)
@pytest.mark.parametrize(("hop", "status"), [("5", 1), ("10", 0)])
def test_the_rows_own_times_show_an_overlap(capsys, options, hop, status):
    extract(spans_of([60] * 4), "--window", "10", "--hop", hop)
    found, _, said = evaluated(capsys, options)
    assert (found, "windows overlap" in said) == (status, bool(status))
    assert evaluated(capsys, "--protocol independent --model linear")[0] == 0


def test_windows_at_close_events_overlap_too(capsys):
    for seed in range(2):
        marks = np.where(np.arange(800) % 12 == 4, 1 + np.arange(800) // 12 % 2, 0)
        pd.DataFrame({"EDA": signals.eda(800, 4, seed), "event": marks}).to_csv(
            f"{seed}.csv", index=False
        )
    cutting = ["--signal", "EDA", "--fs", "4", "--events", "--window", "10"]
    assert main(["extract", "0.csv", "1.csv", *cutting, "-o", "t.csv"]) == 0
    assert "windows overlap" in evaluated(capsys, f"{WITHIN[1]} --target event")[2]


def test_a_table_without_ends_cannot_rule_an_overlap_out(capsys):
    extract(spans_of([60] * 4), "--window", "10")
    pd.read_csv("t.csv").drop(columns="end_s").to_csv("t.csv", index=False)
    assert "cannot show that" in evaluated(capsys, WITHIN[0])[2]


def edited(change):
    change(pd.read_csv("t.csv")).to_csv("t.csv", index=False)


def test_the_output_names_the_columns_that_it_did_not_use(capsys):
    extract(spans_of([60] * 4), "--window", "20")
    edited(lambda table: table.assign(age=30, hint=table["level"]))
    printed = evaluated(capsys, "--model lda")[1]
    assert "all: 38 column(s), max, min" in printed
    assert "Not used, unless --features names them: age, hint" in printed


def blanked(query):
    def blank(table):
        table.loc[table.eval(query), pf.feature_names("hcf")] = np.nan
        return table

    return blank


def test_a_baseline_that_is_wholly_flagged_is_an_error(capsys):
    extract([(70 * i, 70 * i + 60, i % 3) for i in range(6)], "--window", "20")
    edited(blanked("level == 0"))
    status, _, said = evaluated(capsys, "--model lda")
    assert (status, "no window of the baseline, 0, is usable" in said) == (1, True)


def test_a_subject_or_a_level_that_is_wholly_flagged_is_named():
    holed = np.where(((SUBJECTS == "c") | (Y == 1))[:, None], np.nan, X)
    for protocol, model in [(evaluate.levels, "lda"), (evaluate.regression, "linear")]:
        with pytest.warns(UserWarning, match="no usable window") as caught:
            protocol(holed, Y, SUBJECTS, model=model, **ONE)
        assert re.search(
            r"subject.*\['c'\].*label.*\[1\]", " ".join(str(warning.message) for warning in caught)
        )


RARE = (np.arange(216) % 6 == 0).astype(int)


@pytest.mark.parametrize("model", ["lda", "logistic", "svm", "knn"])
def test_a_rare_class_weighs_as_much_in_the_fit(model):
    feature, settings = X[:, 2:] + 1.2 * RARE[:, None], {"model": model, "repeats": 1, **ONE}
    fair, plain = (
        evaluate.levels(feature, RARE, SUBJECTS, balanced=balanced, **settings)[
            "sensitivity"
        ].mean()
        for balanced in (True, False)
    )
    assert fair > 0.55 > plain


def test_the_majority_does_not_pass_for_a_result(capsys):
    table = pd.DataFrame({"subject": SUBJECTS, "level": RARE, "x": X[:, 2], "y": X[:, 2] ** 2})
    table.to_csv("t.csv", index=False)
    printed = evaluated(capsys, "--features x,y --model svm --unbalanced --test t")[1]
    assert re.search(
        r"windows +balanced_accuracy +accuracy .*\nx +svm +1 +6 +216 +0.500 ± 0.000 +0.833", printed
    )
    assert re.search(
        r"0: 180, 1: 36.*Against chance.*x +svm +1 +6( +0.500){4}.*False", printed, re.DOTALL
    )
    assert "t-tests of balanced_accuracy" in printed


def test_protocols_are_compared_on_the_same_windows():
    def both(**settings):
        return pd.concat(
            evaluate.regression(
                X, Y, SUBJECTS, protocol=protocol, model="linear", **settings, **ONE
            )
            for protocol in ("independent", "cluster")
        )

    with pytest.raises(ValueError, match="216 windows and 'cluster' on 54"):
        evaluate.paired_test(both(), between="protocol")
    rows = both(predictions=True)
    errors = (rows["prediction"] - rows["truth"]).abs()[rows["window"] % 12 >= 9]
    (test,) = evaluate.paired_test(rows, between="protocol").itertuples()
    assert test.difference == pytest.approx(errors.iloc[:54].mean() - errors.iloc[54:].mean())


SHUFFLED = np.random.default_rng(1).permutation(Y)
#: So many that choosing among them on all windows would beat chance.
NOISE = np.random.default_rng(2).normal(size=(216, 400))
CHOOSING = [{}, {"tune": True, "top": 20}]


@pytest.mark.parametrize("choosing", CHOOSING, ids=["plain", "tuned and selected"])
@pytest.mark.parametrize(
    ("protocol", "settings"),
    [
        (evaluate.levels, {"model": "knn"}),
        (evaluate.classifiers, {"models": "knn"}),
        (evaluate.classifiers, {"models": "knn", "by_subject": False, "folds": 3}),
        (evaluate.classifiers, {"models": "knn", "test_subjects": ["a", "b", "c"]}),
    ],
)
def test_shuffled_classes_are_at_chance(protocol, settings, choosing):
    rows = protocol(
        NOISE, SHUFFLED, SUBJECTS, repeats=1, predictions=True, **settings, **choosing, **ONE
    )
    scores, chance = evaluate.score(rows, None), evaluate.chance(rows)["balanced_accuracy"].mean()
    error = np.sqrt(chance * (1 - chance) / scores["windows"].sum())
    assert abs(scores["balanced_accuracy"].mean() - chance) < 2.5 * error


@pytest.mark.parametrize("choosing", CHOOSING, ids=["plain", "tuned and selected"])
@pytest.mark.parametrize("protocol", ["independent", "dependent", "cluster"])
def test_shuffled_numbers_are_at_chance(protocol, choosing):
    settings = {"protocol": protocol, "model": "knn", "folds": 2, "n_clusters": 2, **choosing}
    rows = evaluate.regression(
        NOISE[:, :60], SHUFFLED, SUBJECTS, predictions=True, **settings, **ONE
    )
    assert evaluate.score(rows, None)["rmse"].item() > 0.97 * evaluate.chance(rows)["rmse"].item()


def test_selecting_on_all_windows_would_not_be():
    # By the F-test, as a forest's ranking of noise differs between versions of scikit-learn.
    leaked = SelectKBest(k=20).fit_transform(NOISE, SHUFFLED)
    scores = evaluate.classifiers(leaked, SHUFFLED, SUBJECTS, models="knn", tune=True, **ONE)
    assert scores["balanced_accuracy"].mean() > 1 / 3 + 2.5 * np.sqrt(2 / 9 / 216)


def test_a_missing_end_does_not_hide_that_lengths_tell(capsys):
    table = pd.DataFrame({"subject": SUBJECTS, "level": Y, "x": X[:, 0]})
    table["start_s"] = 10.0 * table.index
    table["end_s"] = (table["start_s"] + 3 + 3 * Y).where(table.index > 0)
    with pytest.raises(ValueError, match="length gives the label away"):
        evaluate.levels(X, Y, SUBJECTS, model="lda", times=table, **ONE)
    table.drop(columns="end_s").to_csv("t.csv", index=False)
    assert main(["evaluate", "t.csv", "--features", "x", "--model", "lda", "--jobs", "1"]) == 0
    assert "nothing checks if lengths" in capsys.readouterr().out
