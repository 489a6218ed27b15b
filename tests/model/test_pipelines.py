"""A stored pipeline predicts from files and live what scikit-learn predicts from the windows."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn import ensemble, linear_model, preprocessing, svm
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import SelectKBest, VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import FeatureUnion, make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, StandardScaler

import painfeat as pf
from support import signals
from support.models import RATES, assert_same_predictions, recording, save, streamed
from support.processes import run_python

pytestmark = [
    pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning"),
    pytest.mark.filterwarnings("ignore:Features .* are constant", "ignore:invalid value"),
]

PEOPLE = [recording(seed) for seed in range(3)]
NEW = recording(9)
LABELS = np.tile(np.repeat(["rest", "pain"], 12), 3)


def windows_of(name, people=PEOPLE):
    return np.concatenate([person[name].reshape(24, -1) for person in people])


def frame_of(people):
    return pd.DataFrame({name.lower(): list(windows_of(name, people)) for name in RATES})


EDA, NEW_EDA = windows_of("EDA"), windows_of("EDA", [NEW])


def hcf(**settings):
    return pf.HCF(fs=8, **{"features": ["mean", "std", "range", "max"]} | settings)


def words(**settings):
    return pf.BagOfWords(segment_length=16, step=2, n_words=12, **settings)


def scaled(*first):
    return make_pipeline(*first, SimpleImputer(), StandardScaler(), LogisticRegression())


def reopened(pipeline, tmp_path, **keywords):
    pf.Model.from_pipeline(pipeline, **keywords).save(tmp_path / "m.onnx")
    return pf.Model.load(tmp_path / "m.onnx")


def assert_predicts_as(pipeline, X, rows):
    is_ok = (rows["quality"] == "ok").to_numpy()
    assert len(rows) == len(X)
    assert is_ok.mean() > 0.8
    expected = pipeline.predict(X)[is_ok]
    if not hasattr(pipeline, "classes_"):
        assert_allclose(rows["prediction"][is_ok], expected, rtol=1e-5, atol=1e-5)
        return
    assert rows["prediction"][is_ok].tolist() == expected.tolist()
    stored = rows[[f"p_{label}" for label in pipeline.classes_]][is_ok]
    if hasattr(pipeline, "predict_proba"):
        assert_allclose(stored, pipeline.predict_proba(X)[is_ok], atol=1e-5)
    else:
        assert_allclose(stored.iloc[:, 1], expit(pipeline.decision_function(X))[is_ok], atol=1e-5)


def assert_runs_as(pipeline, X, samples, tmp_path, rates=RATES, **keywords):
    model = reopened(pipeline, tmp_path, **keywords)
    from_file = model.predict(save(tmp_path / "new.npz", samples, **rates))
    assert_predicts_as(pipeline, X, from_file)
    live = streamed(model.stream({name: rates[name] for name in samples}), samples, [37, 500])
    assert_same_predictions(live, from_file)
    return model


FIRST_STEPS = {
    "hcf": pf.HCF(fs=8),
    "scr": pf.SCR(fs=8),
    "catch24": pf.Catch22(catch24=True, features=["dfa", "periodicity"]),
    "combined": pf.Combined(fs=8),
    "series": pf.Sympathetic(fs=8, per_sample=True),
    "words": words(),
    "counts": words(norm=None),
    "union": make_union(words(), hcf(), pf.Catch22()),
    "twice": make_union(pf.HCF(fs=8), words(), pf.HCF(fs=8, min_amplitude=0.2), words(norm=None)),
    "nested": make_union(make_pipeline(pf.HCF(fs=8), SimpleImputer(), PCA(3)), words()),
}


@pytest.mark.parametrize("name", FIRST_STEPS)
def test_one_channel(name, tmp_path):
    pipeline = scaled(FIRST_STEPS[name]).fit(EDA, LABELS)
    model = assert_runs_as(pipeline, NEW_EDA, {"EDA": NEW["EDA"]}, tmp_path, fs=8, signals="EDA")
    assert (model.recipe["window"], model.recipe["classes"]) == (10, ["pain", "rest"])


def search():
    return GridSearchCV(LogisticRegression(), {"C": [0.01, 1]}, cv=2)


LATER_STEPS = {
    "min_max": [preprocessing.MinMaxScaler(), KNeighborsClassifier(3)],
    "robust": [preprocessing.RobustScaler(), svm.SVC()],
    "max_abs": [preprocessing.MaxAbsScaler(), svm.LinearSVC()],
    "uncentred": [StandardScaler(with_mean=False), linear_model.RidgeClassifier()],
    "selectors": [VarianceThreshold(), SelectKBest(k=3), LinearDiscriminantAnalysis()],
    "pca": [StandardScaler(), "passthrough", PCA(3, whiten=True), search()],
    "indicator": [SimpleImputer(add_indicator=True), ensemble.RandomForestClassifier(9)],
    "ranks": [preprocessing.QuantileTransformer(n_quantiles=9), LogisticRegression()],
    "boosting": [ensemble.GradientBoostingClassifier(n_estimators=9)],
    "network": [StandardScaler(), MLPClassifier(5, max_iter=20)],
    "union": [make_union(PCA(2), StandardScaler()), LogisticRegression()],
    "ridge": [StandardScaler(), linear_model.Ridge()],
    "svr": [StandardScaler(), svm.SVR()],
}


@pytest.mark.parametrize("name", LATER_STEPS)
def test_ordinary_steps(name, tmp_path):
    pipeline = make_pipeline(hcf(), *LATER_STEPS[name])
    pipeline.fit(EDA, np.arange(72) % 24 if name in ("ridge", "svr") else LABELS)
    assert_runs_as(pipeline, NEW_EDA, {"EDA": NEW["EDA"]}, tmp_path)


@pytest.mark.parametrize("kind", ["Classifier", "Regressor"])
def test_a_value_within_rounding_of_a_threshold_takes_the_same_branch(kind):
    boosting = getattr(ensemble, f"HistGradientBoosting{kind}")(max_iter=3)
    pipeline = make_pipeline(hcf(features="mean"), boosting).fit(EDA, 1 * (LABELS == "pain"))
    threshold = boosting._predictors[0][0].nodes["num_threshold"][0]
    X = threshold * (1 + np.array([[-1e-12], [0], [1e-12]]))
    expected = boosting.predict_proba(X)[:, 1] if kind == "Classifier" else boosting.predict(X)
    assert np.ptp(expected) > 0.01
    outputs = pf.Model.from_pipeline(pipeline)._runtime.run(X)
    assert_allclose([row[-1] for row in outputs], expected, atol=1e-5)


def test_a_search_over_the_whole_with_weights_and_tables(tmp_path):
    union = FeatureUnion(
        [("a", hcf()), ("b", "drop"), ("c", words())], transformer_weights={"a": 3}
    )
    pipeline = make_pipeline(union, PCA(4), LogisticRegression()).set_output(transform="pandas")
    best = GridSearchCV(pipeline, {"featureunion__c__n_words": [5, 9]}, cv=2)
    best.fit(EDA, np.arange(72) % 24 // 8)
    assert_runs_as(best, NEW_EDA, {"EDA": NEW["EDA"]}, tmp_path)


@pytest.mark.filterwarnings("ignore:.*turned over")
@pytest.mark.parametrize("polarity", [1, -1])
def test_channels_at_their_own_rates(polarity, tmp_path):
    branches = {
        "temp": pf.Temperature(fs=4),
        "eda": make_union(hcf(), words()),
        "bvp": make_union(pf.PPG(fs=64, features=["hr", "pulse_width"]), pf.Catch22()),
    }
    pipeline = scaled(pf.by_channel(branches)).fit(frame_of(PEOPLE), LABELS)
    new = NEW | {"BVP": polarity * NEW["BVP"]}
    model = assert_runs_as(pipeline, frame_of([new]), new, tmp_path)
    kinds = {signal["name"]: signal["kind"] for signal in model.recipe["signals"]}
    assert kinds == {"temp": "temp", "eda": "eda", "bvp": "ppg"}

    broken = NEW | {"TEMP": np.r_[np.nan, NEW["TEMP"][1:]]}
    rows = model.predict(save(tmp_path / "broken.npz", broken))
    assert rows["quality"][0] == "temp_gap"
    assert pd.isna(rows["prediction"][0])


@pytest.mark.parametrize(
    ("first", "signals"),
    [
        (hcf(channel_names=["left", "right"]), None),
        (make_union(words(channels="concat"), hcf()), ["left", "right"]),
        (words(), ["left", "right"]),
        (words(norm=None), ["left", "right"]),
        (pf.by_channel({"left": words(), "right": hcf()}), None),
    ],
)
def test_an_array_of_channels(first, signals, tmp_path):
    pipeline = scaled(first).fit(np.stack([EDA, np.roll(EDA, 24, axis=0)], axis=1), LABELS)
    samples = {"right": PEOPLE[0]["EDA"], "left": NEW["EDA"]}
    X, rates = np.stack([NEW_EDA, EDA[:24]], axis=1), dict.fromkeys(samples, 8)
    assert_runs_as(pipeline, X, samples, tmp_path, rates, fs=8, signals=signals)


def test_acceleration(tmp_path):
    axes = np.random.default_rng(0).normal(0, np.linspace(0.01, 0.2, 7680), (3, 7680))
    axes[2] += 1
    X = axes.reshape(3, 24, 320).swapaxes(0, 1)
    pipeline = scaled(pf.Motion(fs=32)).fit(X, LABELS[:24])
    model = reopened(pipeline, tmp_path)
    assert_predicts_as(pipeline, X, streamed(model.stream(32), {"ACC": axes}, [100]))
    named = dict(zip(["ACC_x", "ACC_y", "ACC_z"], axes, strict=True))
    path = save(tmp_path / "arm.npz", named, **dict.fromkeys(named, 32))
    assert_predicts_as(pipeline, X, model.predict(path))


def test_the_core_counts_the_same_words_to_the_bit(tmp_path):
    pipeline = scaled(words()).fit(EDA, LABELS)
    model = reopened(pipeline, tmp_path, fs=8)
    (signal,) = model.recipe["signals"]
    assert signal["sets"]["bag_of_words"]["codebook"] == pipeline[0].codebook_.tolist()
    rows, _ = model.stream(8)._session.push([(0, NEW["EDA"])])
    assert rows.values.tolist() == pipeline[0].transform(NEW_EDA).tolist()


def test_windows_tell_their_rate_length_and_kind(tmp_path):
    cut = pf.io.sliding(pf.io.Signal(signals.eda(1920, 8, 0), fs=8, name="GSR"), 5)
    pipeline = pickle.loads(pickle.dumps(scaled(words()).fit(cut, np.arange(48) > 23)))
    model = reopened(pipeline, tmp_path, hop=2)
    (signal,) = model.recipe["signals"]
    assert (signal["name"], signal["kind"], signal["rates"]) == ("EDA", "eda", [8])
    rows = model.predict(save(tmp_path / "wrist.npz", NEW))
    assert rows[["start_s", "end_s"]][:2].to_numpy().tolist() == [[0, 5], [2, 7]]
    assert model.recipe["classes"] == [False, True]


def test_only_what_needs_format_2_has_it():
    def format_of(first):
        return pf.Model.from_pipeline(scaled(first).fit(EDA, LABELS), fs=8).recipe["format"]

    newer = [words(), pf.SCR(fs=8), make_union(hcf(), hcf())]
    assert [format_of(first) for first in [hcf(), *newer]] == [1, 2, 2, 2]


def test_a_window_that_the_pipeline_would_refuse_has_no_prediction():
    X = np.random.default_rng(0).normal(size=(20, 80))
    boosting = ensemble.GradientBoostingClassifier(n_estimators=3)
    for last in (LogisticRegression(), boosting, make_pipeline(StandardScaler(), boosting)):
        first = pf.Catch22(features=["dfa"], catch24=True)
        pipeline = make_pipeline(first, last).fit(X, np.arange(20) % 2)
        runtime = pf.Model.from_pipeline(pipeline, fs=8)._runtime
        refused, taken = runtime.run(np.array([[np.nan, 0, 1], [0.5, 0, 1]]))
        assert refused[0] is None
        assert np.isnan(refused[1:]).all()
        assert taken[0] in (0, 1)


def test_several_targets_are_refused():
    pipeline = make_pipeline(hcf(), ensemble.RandomForestRegressor(3)).fit(EDA, EDA[:, :2])
    with pytest.raises(ValueError, match=r"RandomForestRegressor.*several targets"):
        pf.Model.from_pipeline(pipeline)


def test_live_needs_neither_pandas_nor_scikit_learn(tmp_path):
    reopened(scaled(words()).fit(EDA, LABELS), tmp_path, fs=8)
    code = f"""
import sys, numpy as np, painfeat as pf
rows = pf.Model.load({str(tmp_path / "m.onnx")!r}).stream(8).push(np.sin(np.arange(80.0)))
print(rows["prediction"][0] in ("rest", "pain"), {{"pandas", "sklearn"}} & set(sys.modules))
"""
    assert run_python(code) == "True set()"


class Louder(pf.HCF):
    def transform(self, X):
        return 2 * super().transform(X)


class TestRefusals:
    @pytest.mark.parametrize(
        ("steps", "named"),
        [
            ([FunctionTransformer(np.log), hcf(), LogisticRegression()], "FunctionTransformer"),
            ([hcf(), FunctionTransformer(np.log), LogisticRegression()], "FunctionTransformer"),
            ([make_union(hcf(), PCA(2)), LogisticRegression()], r"PCA\(n_components=2\)"),
            ([Louder(fs=8, features="mean"), LogisticRegression()], "Louder"),
            ([words(), svm.SVC(kernel=pf.bow.Kernel("chi_squared"))], "SVC"),
            ([hcf(), StandardScaler()], "StandardScaler"),
        ],
    )
    def test_the_step_is_named(self, steps, named):
        with pytest.raises(ValueError, match=rf"(?s)the step {named}.* cannot be stored"):
            pf.Model.from_pipeline(make_pipeline(*steps).fit(EDA, LABELS), fs=8)

    def test_a_step_whose_graph_is_off_is_named(self):
        pipeline = scaled(hcf()).fit(EDA, LABELS)
        pipeline[2].transform = lambda X: X
        with pytest.raises(ValueError, match=r"the step StandardScaler.* off by"):
            pf.Model.from_pipeline(pipeline)

    def test_the_whole_graph_is_checked_too(self, monkeypatch):
        pipeline = scaled(make_union(words(), hcf())).fit(EDA, LABELS)
        monkeypatch.setattr(FeatureUnion, "_hstack", lambda self, parts: np.hstack(parts[::-1]))
        with pytest.raises(ValueError, match="off by"):
            pf.Model.from_pipeline(pipeline)

    @pytest.mark.parametrize(
        ("first", "X", "keywords", "message"),
        [
            (words(), EDA, {}, "fs must be given"),
            (hcf(), EDA, {"fs": 32}, "fs of EDA says 32 Hz, but .* 8 Hz"),
            (hcf(), EDA, {"window": 5}, "5 s, but hcf was fitted on 80 samples at 8 Hz"),
            (hcf(), [*EDA[:-1], EDA[-1, :50]], {}, "give window"),
            (hcf(), EDA, {"signals": "ECG"}, "ECG cannot be both ECG and EDA"),
            (hcf(), EDA, {"hop": 0.01}, "hop"),
            (words(), np.stack([EDA, EDA], 1), {"fs": 8}, "2 channel.*give signals"),
            (pf.by_channel({"a": hcf()}), EDA[:, None], {"signals": "b"}, "leave out signals"),
        ],
    )
    def test_what_is_unknown_or_at_odds(self, first, X, keywords, message):
        with pytest.raises((TypeError, ValueError), match=message):
            pf.Model.from_pipeline(scaled(first).fit(X, LABELS), **keywords)

    def test_what_is_no_fitted_pipeline(self):
        with pytest.raises(NotFittedError):
            pf.Model.from_pipeline(scaled(hcf()))
        with pytest.raises(TypeError, match="expected a fitted Pipeline"):
            pf.Model.from_pipeline(LogisticRegression().fit(EDA, LABELS))
