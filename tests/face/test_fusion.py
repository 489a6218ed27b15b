"""The fusion, and the way from a video file to a score."""

import runpy
import tracemalloc
from fractions import Fraction

import av
import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal
from scipy.stats import zscore
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from painfeat import face
from painfeat.face._fusion import fusion_weights
from painfeat.face._svm import fit_svm, svm_scores

PORTRAIT = skimage.data.astronaut()[:256, 100:356]
BLANK = np.full_like(PORTRAIT, 90)


def test_the_rule_of_fusion():
    rng = np.random.default_rng(0)
    keys = [
        (member, name, region)
        for member in ("global", "bag_of_features")
        for name in "ab"
        for region in range(2)
    ]
    keys += [("gold", "gold", 0), ("tb", "a", 0), ("tb", "b", 0)]
    scores = {key: rng.normal(rng.normal(), rng.uniform(0.1, 9), 50) for key in keys}
    z = [zscore(by_frame) for by_frame in scores.values()]
    families = [zscore(zscore(z[i] + z[i + 1]) + zscore(z[i + 2] + z[i + 3])) for i in (0, 4)]
    expected = sum(families) + zscore(2 * z[8] + zscore(z[9] + z[10]))
    scores["global", "a", 2] = np.full(50, 0.3)
    fused = sum(
        share * (scores[key] - scores[key].mean()) for key, share in fusion_weights(scores).items()
    )
    assert_allclose(fused, expected, atol=1e-12)


@pytest.mark.parametrize("kernel", ["rbf", "intersection", "linear"])
def test_a_member_equals_scikit_learns_svm(kernel):
    rng = np.random.default_rng(0)
    X, y = np.c_[rng.uniform(-1, 1, (60, 9)), np.ones(60)], np.arange(60) < 20
    X[y, 0] /= 4
    machine, held_out = fit_svm(X, y, [(np.arange(0, 60, 2), np.arange(60))], kernel, 10, 1)
    if kernel == "rbf":
        model, seen = (
            make_pipeline(StandardScaler(), SVC(C=10, gamma=1 / 9, class_weight="balanced")),
            X,
        )
    else:
        seen = np.minimum(X[:, None], X).sum(axis=-1) if kernel == "intersection" else X @ X.T
        model = SVC(C=10, kernel="precomputed", class_weight="balanced")
        seen /= np.diag(seen).mean() - seen.mean()
    assert_allclose(
        svm_scores(machine, X, 1), model.fit(seen, y).decision_function(seen), atol=0.01
    )
    assert not np.allclose(held_out, svm_scores(machine, X, 1), atol=0.1)


@pytest.fixture(scope="module")
def london(data):
    with np.load(data / "faces-london" / "crops.npz") as file:
        return file["frames"], file["smiling"], file["subject"]


def test_every_member_tells_smiles_on_new_people(london):
    frames, y, subjects = london
    train, test = subjects < 40, subjects >= 72
    model = face.FusionClassifier().fit(frames[train], y[train], subjects[train])
    assert len(model.state_["machines"]) == 25 + 40 + 1 + 5
    scores = model.decision_function(frames[test])
    assert roc_auc_score(y[test], scores) >= 0.98
    assert np.mean((scores > model.threshold_) == y[test]) >= 0.9


@pytest.mark.parametrize(("shuffled", "low", "high"), [(False, 0.98, 1), (True, 0.38, 0.62)])
def test_ten_folds_of_one_member(data, root, shuffled, low, high):
    auc = runpy.run_path(str(root / "examples" / "face_expressions.py"))["auc"]
    model = face.FusionClassifier(["global"], descriptors=["lpq"])
    assert low <= auc(data / "faces-london" / "crops.npz", model, shuffled)["fusion"] <= high


def write_video(
    path, pictures, fps=2, codec="ffv1", rotation=0, mirror=False, aspect=1, sound=False
):
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate=fps)
        encoder = stream.codec_context
        encoder.height, encoder.width = pictures[0].shape[:2]
        encoder.pix_fmt = "bgr0" if codec == "ffv1" else "yuv420p"
        encoder.sample_aspect_ratio = Fraction(aspect)
        if rotation or mirror:
            stream.set_display_rotation(rotation, hflip=mirror)
        if sound:
            container.add_stream("pcm_s16le", rate=8000)
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(np.ascontiguousarray(picture))))
        container.mux(stream.encode())
    return path


class TestVideo:
    def test_faces_are_cropped_and_the_rest_counted(self, tmp_path):
        path = write_video(tmp_path / "a.mkv", [PORTRAIT] * 3 + [BLANK] * 3 + [PORTRAIT] * 2)
        crops = face.read_crops(path, size=96)
        assert (crops.frames.shape, crops.times.tolist(), crops.skipped) == (
            (3, 96, 96),
            [0, 1, 3],
            1,
        )
        x, y, width, height = face._detection.cascade()(PORTRAIT)
        assert_allclose([x + width / 2, y + height / 2, width], [122, 114, 96], atol=12)

    def test_own_boxes_and_detectors(self, tmp_path):
        path = write_video(tmp_path / "a.mkv", [PORTRAIT] * 4)
        grey = np.rint(PORTRAIT[60:156, 70:166] @ [0.299, 0.587, 0.114])
        for settings in [
            {"boxes": (70, 60, 96, 96)},
            {"boxes": [None, (80, 60, 76, 96)]},
            {"detector": lambda _: (70, 60, 96, 96)},
        ]:
            assert_allclose(face.read_crops(path, size=96, **settings).frames[-1], grey, atol=1)
        with pytest.raises(ValueError, match="than the 1 that have boxes"):
            face.read_crops(path, boxes=[None])
        with pytest.raises(ValueError, match="4 boxes, but 2 frame"):
            face.read_crops(path, boxes=[None] * 4)
        with pytest.raises(ValueError, match="centred within the frame of 256 × 256"):
            face.read_crops(path, boxes=(0.2, 0.2, 0.5, 0.5))

    def test_rotation(self, tmp_path):
        upright = face.read_crops(write_video(tmp_path / "a.mkv", [PORTRAIT]))
        sideways = write_video(tmp_path / "b.mkv", [np.rot90(PORTRAIT, -1)])
        with pytest.warns(UserWarning, match=r"b.mkv: no face was found in 1 frame"):
            assert face.read_crops(sideways).frames.shape == (0, 256, 256)
        assert_array_equal(face.read_crops(sideways, rotation=90).frames, upright.frames)
        assert face.read_crops(sideways, rotation=85).skipped == 0
        phone = write_video(
            tmp_path / "c.mp4", [np.rot90(PORTRAIT, -1)] * 2, codec="h264", rotation=90
        )
        assert face.read_crops(phone).skipped == 0

    @pytest.mark.parametrize(
        ("stored", "stated"),
        [
            (PORTRAIT[:, ::-1], {"mirror": True}),
            (np.rot90(PORTRAIT[:, ::-1], -1), {"mirror": True, "rotation": 90}),
            (PORTRAIT[:, ::2], {"aspect": 2}),
        ],
    )
    def test_a_frame_is_read_as_it_is_shown(self, tmp_path, stored, stated):
        path = write_video(tmp_path / "a.mp4", [stored] * 2, codec="h264", **stated)
        (crop,) = face.read_crops(path, boxes=(0, 0, 256, 256)).frames
        assert np.abs(crop - PORTRAIT @ [0.299, 0.587, 0.114]).mean() < 6

    @pytest.mark.parametrize("name", ["a.mkv", "a.avi"])
    def test_a_video_with_sound_that_is_cut_short(self, tmp_path, name):
        path = write_video(tmp_path / name, [PORTRAIT] * 20, sound=True)
        assert len(face.read_crops(path, boxes=(0, 0, 99, 99)).frames) == 10
        path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
        with pytest.raises(ValueError, match=r"cut short|broken"):
            face.read_crops(path, boxes=(0, 0, 99, 99))

    def test_a_hole_is_named(self, tmp_path):
        path = write_video(tmp_path / "a.mkv", [PORTRAIT[:99, :99]] * 60)
        content = np.fromfile(path, "u1")
        content[len(content) * 3 // 10 : len(content) * 7 // 10] = 0
        content.tofile(path)
        with pytest.warns(UserWarning, match="has no frame from"):
            face.read_crops(path, boxes=(0, 0, 99, 99))

    def test_joined_recordings_are_read_whole(self, tmp_path):
        path = write_video(tmp_path / "a.ts", [PORTRAIT] * 30, fps=10, codec="h264")
        path.write_bytes(2 * path.read_bytes())
        assert_allclose(face.read_crops(path, boxes=(0, 0, 99, 99)).times, range(6), atol=0.01)

    def test_a_broken_video_is_named(self, tmp_path):
        content = write_video(tmp_path / "a.mkv", [PORTRAIT] * 20).read_bytes()
        for damaged, cause in [
            (b"", "broken or no video"),
            (b"words" * 99, "broken or no video"),
            (content[: len(content) // 2], "cut short"),
        ]:
            (tmp_path / "b.mkv").write_bytes(damaged)
            with pytest.raises(ValueError, match=f"b.mkv is {cause}"):
                face.read_crops(tmp_path / "b.mkv", boxes=(0, 0, 99, 99))

    @pytest.fixture(scope="class")
    @classmethod
    def model(cls, tmp_path_factory):
        """Tells grainy videos of a face from clean ones."""
        folder, rng = tmp_path_factory.mktemp("videos"), np.random.default_rng(0)

        def video(name, grain, count=2):
            noisy = PORTRAIT + rng.normal(0, grain, (count, 256, 256, 1))
            return write_video(folder / f"{name}.mkv", noisy.clip(0, 255).astype("u1"), fps=1)

        X = [face.read_crops(video(i, [1, 9][i % 2]), size=64).frames for i in range(8)]
        y, subjects = ["clean", "grainy"] * 4, np.arange(8) // 2
        return face.FusionClassifier(descriptors=["lpq"]).fit(X, y, subjects), video

    def test_from_a_file_to_a_score(self, model):
        model, video = model
        paths = [video("new clean", 1, 3), video("new grainy", 9, 3)]
        clean, grainy = map(model.score_video, paths)
        assert clean.score < model.threshold_ < grainy.score
        assert (grainy.frames, grainy.faces) == (3, 3)
        videos = [face.read_crops(path, size=64).frames for path in paths]
        assert model.predict(videos).tolist() == ["clean", "grainy"]
        assert model.predict([face.read_crops(paths[0], size=64)]).tolist() == ["clean"]
        assert model.score_video(paths[0], size=64) == clean
        with pytest.raises(ValueError, match=r"X\[40\] has NaN"):
            model.predict([*[videos[0][0]] * 40, np.full((64, 64), np.nan)])
        assert grainy.score == pytest.approx(model.decision_function(videos[1]).mean())
        assert_allclose(model.decision_function([videos[0], []]), [clean.score, np.nan])

    def test_a_faceless_video_has_no_score(self, model, tmp_path):
        with pytest.warns(UserWarning, match="no face was found"):
            result = model[0].score_video(write_video(tmp_path / "a.mkv", [BLANK] * 4))
        assert_array_equal(result, [np.nan, 2, 0])

    def test_memory_does_not_grow_with_the_length(self, tmp_path):
        y = np.arange(12) % 2
        frames = np.random.default_rng(0).integers(256, size=(12, 64, 64))
        model, peaks = (
            face.FusionClassifier(["global"], descriptors=["lpq"]).fit(frames, y, np.arange(12)),
            [],
        )
        for count in (70, 700):
            path = write_video(tmp_path / "a.mkv", [PORTRAIT[:64, :64]] * count, fps=1)
            tracemalloc.start()
            assert model.score_video(path, boxes=(0, 0, 64, 64)).faces == count
            peaks.append(tracemalloc.get_traced_memory()[1])
            tracemalloc.stop()
        assert peaks[1] < peaks[0] + 500_000  # The crops would take 2.9 MB.


NOISE = np.random.default_rng(0).integers(256, size=(8, 64, 64))


@pytest.mark.parametrize(
    ("settings", "y", "subjects", "cause"),
    [
        ({}, [0, 1] * 4, None, "needs subjects"),
        ({}, [np.nan, 1] * 4, range(8), "missing labels"),
        ({}, [0, 1, 2, 0] * 2, range(8), "two classes"),
        ({}, [0, 1] * 4, [0] * 4 + [1] * 4, "at least 3 subjects"),
        ({"members": ["hog"]}, [0, 1] * 4, range(8), "members must be one of"),
        ({"descriptors": ["lcp"]}, [0, 1] * 4, range(8), "each have a descriptor"),
    ],
)
def test_mistakes_are_named(settings, y, subjects, cause):
    with pytest.raises(ValueError, match=cause):
        face.FusionClassifier(**settings).fit(NOISE, y, subjects)
