"""The protocol by subject, and the choices of members, codebooks and selectors."""

import pickle
import runpy

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from skimage import img_as_float
from sklearn.base import clone
from sklearn.feature_selection import SelectFpr, SelectKBest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from painfeat import face
from painfeat.face._svm import fit_svm_with_selector, svm_scores

RNG = np.random.default_rng(0)
Y, SUBJECTS = np.array(["pain", "rest"] * 12), np.repeat([f"s{i}" for i in range(12)], 2)
VIDEOS = [RNG.normal(120 + (i % 2) * 3, 20, (1 + i % 3, 16, 16)) for i in range(24)]
NOISE = RNG.integers(256, size=(8, 64, 72))


def top(frames):
    return frames[:, 0]


def bottom(frames):
    return frames[:, -1]


def model_of(*descriptors, **settings):
    settings = {"regions": "whole", "enhance": False} | settings
    named = [
        descriptor if isinstance(descriptor, str) else (descriptor.__name__, descriptor)
        for descriptor in descriptors
    ]
    return face.FusionClassifier(["global"], global_descriptors=named, **settings)


def test_the_protocol_equals_a_loop_over_each_member_alone():
    result = face.evaluate(VIDEOS, Y, SUBJECTS, model_of(top, bottom), folds=4)
    fold = result.videos["fold"].to_numpy()
    assert result.videos.groupby("subject")["fold"].nunique().tolist() == [1] * 12
    assert np.bincount(fold).tolist() == [6] * 4
    for name, functions in [
        ("global/top", [top]),
        ("global/bottom", [bottom]),
        ("fusion", [top, bottom]),
    ]:
        scores = []
        for video, held_out in zip(VIDEOS, fold, strict=True):
            seen = np.flatnonzero(fold != held_out)
            model = model_of(*functions).fit([VIDEOS[i] for i in seen], Y[seen], SUBJECTS[seen])
            scores.append(model.decision_function(video))
        assert_allclose(result.frames[name], np.concatenate(scores), atol=1e-9)
        by_frame = roc_auc_score(np.repeat(Y, [*map(len, VIDEOS)]), np.concatenate(scores))
        by_video = roc_auc_score(Y, [by_frames.mean() for by_frames in scores])
        assert by_frame != by_video
        assert_allclose(result.auc.loc[name], [by_frame, by_video])


def test_knowing_the_subject_earns_nothing():
    """Labels go with faces that can be told apart, so any split but by subject would score 1."""
    rng = np.random.default_rng(1)
    subjects = np.repeat(np.arange(80), 3)
    frames = rng.normal(120, 20, (80, 16, 16))[subjects] + rng.normal(0, 1, (240, 16, 16))
    model = model_of(top, selectors={"global": SelectKBest(k=8)})
    auc = face.evaluate(frames, subjects % 2, subjects, model, folds=5).auc
    assert 0.3 < auc.loc["fusion", "video"] < 0.7


def test_what_is_not_a_split_by_subject_is_named():
    def run(videos=VIDEOS, subjects=SUBJECTS, folds=2):
        return face.evaluate(videos, Y, subjects, model_of(top), folds=folds)

    with pytest.raises(TypeError, match="folds must be an integer"):
        run(folds=KFold(4))
    with pytest.raises(ValueError, match="13 folds need as many subjects"):
        run(folds=13)
    with pytest.raises(ValueError, match="videos 0 and 23 are the same"):
        run([*VIDEOS[:-1], VIDEOS[0]])
    with pytest.raises(ValueError, match="videos 2 and 23 are the same in at least one frame"):
        run([*VIDEOS[:-1], VIDEOS[2][1:]])
    with pytest.raises(ValueError, match="videos 0 and 23 are the same"):
        run([VIDEOS[0].round(), *VIDEOS[1:-1], VIDEOS[0].round().astype(int)])
    with pytest.raises(ValueError, match="besides any that are held out for a test, but one has 2"):
        face.evaluate(VIDEOS[:8], Y[:8], SUBJECTS[:8], model_of(top), folds=2)
    with pytest.warns(UserWarning, match="a subject of its own"):
        run(subjects=range(24))
    with pytest.warns(UserWarning, match=r"videos \[0\] have no frame"):
        assert run([[], *VIDEOS[1:]]).videos["video"].tolist() == list(range(1, 24))


def test_the_full_set_has_four_codebooks_for_each_cheap_one():
    bag = face.BagOfFeatures("lbp", codebooks="full", regions="whole").fit(NOISE[:2])
    titles = dict.fromkeys(name.split("__")[1] for name in bag.get_feature_names_out())
    assert list(titles) == [
        f"patch{size}{kind}" for size in (8, 12) for kind in ("_fine", "_fine2", "", "_round")
    ]
    assert_allclose(bag.transform(NOISE[2:3]).sum(), 8)
    assert not np.array_equal(*bag.codebooks_[:2])


def test_the_choices_reach_the_fusion_and_survive_a_pickle():
    model = face.FusionClassifier(
        ["global", "bag_of_features"],
        descriptors=["lbp"],
        global_descriptors=["lbp", "ltp", ("top", top)],
        regions="whole",
        codebooks="full",
    )
    model = clone(model).fit(NOISE[:6], [0, 1] * 3, np.arange(6) // 2)
    assert len(model.state_["machines"]) == 3 + 8
    scores = pickle.loads(pickle.dumps(model)).member_scores(NOISE[6:])
    assert_array_equal(scores["fusion"], model.decision_function(NOISE[6:]))
    assert_allclose(scores["global"] + scores["bag_of_features"], scores["fusion"])


def test_subjects_can_be_numbers_and_names_together():
    subjects = np.array([number if number % 2 else f"s{number}" for number in range(12)], object)
    videos = face.evaluate(VIDEOS, Y, subjects.repeat(2), model_of(top), folds=2).videos
    assert videos.groupby("subject", sort=False)["fold"].nunique().tolist() == [1] * 12


@pytest.mark.parametrize("fitted", [np.uint8, np.float64])
def test_a_score_does_not_depend_on_the_type_of_the_frames(fitted):
    def scaled(frames):
        return (img_as_float(frame)[0] for frame in frames)

    frames = NOISE.astype(fitted)
    model = model_of(scaled).fit(frames[:6], [0, 1] * 3, np.arange(6) // 2)
    for dtype in (np.uint8, np.int64, np.float32):
        assert_array_equal(
            model.decision_function(NOISE.astype(dtype)), model.decision_function(frames)
        )
    with pytest.warns(UserWarning, match="multiply by 255"):
        model.decision_function(NOISE / 255)


def test_a_selector_is_fitted_in_each_fold_as_in_a_pipeline():
    X, y = np.random.default_rng(0).normal(size=(60, 300)), np.arange(60) % 2 == 0
    folds = list(KFold(3).split(X))
    machine, held_out = fit_svm_with_selector(SelectKBest(k=5), X, y, folds, "rbf", 10, 1)
    twin = make_pipeline(SelectKBest(k=5), StandardScaler(), SVC(C=10, gamma=1 / 5))
    assert_allclose(svm_scores(machine, X, 1), twin.fit(X, y).decision_function(X), atol=0.01)
    for train, test in folds:
        expected = twin.fit(X[train], y[train]).decision_function(X[test])
        assert_allclose(held_out[test], expected, atol=0.01)


def test_a_member_with_nothing_selected_has_no_say():
    selectors = {"global/top": SelectFpr(alpha=1e-30), "global": SelectKBest(k=4)}
    model = model_of(top, bottom, selectors=selectors, regions="five").fit(VIDEOS, Y, SUBJECTS)
    scores = model.member_scores(VIDEOS)
    assert not scores["global/top"].any()
    assert_allclose(scores["fusion"], scores["global/bottom"])
    assert len(model.state_["machines"]["global", "bottom", 4]["selected"]) == 4


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"global_descriptors": [top]}, "pairs of a new name"),
        ({"global_descriptors": [("lbp", top)]}, "pairs of a new name"),
        ({"global_descriptors": ["lbp", "lbp"]}, "repeats"),
        ({"global_descriptors": [("mine", np.ravel)]}, "mine must give one vector"),
        ({"global_descriptors": [("mine", lambda x: top(x) * np.nan)]}, "mine gave NaN"),
        ({"global_descriptors": [("mine", lambda x: np.eye(len(x)))]}, "32 values, and then of 16"),
        ({"global_descriptors": [("mine", lambda x: [[1], [1, 2]])]}, "mine must give dense"),
        ({"members": ["gold"]}, "among the members"),
        ({"selectors": SelectKBest()}, "must be a dict"),
        ({"selectors": {"top": SelectKBest()}}, "global/top"),
        ({"selectors": {"global": StandardScaler()}}, "get_support"),
        ({"codebooks": "all"}, "codebooks must be"),
        ({"regions": "four"}, "regions must be"),
    ],
)
def test_mistakes_are_named(settings, cause):
    with pytest.raises((TypeError, ValueError), match=cause):
        model_of(top).set_params(**settings).fit(VIDEOS, Y, SUBJECTS)


@pytest.mark.parametrize(("shuffled", "low", "high"), [(False, 0.95, 1), (True, 0.38, 0.62)])
def test_hog_after_a_selector_tells_smiles(data, root, shuffled, low, high):
    example = runpy.run_path(str(root / "examples" / "face_expressions.py"))
    model = model_of(example["hogs"], selectors={"global/hogs": SelectKBest(k=100)})
    assert low <= example["auc"](data / "faces-london" / "crops.npz", model, shuffled).min() <= high
