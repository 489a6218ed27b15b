"""A model of `autonomic` predicts from files and live what it would from its table's rows."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import painfeat as pf
from support.models import RATES, assert_same_predictions, recording, save, streamed, table_of

pytestmark = pytest.mark.filterwarnings(
    "ignore:.*there is no ECG", "ignore::painfeat.ShortWindowWarning"
)

NEW = recording(9)
REST = ("stage", "rest")


def learner():
    imputer = SimpleImputer(keep_empty_features=True)
    return make_pipeline(imputer, StandardScaler(), LogisticRegression(C=0.01))


def trained(folder, baseline, **settings):
    table = table_of(folder, "autonomic", window=30, baseline=baseline, **settings)
    return table, pf.evaluate.train(table, "hurt", model=learner(), n_jobs=1)


@pytest.fixture(scope="module")
def by_times(folder):
    return trained(folder, (0, 60))


@pytest.mark.parametrize("baseline", [(0, 60), REST])
def test_files_get_what_scikit_learn_makes_of_the_table(folder, tmp_path, baseline):
    table, model = trained(folder, baseline)
    model.save(tmp_path / "m.onnx")
    model = pf.Model.load(tmp_path / "m.onnx")
    X = table[pf.feature_names("autonomic")].to_numpy()
    expected = learner().fit(X, table["hurt"]).predict_proba(X)[:, 1]
    rows = model.predict(folder / "study", labels=folder / "spans.csv", n_jobs=1)
    assert_allclose(rows["p_1"], expected, atol=1e-5)
    assert model.recipe["format"] == 2


def test_live_rows_are_the_files_from_the_baselines_end_on(by_times, tmp_path):
    _, model = by_times
    stored = model.predict(save(tmp_path / "new.npz", NEW), hop=10)
    live = streamed(model.stream(RATES, hop=10), NEW, [999])
    assert (live["quality"] == "calibrating").tolist() == (live["end_s"] < 60).tolist()
    assert live["prediction"][:3].isna().all()
    assert_same_predictions(live[3:], stored[3:])
    sooner = streamed(model.stream(RATES, hop=10, delay=4), NEW, [999])
    assert_allclose(sooner["p_1"][3:], stored["p_1"][3:], atol=0.01)


@pytest.mark.parametrize("delay", [0, 4])
def test_the_chunks_change_nothing(by_times, delay):
    _, model = by_times
    whole, pieces = (
        streamed(model.stream(RATES, hop=7.3, delay=delay, wait=np.inf), NEW, sizes)
        for sizes in ([10**6], [3, 17, 1, 64])
    )
    assert whole["p_1"].count() > 20
    pd.testing.assert_frame_equal(whole, pieces, check_exact=True)


def test_a_labelled_baseline_can_be_given_as_times(folder, by_times, tmp_path):
    _, model = trained(folder, REST)
    path = save(tmp_path / "new.npz", NEW)
    expected = by_times[1].predict(path)
    assert_same_predictions(model.predict(path, rest=(0, 60))[["p_1"]], expected)
    live = streamed(model.stream(RATES, rest=(0, 60)), NEW, [999])
    assert_same_predictions(live[1:], expected[1:])
    with pytest.raises(ValueError, match="baseline in stage=rest: give labels"):
        model.predict(path)
    with pytest.raises(ValueError, match="a rest as its baseline: give its start and end"):
        model.stream(RATES)
    with pytest.raises(ValueError, match="the baseline, 0 to 1 s, is too short"):
        model.stream(RATES, rest=(0, 1))


def test_flagged_signals_are_named_and_a_baseline_alone_predicts_nothing(by_times, tmp_path):
    _, model = by_times
    samples = {name: x.copy() for name, x in NEW.items()}
    samples["TEMP"][10] = samples["BVP"][100 * 64] = np.nan
    for name, x in samples.items():
        x[190 * RATES[name]] = np.nan
    stored = model.predict(save(tmp_path / "new.npz", samples))
    assert stored["quality"][3] == "ppg_gap+baseline_temp_gap"
    assert stored["prediction"].isna().tolist() == [row == 6 for row in range(8)]
    live = streamed(model.stream(RATES), samples, [999])
    assert_same_predictions(live[1:], stored[1:])


def test_a_sensor_that_stops_is_missing(by_times):
    stream, rows = by_times[1].stream(RATES), []
    for second in range(240):
        sending = [name for name in NEW if name != "TEMP" or second < 100]
        rows += stream.push({name: NEW[name].reshape(240, -1)[second] for name in sending}).tolist()
    assert rows[-1][:3] == (150, 180, "temp_missing")
    assert rows[-1][3] is not None


def test_it_takes_the_signals_of_its_table(folder, by_times, tmp_path):
    _, model = trained(folder, (0, 60), signal="EDA,TEMP")
    assert model.stream(8).signals == ["EDA", "TEMP"]
    path = tmp_path / "new.npz"
    np.savez(path, A=NEW["EDA"], A_fs=8, TEMP=NEW["TEMP"], TEMP_fs=4)
    expected = model.predict(save(tmp_path / "usual.npz", NEW))
    assert_same_predictions(model.predict(path, signal={"EDA": "A"})[["p_1"]], expected)
    with pytest.raises(ValueError, match="no signal 'PPG'"):
        by_times[1].predict(save(path, {"EDA": NEW["EDA"], "TEMP": NEW["TEMP"]}))
    with pytest.raises(ValueError, match="at 8 Hz or more"):
        model.predict(save(path, recording(9, fs=4), EDA=4))


def test_it_is_not_calibrated_too(by_times):
    with pytest.raises(ValueError, match="has its baseline already: drop calibrate"):
        pf.evaluate.train(by_times[0], "hurt", calibrate=60)


@pytest.mark.parametrize("baseline", [(0, 1), (5, 5), (30, 10)])
def test_a_baseline_that_is_too_short_is_named(folder, baseline):
    with pytest.raises(ValueError, match=r"the baseline, \d+ to \d+ s, is too short"):
        table_of(folder, "autonomic", baseline=baseline)


@pytest.mark.parametrize(
    ("calibrate", "cause"),
    [(REST, "stage=rest, is too short"), (1000, "too short to calibrate on 1000 s")],
)
def test_so_is_one_to_calibrate_on(folder, calibrate, cause):
    with pytest.raises(ValueError, match=cause):
        pf.evaluate.train(table_of(folder, window=30), "hurt", calibrate=calibrate)
