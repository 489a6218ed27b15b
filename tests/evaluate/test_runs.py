"""Labels that last for many windows, on signals that drift."""

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import GridSearchCV

import painfeat as pf
from painfeat import evaluate
from support import signals
from support.layouts import write_biovid, write_painmonit
from support.studies import ONE

FEATURES = list("abcdef")


def drifting(labels):
    """Gives a table of random walks, with a row of labels for each subject."""
    rng, (subjects, windows) = np.random.default_rng(0), labels.shape
    walks = rng.normal(size=(subjects, windows, 6)).cumsum(axis=1).reshape(-1, 6)
    table = pd.DataFrame(walks, columns=FEATURES).assign(level=labels.ravel())
    table["subject"] = table["source"] = table.index // windows
    table["start_s"] = 10.0 * (table.index % windows)
    return table.assign(end_s=table["start_s"] + 10)


def lasting(spans=12, subjects=12):
    levels = np.random.default_rng(1).permuted(np.tile(np.arange(spans) % 3, (subjects, 1)), axis=1)
    return drifting(levels.repeat(20, axis=1))


def held_out(table, protocol="dependent", **settings):
    settings = {"model": "knn", "times": table, "predictions": True, **ONE, **settings}
    data = table[FEATURES], table["level"], table["subject"]
    return evaluate.regression(*data, protocol=protocol, **settings)


def against_chance(rows):
    return evaluate.score(rows, None)["rmse"].item() / evaluate.chance(rows)["rmse"].item()


def test_random_labels_on_long_spans_are_at_chance():
    table = lasting()
    assert against_chance(held_out(table, times=None)) < 0.6
    assert against_chance(held_out(table)) > 0.97


def test_neither_the_rows_order_nor_a_flagged_window_breaks_a_run():
    table = lasting()
    table.loc[::3, FEATURES] = np.nan
    assert against_chance(held_out(table.sample(frac=1, random_state=0))) > 0.97


@pytest.mark.parametrize("digits", [0, 9])
def test_a_rating_that_moves_slowly_is_at_chance(digits):
    steps = np.random.default_rng(1).normal(size=(12, 240))
    ratings = pd.DataFrame(steps.T).rolling(20, min_periods=1).sum().to_numpy().T
    table = drifting((ratings / 2).round(digits))
    assert against_chance(held_out(table, times=None)) < 0.6
    assert against_chance(held_out(table)) > 0.97


def test_a_true_effect_is_still_found():
    table = lasting()
    table["a"] += 100 * table["level"]
    assert against_chance(held_out(table, model="linear")) < 0.2


def test_the_cluster_is_chosen_on_other_runs_than_are_tested():
    table = lasting(spans=9)
    table["is_tested"] = table.index.isin(held_out(table, "cluster")["window"])
    spans = table.groupby(table.index // 20)["is_tested"]
    assert table["is_tested"].any()
    assert (spans.nunique() == 1).all()


@pytest.mark.parametrize("protocol", ["dependent", "cluster"])
def test_too_few_runs_are_refused(protocol):
    with pytest.raises(ValueError, match=r"runs.*drift"):
        held_out(lasting(spans=3), protocol)


def test_one_subject_is_tuned_on_whole_runs(monkeypatch):
    splits, fit = [], GridSearchCV.fit
    monkeypatch.setattr(
        GridSearchCV, "fit", lambda grid, *a: splits.extend(grid.cv) or fit(grid, *a)
    )

    def tuned(table):
        data = table[FEATURES], table["level"], table["subject"]
        evaluate.classifiers(*data, models="knn", tune={"n_neighbors": [1]}, times=table, **ONE)

    tuned(lasting(subjects=2))
    assert splits
    assert not any(set(train // 20) & set(test // 20) for train, test in splits)
    with pytest.raises(ValueError, match="2 runs of each class"):
        tuned(lasting(spans=3, subjects=2))


def test_columns_taken_from_a_table_keep_their_runs(tmp_path):
    np.savez(tmp_path / "a", eda=signals.eda(2400, 4), eda_fs=4)
    starts = 100 * np.arange(6)
    spans = pd.DataFrame({"subject": "a", "start_s": starts, "end_s": starts + 100})
    spans["level"] = [0, 1] * 3
    table = pf.io.extract(tmp_path / "a.npz", window=10, labels=spans, keep_flagged=True)
    data = table[["mean", "max"]], table["level"], table["subject"]
    rows = evaluate.regression(*data, protocol="dependent", predictions=True, **ONE)
    assert (rows.groupby(rows["window"] // 10)["fold"].nunique() == 1).all()


@pytest.mark.parametrize("is_one_file", [False, True])
def test_trials_with_clocks_of_their_own_are_split_as_ever(tmp_path, is_one_file):
    write_biovid(tmp_path / "PartA", n_trials=3)
    table = pf.io.extract(tmp_path / "PartA", signal="gsr")
    table = table.assign(source="X.npy") if is_one_file else table
    X, settings = table[["mean", "max"]], {"protocol": "dependent", "folds": 3, **ONE}
    labelled = table["level"], table["subject"]
    plain = evaluate.regression(X.to_numpy(), *labelled, **settings)
    assert evaluate.regression(X, *labelled, times=table, **settings).equals(plain)
    assert evaluate.regression(X, *labelled, **settings).equals(plain)


def test_stimuli_in_a_random_order_keep_their_ten_folds(tmp_path):
    temperatures = np.random.default_rng(0).permutation([40, 42, 44, 46, 48] * 4)
    stimuli = [(30 + 30 * k, 10, heat, heat - 40) for k, heat in enumerate(temperatures)]
    write_painmonit(path := tmp_path / "PMED/raw-data/S_01-synchronised-data.csv", stimuli, 660)
    table = pf.io.extract(path, signal="Eda_RB", keep_flagged=True)
    data = table[["mean", "max"]], table["level"], table["subject"]
    rows = evaluate.regression(*data, protocol="dependent", times=table, predictions=True, **ONE)
    assert sorted(rows["window"]) == table.index.tolist()
    assert rows["fold"].nunique() == 10
