"""The interval over subjects and the test against chance."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.weightstats import DescrStatsW

from painfeat import evaluate
from support.studies import ONE, SUBJECTS, X, Y

HELD_OUT = {"predictions": True, **ONE}


@pytest.mark.parametrize("metric", ["balanced_accuracy", "accuracy", "auc"])
def test_a_fixed_split_gets_students_interval_and_test(metric):
    rows = evaluate.levels(X, Y, SUBJECTS, test_subjects=list("abcd"), **HELD_OUT)
    table = evaluate.against_chance(rows, metric)
    for level, scores in evaluate.score(rows).query("repeat == 0").groupby("level")[metric]:
        found, sample = table.set_index("level").loc[level], DescrStatsW(scores)
        assert_allclose([found["low"], found["high"]], np.clip(sample.tconfint_mean(), 0, 1))
        assert found["chance"] == 0.5
        assert found["p"] == pytest.approx(sample.ttest_mean(0.5, "larger")[1])
    assert_allclose(table["p_corrected"], multipletests(table["p"], method="holm")[1])


def test_folds_that_share_training_subjects_get_nadeau_and_bengios_variance():
    rows = evaluate.classifiers(X, Y, SUBJECTS, **HELD_OUT)
    scores = evaluate.score(rows)["balanced_accuracy"]
    error = np.sqrt((1 / 6 + 1 / 5) * scores.var())
    (found,) = evaluate.against_chance(rows).itertuples()
    assert_allclose([found.low, found.high], stats.t.interval(0.95, 5, scores.mean(), error))
    assert found.p == pytest.approx(stats.t.sf((scores.mean() - 1 / 3) / error, 5))
    assert found.beats_chance


def test_an_error_must_be_lower_than_a_constants():
    rows = evaluate.regression(X, Y, SUBJECTS, model="linear", **HELD_OUT)
    (found,) = evaluate.against_chance(rows).itertuples()
    assert (found.chance, found.beats_chance) == (pytest.approx(2 / 3), True)
    backwards = rows.assign(prediction=2 - rows["prediction"])
    assert evaluate.against_chance(backwards)["p"][0] > 0.99


@pytest.mark.parametrize(("subjects", "p"), [("a", np.nan), ("ab", 1 / 4), ("abcdef", 1 / 64)])
def test_perfect_scores_have_no_spread_so_their_signs_are_tested(subjects, p):
    rows = evaluate.classifiers(X, Y, SUBJECTS, **HELD_OUT)
    perfect = rows[rows["subject"].isin(list(subjects))].assign(prediction=rows["truth"])
    assert_allclose(evaluate.against_chance(perfect)["p"], p)


def test_scores_and_metrics_that_a_constant_can_max_out_are_refused():
    rows = evaluate.classifiers(X, Y, SUBJECTS, **HELD_OUT)
    with pytest.raises(ValueError, match="metric must be one of"):
        evaluate.against_chance(rows, "sensitivity")
    with pytest.raises(ValueError, match="predictions=True"):
        evaluate.against_chance(evaluate.score(rows))


def shuffled_study(rng, subjects=12, stages=4, windows=5):
    """Predict by the nearest class mean of the other subjects, with labels shuffled by stage."""
    x = (
        rng.normal(size=(subjects, stages, 1, 3))
        + rng.normal(size=(subjects, stages, windows, 3)) / 3
    )
    labels = rng.permuted(np.tile(np.arange(stages) % 2, (subjects, 1)), axis=1)
    contrasts = np.einsum("sg,sgwf->sf", 2.0 * labels - 1, x)
    margins = np.einsum("sf,sgwf->sgw", contrasts.sum(axis=0) - contrasts, x)
    subject = np.repeat(np.arange(subjects), stages * windows)
    columns = {"features": "x", "repeat": 0, "fold": subject, "subject": subject}
    columns |= {"window": np.arange(len(subject)), "truth": np.repeat(labels, windows)}
    return pd.DataFrame(columns | {"prediction": (margins.ravel() > 0).astype(int)})


def test_shuffled_labels_seldom_beat_chance_though_a_plain_t_test_says_so():
    rng = np.random.default_rng(0)
    studies = [shuffled_study(rng).assign(features=f"study {k}") for k in range(200)]
    assert (evaluate.against_chance(pd.concat(studies))["p"] < 0.05).mean() <= 0.05
    is_right = [study["truth"] == study["prediction"] for study in studies]
    accuracies = np.reshape(is_right, (200, 12, -1)).mean(axis=2)
    plain = stats.ttest_1samp(accuracies, 0.5, axis=1, alternative="greater")
    assert (plain.pvalue < 0.05).mean() > 0.07
