"""``painfeat evaluate``."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import painfeat as pf
from painfeat import evaluate
from painfeat._cli import main
from support.layouts import write_biovid


class TestCommand:
    @pytest.fixture(scope="class")
    @classmethod
    def table(cls, tmp_path_factory):
        folder = tmp_path_factory.mktemp("PartA")
        write_biovid(folder, n_subjects=5, n_trials=4)
        output = str(folder / "features.csv")
        sets = ["--features", "hcf,catch22"]
        assert main(["extract", str(folder), "--signal", "gsr", *sets, "-o", output]) == 0
        return output

    def test_two_commands_take_biovids_layout_to_results(self, table, capsys, tmp_path):
        options = ["--features", "hcf,catch22+max", "--model", "svm", "--jobs", "1"]
        assert main(["evaluate", table, *options, "-o", str(tmp_path / "scores.csv")]) == 0
        printed = capsys.readouterr().out
        features = pf.io.read_features(table)
        expected = evaluate.levels(
            features[pf.feature_names("hcf")], features["level"], features["subject"], model="svm"
        )
        stored = pd.read_csv(tmp_path / "scores.csv").query("features == 'hcf'")
        assert_allclose(stored["accuracy"], expected["accuracy"])
        accuracy = expected.query("level == 4")["accuracy"].mean()
        assert accuracy > 0.7
        assert re.search(rf"hcf +svm +4 +5 +40 +{accuracy:.3f} ±", printed)
        assert re.search(rf"Against chance.*hcf +svm +4 +5 +{accuracy:.3f}", printed, re.DOTALL)
        assert "The sets are scored on the same windows." in printed
        assert "Paired" not in printed

    @pytest.mark.parametrize(
        ("options", "shown"),
        [
            ("--protocol classifiers --model lda,knn", "knn +5 +100"),
            ("--protocol independent", "scaled by subject.*svr +independent +5 +100"),
            ("--protocol dependent --model linear", "linear +dependent +5 +100"),
            ("--protocol cluster", "svr +cluster +5 +25"),
            ("--protocol independent,cluster", "independent +5 +25.*cluster +5 +25"),
            ("--protocol independent,cluster --test t", "by protocol.*each cluster"),
            ("--protocol classifiers", "rank_logistic +5 +100"),
            ("--metric sensitivity", "windows +sensitivity.*subjects +balanced_accuracy +low"),
            ("--model 1nn --test-subjects 000001_w_30", "trained on the others.*1nn +4 +1 +8"),
            ("--protocol classifiers --model lda,knn --test wilcoxon", "Wilcoxon.* w +p"),
            ("--protocol independent --model knn --tune", "Tuning.*n_neighbors="),
            ("--model lda --metric auc --show pooled,folds", "windows +auc.*Pooled.*By fold"),
            ("--baseline 4 --model lda --scale --target LEVEL", "4 against.*lda +0 +5 +40"),
        ],
    )
    def test_each_protocol(self, table, capsys, options, shown):
        assert main(["evaluate", table, "--jobs", "1", "--repeats", "1", *options.split()]) == 0
        assert re.search(shown, capsys.readouterr().out, re.DOTALL)

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            ("--target pain", "--target must be one of ['level']"),
            ("--features catch24x", "no feature set or column 'catch24x'"),
            ("--features level --target level", "both the target and a feature"),
            ("--model svr", "model must be one of"),
            ("-o TABLE", "is an input"),
            ("--predictions TABLE", "is an input"),
            ("--report TABLE", "must end in .html"),
            ("-o a.csv --predictions a.csv", "two files"),
            ("--tune", "has a grid: svm, knn, xgboost"),
            ("--folds 3", "--folds goes with --protocol classifiers or dependent"),
            ("--metric mae", "metric must be one of"),
            ("--test-subjects nobody", "--test-subjects names 'nobody'"),
        ],
    )
    def test_an_error_is_one_line(self, table, capsys, options, cause):
        assert main(["evaluate", table, *options.replace("TABLE", table).split()]) == 1
        (line,) = capsys.readouterr().err.splitlines()
        assert cause in line


def test_two_commands_take_stress_predict_to_results(data, tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    folder = data / "stress-e4-predict"
    cutting = ["--signal", "EDA", "--window", "30", "--labels", str(folder / "segments.csv")]
    assert main(["extract", str(folder), *cutting, "-o", "f.csv"]) == 0
    assert main(["evaluate", "f.csv", "--target", "stress", "--model", "lda", "--scale"]) == 0
    printed = capsys.readouterr()
    assert "2,564 windows from 24 file(s)" in printed.err
    assert float(re.search(r"lda +1 +24 +24\d\d +(\S+)", printed.out)[1]) > 0.58
    assert Path("f.csv.json").exists()


class TestTwoSignals:
    """Eight subjects, whose EDA has levels far apart. A quarter of the windows have no pulse."""

    @pytest.fixture
    def run(self, tmp_path, capsys):
        noise = np.random.default_rng(0).normal(size=(2, 480))
        subject, level = np.repeat(np.arange(8), 60), np.tile([0, 1, 2], 160)
        pulse = np.where(np.arange(480) % 4, noise[1], np.nan)
        columns = {"subject": subject, "level": level}
        columns |= {"EDA__mean": noise[0] + 1.5 * level + 2 * subject, "BVP__hr": pulse}
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)

        def run(options):
            assert main(["evaluate", str(tmp_path / "t.csv"), "--jobs", "1", *options.split()]) == 0
            return capsys.readouterr().out

        return run

    def test_the_output_says_which_windows_lack_what(self, run):
        printed = run("--features EDA__mean+BVP__hr")
        assert "120 window(s) lack a signal, and are predicted from the others." in printed
        printed = run("--features EDA__mean+BVP__hr,BVP__hr")
        assert (
            "BVP__hr: no features in 120 window(s) that other sets have. They are left" in printed
        )
        assert "lack a signal" not in printed

    @pytest.mark.parametrize("sets", ["EDA__mean", "EDA__mean,EDA__mean+BVP__hr,BVP__hr"])
    def test_the_advice_to_scale_gives_the_score_that_scaling_has(self, run, sets):
        printed = run(f"--features {sets}")
        name, before, after = re.search(
            r"(\S+): --scale would.* (\S+) to (\S+)\. ", printed
        ).groups()
        result = re.search(rf"(?m)^({re.escape(name)} +\S+ +\d) +8 +\d+ +{before} ±", printed)[1]
        scaled = run(f"--features {sets} --scale")
        assert re.search(rf"(?m)^{re.escape(result)} +8 +\d+ +{after} ±", scaled)
        assert "--scale" not in scaled

    @pytest.mark.parametrize(
        "options", ["BVP__hr", "EDA__mean --no-scale", "EDA__mean --model lda"]
    )
    def test_there_is_none_for_noise_or_after_a_choice(self, run, options):
        assert "--scale" not in run(f"--features {options}")


class TestOwnTable:
    """Six subjects, with a feature `noise` that says nothing."""

    @pytest.fixture
    def run(self, tmp_path, capsys):
        noise, rating = np.random.default_rng(0).normal(size=(2, 144))
        subject, level = np.repeat(np.arange(6), 24), np.tile([0, 1], 72)
        start = np.tile(10.0 * np.arange(24), 6)
        columns = {
            "subject": subject,
            "start_s": start,
            "end_s": start + 10,
            "level": level,
            "half": level / 2,
            "state": np.array(["relax", "pain"])[level],
            "patient": subject % 2,
            "rare": np.where(subject == 0, np.tile([0, 1, 2], 48), level),
            "rating": rating + 3 * subject,
            "noise": noise,
            "telling": noise + 9 * (subject % 2),
            "lone": np.where(subject == 0, noise, np.nan),
        }
        pd.DataFrame(columns).to_csv(tmp_path / "t.csv", index=False)

        def run(options, status=0):
            features = [] if "--features" in options else ["--features", "noise"]
            usual = [*features, "--jobs", "1"]
            assert main(["evaluate", str(tmp_path / "t.csv"), *usual, *options.split()]) == status
            return "".join(capsys.readouterr())

        return run

    @pytest.mark.parametrize("protocol", ["dependent", "independent"])
    def test_noise_does_not_beat_chance_when_subjects_rate_differently(self, run, protocol):
        for metric in ("mae", "rmse"):
            printed = run(f"--target rating --protocol {protocol} --model linear --metric {metric}")
            found = re.search(r" 6 +(\S+) +\S+ +\S+ +(\S+) +\S+ +\S+ +False", printed)
            error, chance = map(float, found.groups())
            assert chance <= error

    def test_chance_allows_for_the_classes_that_subjects_lack(self, run):
        printed = run("--target rare --protocol classifiers --model lda")
        assert re.search(
            rf"2: 8\..* {(5 / 2 + 1 / 3) / 6:.3f}( +\S+){{2}} +False", printed, re.DOTALL
        )

    def test_the_windows_that_one_set_lacks_are_counted(self, run):
        assert "lone: no features in 120 window(s) that other sets have. It guesses" in run(
            "--features noise,lone --impute"
        )

    def test_subjects_of_one_class_each_get_no_advice_to_scale(self, run):
        printed = run("--target patient --features telling")
        assert re.search(
            r"Against chance.*accuracy.* 1.000 +1.000 +1.000 +0.500", printed, re.DOTALL
        )
        assert "--scale" not in printed

    def test_the_positive_class_is_named(self, run):
        assert "sensitivity, is relax" in run("--target state --protocol classifiers --model lda")

    def test_subjects_of_one_class_each_are_pooled_and_tested(self, run):
        printed = run("--target patient --features telling,noise --model lda --test t")
        assert re.search(r"Pooled.*telling +lda +1 +1.000", printed, re.DOTALL)
        assert re.search(r"tests of accuracy.*telling +noise +6 .*True", printed, re.DOTALL)

    @pytest.mark.parametrize("model", ["lda", "naive_bayes", "knn --tune"])
    def test_a_sensor_that_no_training_subject_has_guesses(self, run, model):
        printed = run(f"--features noise,lone --impute --model {model}")
        assert re.search(r"lone +\w+ +1 +6 +144 +0.500", printed)
        assert "warning" not in printed

    def test_a_baseline_is_typed_as_the_table_has_it(self, run):
        assert "0 against each level" in run("--target half --baseline 0.0 --model lda")

    @pytest.mark.parametrize(
        ("options", "cause"),
        [
            ("--folds 0", "--folds goes with"),
            ("--target rating", "144 different numbers"),
            ("--target rating --protocol classifiers", "144 different numbers"),
            ("--target rating --protocol independent --show anova", "--show anova needs classes"),
        ],
    )
    def test_a_refusal_comes_first_and_says_why(self, run, options, cause):
        (line,) = run(options, status=1).splitlines()
        assert cause in line
