"""A stored model predicts what scikit-learn does, and holds its whole recipe."""

import json
import pickle

import numpy as np
import onnx
import onnxruntime
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from sklearn.svm import SVC, SVR

import painfeat as pf
from painfeat._sklearn.estimators import probabilities
from painfeat.evaluate._fusion import FusedModel, used_by
from painfeat.evaluate._model_spec import ModelSpec, model_specs
from painfeat.evaluate._models import CLASSIFIERS, REGRESSORS
from painfeat.evaluate._onnx import as_onnx
from support.models import table_of

UNCONVERTED = ("som", "xgboost")
HCF = pf.feature_names("hcf")


def noise(seed, n=300):
    """Columns of unlike scales, one of whole numbers, and missing values."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, 6)) * [1, 1e-3, 100, 1, 1, 2] + [1000, 0, 0, 0, 0, 0]
    score = X[:, 3] + rng.normal(size=n)
    X[:, 5] = X[:, 5].round()
    X[rng.random(n) < 0.2, 3] = np.nan
    return X, score


def assert_agrees_on_new_rows(name, classes, tune=False, top=None):
    (X, score), (new, _) = noise(0), noise(1, 2000)
    new[::7, 4] = np.nan  # Which no training row lacked.
    y = np.digitize(score, [0.5, 1.3, 1.9][: classes - 1]) if classes else score
    kind = {"is_classifier": bool(classes), "tune": tune, "top": top, "balanced": True}
    pipeline = model_specs([name], **kind)[0].fitted(X, y, np.arange(300) % 5, 0)
    session = onnxruntime.InferenceSession(as_onnx(FusedModel(pipeline, bool(classes)), X, ""))
    stored = session.run(None, {"features": new[:, used_by(pipeline)]})
    assert_allclose(stored[0], pipeline.predict(new), rtol=0, atol=1e-5)
    if classes:
        assert_allclose(stored[1], probabilities(pipeline, new), rtol=0, atol=1e-5)


@pytest.mark.parametrize("classes", [2, 4])
@pytest.mark.parametrize("name", [name for name in CLASSIFIERS if name not in UNCONVERTED])
def test_each_classifier_agrees_with_scikit_learn(name, classes):
    assert_agrees_on_new_rows(name, classes)


@pytest.mark.parametrize("name", [name for name in REGRESSORS if name not in UNCONVERTED])
def test_each_regression_agrees_with_scikit_learn(name):
    assert_agrees_on_new_rows(name, 0)


@pytest.mark.parametrize(
    ("name", "classes", "tune", "top"),
    [
        ("svm", 3, {"C": [1000], "gamma": [0.01]}, None),
        ("svr", 0, {"C": [1000], "gamma": [0.01]}, 3),
        ("knn", 2, True, 2),
        ("forest", 3, False, 2),
        ("rank_logistic", 3, False, 2),
        (ExtraTreesClassifier(5), 3, False, None),
        (SVC(kernel="linear", C=0.1), 2, False, 1),
    ],
)
def test_tuning_selection_and_other_models_agree_too(name, classes, tune, top):
    assert_agrees_on_new_rows(name, classes, tune, top)


def test_ranks_agree_at_ties_at_the_bounds_and_in_constant_or_empty_columns():
    counts = np.random.default_rng(0).poisson(0.7, size=(300, 2)).clip(max=2)
    X = np.c_[counts * [1, -1], np.full(300, 5.0), np.full(300, np.nan)]
    spec = model_specs(["rank_logistic"], is_classifier=True, tune=False)[0]
    pipeline = spec.fitted(X, (counts.sum(axis=1) > 1).astype(int), np.arange(300) % 5, 0)
    session = onnxruntime.InferenceSession(as_onnx(FusedModel(pipeline, True), X, ""))
    values = [np.nan, -9, -2, -1.5, -1, 0, 1e-300, 0.5, 1, 2, 5, 9]
    new = np.random.default_rng(1).choice(values, size=(500, 4))
    assert_allclose(session.run(None, {"features": new})[1], pipeline.predict_proba(new), atol=1e-9)


def test_ranks_agree_where_zeros_have_both_signs():
    X = np.random.default_rng(0).normal(size=(300, 1)).round()
    spec = model_specs(["rank_logistic"], is_classifier=True, tune=False)[0]
    pipeline = spec.fitted(X, (X[:, 0] > 0).astype(int), np.arange(300) % 5, 0)
    pipeline["rank"].quantiles_[9:11, 0] = [0.0, -0.0]
    session = onnxruntime.InferenceSession(as_onnx(FusedModel(pipeline, True), X, ""))
    assert_allclose(session.run(None, {"features": X})[1], pipeline.predict_proba(X), atol=1e-9)


def test_the_stored_scores_have_their_interval_and_test(table):
    recipe = pf.evaluate.train(table, "pain", n_jobs=1).recipe
    rows = pf.evaluate.classifiers(
        table[HCF], table["pain"], table["subject"], predictions=True, n_jobs=1
    )
    expected = pf.evaluate.against_chance(rows).iloc[0]
    assert recipe["model"] == "rank_logistic"
    for name in ("balanced_accuracy", "low", "high", "p"):
        assert recipe["scores"][name] == pytest.approx(expected[name])


def test_from_files_to_a_forest_fitted_by_hand(folder, table):
    model = pf.evaluate.train(table, "pain", model="forest", n_jobs=1)
    predicted = model.predict(folder / "study", labels=folder / "spans.csv")
    forest = RandomForestClassifier(class_weight="balanced", random_state=0)
    forest.fit(table[HCF], table["pain"])
    assert list(predicted)[-4:] == ["prediction", "p_mild", "p_none", "p_severe"]
    assert_allclose(predicted.iloc[:, -3:], forest.predict_proba(table[HCF]), atol=1e-5)
    assert_array_equal(predicted["prediction"], forest.predict(table[HCF]))
    assert predicted.iloc[:, :9].equals(table.iloc[:, :9])


def test_a_regression_fitted_by_hand(folder, table):
    model = pf.evaluate.train(table, "rating", model="svr", features=["std", "mean"], n_jobs=1)
    X = table[["std", "mean"]].to_numpy()
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    predicted = model.predict(folder / "study", labels=folder / "spans.csv")["prediction"]
    assert_allclose(predicted, SVR().fit(X, table["rating"]).predict(X), atol=1e-5)


def test_qda_takes_a_whole_set(folder):
    table = table_of(folder, hop=2)
    model = pf.evaluate.train(table, "hurt", model="qda", n_jobs=1)
    assert model.recipe["columns"] == HCF


def test_its_score_is_that_of_evaluate(model, table):
    scores = pf.evaluate.classifiers(table[HCF], table["pain"], table["subject"], models="logistic")
    assert model.recipe["scores"]["accuracy"] == pytest.approx(scores["accuracy"].mean())


def test_only_the_columns_that_it_uses_are_computed(wide, folder):
    features = ["EDA__mean", "TEMP__temp_mean", "EDA__max"]
    model = pf.evaluate.train(wide, "hurt", features=features, model="lda", top=2, n_jobs=1)
    (eda,) = model.recipe["signals"]
    assert (eda["name"], eda["sets"]["hcf"]["features"]) == ("EDA", ["max", "mean"])
    assert (eda["kind"], eda["units"], eda["rates"]) == ("eda", ["µS"], [8])
    signal = pf.io.read(folder / "study/S0.npz")["EDA"]
    assert model.predict(signal)["prediction"].tolist()[::23] == [0, 1]


def test_settings_and_names_that_two_sets_share_are_kept(folder):
    sets = {"EDA:hcf": {"scr_method": "slope"}, "EDA:catch22": {"edition": "0.4", "catch24": True}}
    table = table_of(folder, sets)
    features = ["mean", "catch22__std", "dfa", "n_scr" if "n_scr" in table else HCF[-1]]
    model = pf.evaluate.train(table, "rating", features=features, model="linear", n_jobs=1)
    X = np.c_[table[features].fillna(table[features].median()), np.ones(len(table))]
    predicted = model.predict(folder / "study", labels=folder / "spans.csv")["prediction"]
    assert_allclose(predicted, X @ np.linalg.lstsq(X, table["rating"], rcond=None)[0], atol=1e-6)


def test_a_window_with_one_flagged_signal_is_trained_on_for_the_other(wide):
    table = wide.copy()
    table.loc[:4, [name for name in table if name.startswith("BVP__")]] = np.nan
    train = lambda sets: pf.evaluate.train(table, "hurt", features=sets, model="lda", n_jobs=1)  # noqa: E731
    counts = [train(signals).recipe["scores"]["windows"] for signals in ("EDA", "BVP", "EDA+BVP")]
    assert counts == [84, 79, 84]


@pytest.mark.parametrize("name", UNCONVERTED)
def test_what_cannot_be_converted_never_sees_the_table(table, name, monkeypatch):
    sizes, fitted = [], ModelSpec.fitted
    monkeypatch.setattr(
        ModelSpec, "fitted", lambda spec, X, *a: sizes.append(len(X)) or fitted(spec, X, *a)
    )
    with pytest.raises(ValueError, match=f"{name} cannot be stored as ONNX"):
        pf.evaluate.train(table, "pain", model=name, n_jobs=1)
    assert sizes == [60 + 2 * len(HCF)] != [len(table)]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"keep_flagged": True}, "without keep_flagged"), ({"window": None}, "last 30 to 60 s")],
)
def test_tables_that_a_model_cannot_follow(folder, settings, cause):
    with pytest.raises(ValueError, match=cause):
        pf.evaluate.train(table_of(folder, **settings), "pain")


def test_columns_and_tables_of_unknown_origin(table):
    with pytest.raises(ValueError, match="'rating' is no feature"):
        pf.evaluate.train(table, "pain", features=["mean", "rating"])
    bare = table.copy()
    bare.attrs = {}
    with pytest.raises(ValueError, match="needs the record"):
        pf.evaluate.train(bare, "pain")


def test_one_subject_gives_a_model_without_a_score(table):
    with pytest.warns(UserWarning, match="no score"):
        model = pf.evaluate.train(table[table["subject"] == "S0"], "hurt", model="tree")
    assert model.recipe["scores"] == {"subjects": 1, "windows": 21}


class TestFile:
    @pytest.fixture
    def path(self, model, tmp_path):
        model.save(tmp_path / "m.onnx")
        return tmp_path / "m.onnx"

    def test_it_is_valid_onnx_with_its_recipe(self, model, path):
        onnx.checker.check_model(path, full_check=True)
        stored = json.loads(onnx.load(path).metadata_props[0].value)
        assert stored == model.recipe == pf.Model.load(path).recipe
        assert (stored["format"], stored["window"], stored["columns"]) == (1, 10, HCF)

    def test_any_damage_is_noticed(self, path):
        whole = path.read_bytes()
        cut = [whole[:size] for size in (0, 10, len(whole) // 2, len(whole) - 1)]
        flipped = (
            whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :] for at in range(0, len(whole), 23)
        )
        for content in (*cut, *flipped, pickle.dumps(SVR())):
            path.write_bytes(content)
            with pytest.raises(ValueError, match=r"m\.onnx: it (is damaged|is an ONNX model, but)"):
                pf.Model.load(path)

    def test_a_newer_format_and_a_foreign_model(self, model, path):
        graph = onnx.load(path)
        graph.metadata_props[0].value = json.dumps(model.recipe | {"format": 3})
        onnx.save(graph, path)
        with pytest.raises(ValueError, match=r"format 3, .* upgrade painfeat"):
            pf.Model.load(path)
        del graph.metadata_props[:]
        onnx.save(graph, path)
        with pytest.raises(ValueError, match="another program's"):
            pf.Model.load(path)
