"""The image descriptors: reference values, plain twins, invariances and rules for input."""

import pickle
from functools import partial
from itertools import chain

import numpy as np
import pytest
import skimage.data
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import gaussian_filter
from skimage.feature import local_binary_pattern
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import painfeat as pf
from painfeat import _core, face
from painfeat.face._frames import core_images
from painfeat.face._texture import texture_named
from reference import face as reference

GRAVEL = skimage.data.gravel()[:128, :128].astype(float)
RNG = np.random.default_rng(0)
FILTERS = RNG.normal(size=(8, 7, 7))
FILTERS -= FILTERS.mean(axis=(1, 2), keepdims=True)
IMAGES = {
    "gravel": GRAVEL[:53, :70],
    "portrait": skimage.data.camera()[80:190:2, 180:274:2].astype(float),
    "floats": RNG.uniform(0, 255, (40, 33)),
    "blocks": np.kron(RNG.integers(0, 3, (6, 7)) * 100.0, np.ones((7, 6))),
}
NAMES = "lbp ltp lpq riclbp lcp morpho dense_sift gold tb contrast_table"
FUNCTIONS = {name: getattr(face, name) for name in NAMES.split()}
FUNCTIONS["bsif"] = partial(face.bsif, filters=FILTERS)


@pytest.mark.kernels
class TestReferenceValues:
    def test_codes(self):
        assert GRAVEL.sum() == 2_046_590
        small, large = face.lpq(GRAVEL).reshape(2, 256)[:, :4] * [[15_876], [15_376]]
        assert_allclose([small, large], [[88, 63, 52, 51], [55, 48, 51, 52]], atol=3)
        assert_allclose(face.riclbp(GRAVEL)[:4] * 59_536, [514, 923, 433, 1528])

    def test_lcp_morpho_and_contrast(self):
        spectrum = [1.007710, 0.022407, 0.165086, 0.107731, 1.588397, 0.107731, 0.165086, 0.022407]
        assert_allclose(face.lcp(GRAVEL)[36:45], [*spectrum, 0.222852], atol=1e-6)
        shapes = [22, 11650, 16384, 0.196037, -36, 4092, 145.101288]
        assert_allclose(face.morpho(GRAVEL)[63:70], shapes, rtol=0, atol=1e-6)
        levels = face.contrast_table(GRAVEL)[[64, 128, 192]]
        assert_allclose(levels, [35.229144, 134.840600, 246.802296], rtol=0, atol=1e-6)

    @pytest.mark.filterwarnings("ignore:logm result may be inaccurate")
    def test_sift_and_gold(self):
        vectors = face.dense_sift(GRAVEL)
        assert (len(vectors), len(face.sift_points(256, 256))) == (4766, 24_030)
        assert_allclose(vectors[0, :4], [0.001100, 0.000478, 0.059769, 0.236995], atol=1e-6)
        assert_allclose(
            face.gold(GRAVEL)[[0, 128, 8383]], [0.006072, 0.018788, -0.064215], atol=1e-6
        )
        # The vector holds roots of shares, and the mean tells what they are shares of.
        roots = face.gold(GRAVEL, grids=[1])
        mean, _ = next(reference.gaussians(GRAVEL))
        diagonal = (roots * np.abs(roots))[-128:] * mean.sum() / np.sum(roots[:128] ** 2)
        assert diagonal.sum() == pytest.approx(-745.85839, abs=1e-5)


@pytest.mark.kernels
@pytest.mark.parametrize("image", IMAGES.values(), ids=IMAGES)
class TestPlainTwins:
    @pytest.mark.parametrize(
        ("name", "atol"),
        [
            ("lbp", 0),
            ("ltp", 0),
            ("lpq", 0),
            ("riclbp", 0),
            ("lcp", 1e-3),
            ("morpho", 1e-7),
            ("contrast_table", 1e-9),
        ],
    )
    def test_descriptor(self, image, name, atol):
        assert_allclose(
            getattr(face, name)(image), getattr(reference, name)(image), rtol=0, atol=atol
        )

    @pytest.mark.parametrize("shape", [(8, 7, 7), (1, 3, 3), (11, 9, 9)])
    def test_bsif(self, image, shape):
        filters = np.random.default_rng(1).normal(size=shape)
        expected = reference.shares(reference.bank_codes(image, filters), 2 ** shape[0])
        assert_array_equal(face.bsif(image, filters), expected)

    def test_sift(self, image):
        vectors, places = reference.dense_sift(image)
        assert_allclose(face.dense_sift(image), vectors, atol=1e-10)
        assert_array_equal(face.sift_points(*image.shape), places)
        assert face.sift_points(*image.shape).dtype == np.int64


@pytest.mark.kernels
@pytest.mark.filterwarnings("ignore:logm result may be inaccurate")
def test_gold_and_tb_equal_the_reference():
    image = IMAGES["gravel"]
    assert_allclose(face.gold(image), reference.gold(image), atol=1e-7)
    assert_allclose(np.linalg.norm(face.gold(image, grids=[1, 3]).reshape(10, -1), axis=1), 1)
    matrices = [matrix for _, matrix in reference.gaussians(image)]
    assert_allclose(face.tb(image, "lbp"), face.lbp(matrices).ravel(), atol=2e-4)


@pytest.mark.kernels
@pytest.mark.filterwarnings("ignore:logm result may be inaccurate")
@pytest.mark.parametrize("side", [34, 70])
def test_rounding_does_not_decide_the_pairs_beside_a_covariances_diagonal(side):
    image = GRAVEL[:side, :side]
    _, matrix = next(reference.gaussians(image))
    expected = reference.riclbp((matrix + matrix.T) / 2)
    assert_allclose(face.tb(image, "riclbp", grids=[1]), expected, rtol=0, atol=1e-4)


@pytest.mark.kernels
@pytest.mark.parametrize("name", ["lpq", "riclbp", "bsif", "lbp"])
def test_a_patch_counts_its_pixels_that_have_codes(name):
    image = np.random.default_rng(0).integers(256, size=(64, 72)).astype(float)
    differences = (np.subtract(*reference.ring(image, *ring)) for ring in reference.RINGS)
    scales = {
        "lpq": list(reference.lpq_codes(image)),
        "riclbp": list(reference.riclbp_codes(image)),
        "bsif": [(reference.bank_codes(image, FILTERS), 256)],
        "lbp": [reference.u2_labels(difference >= -1e-9) for difference in differences],
    }[name]
    squares, ellipses = [], []
    for y, x, y_end, x_end in chain(*reference.patch_areas(64, 72)):
        mask = np.zeros(image.shape, bool)
        mask[y:y_end, x:x_end] = True
        squares.append(reference.patch_histogram(scales, mask))
        down, across = ((np.arange(n) + 0.5) / n - 0.5 for n in (y_end - y, x_end - x))
        mask[y:y_end, x:x_end] = np.hypot(down[:, None], across) <= 0.5
        ellipses.append(reference.patch_histogram(scales, mask))
    found = core_images(image, "raise", 1).patch_histograms(texture_named(name, FILTERS), "full")
    assert_array_equal(found, squares + ellipses)


@pytest.mark.parametrize(("points", "radius"), reference.RINGS)
@pytest.mark.filterwarnings("ignore:Applying `local_binary_pattern` to floating")
def test_lbp_agrees_with_scikit_image(points, radius):
    patterns = np.arange(2**points)[:, None] >> np.arange(points) & 1
    ones = np.r_[patterns[reference.is_uniform(patterns)].sum(axis=1), points + 1]
    for image, most in [(IMAGES["floats"], 0), (GRAVEL, 0.002)]:
        theirs = local_binary_pattern(image, points, radius, "uniform")[
            radius:-radius, radius:-radius
        ]
        ours = np.bincount(ones, np.split(face.lbp(image), [59])[radius - 1])
        assert (
            np.abs(ours - reference.shares(theirs.astype(int), points + 2)).sum() / 2
            <= most + 1e-12
        )


class TestInvariances:
    @pytest.mark.parametrize(
        ("name", "change", "atol"),
        [
            ("lpq", lambda x: 2 * x + 10, 0),
            ("bsif", lambda x: 2 * x + 10, 0),
            ("ltp", lambda x: x + 17, 0),
            ("riclbp", lambda x: x**1.7 / 100, 0),
            ("lcp", np.rot90, 1e-9),
            ("lcp", lambda x: 2 * x, 1e-9),
            ("morpho", np.rot90, 1e-9),
        ],
    )
    def test_unchanged(self, name, change, atol):
        assert_allclose(FUNCTIONS[name](change(GRAVEL)), FUNCTIONS[name](GRAVEL), rtol=0, atol=atol)

    def test_what_does_change(self):
        assert np.abs(face.lcp(GRAVEL + 50) - face.lcp(GRAVEL)).max() > 1e-3
        turned, brick = np.abs(
            face.riclbp([np.rot90(GRAVEL), skimage.data.brick()[:128, :128]]) - face.riclbp(GRAVEL)
        )
        assert turned[:136].sum() < 0.05
        assert brick[:136].sum() > 0.5
        blurred = gaussian_filter(GRAVEL, 0.5)
        lpq, lbp = (np.abs(f(blurred) - f(GRAVEL)) for f in (face.lpq, face.lbp))
        assert 0 < lpq[256:].sum() < lbp[:59].sum()

    @pytest.mark.parametrize("grey", [0, 200])
    def test_a_flat_image(self, grey):
        flat = np.full((64, 64), grey)
        assert face.lpq(flat)[[0, 256]].tolist() == [1, 1]
        assert face.bsif(flat, FILTERS)[0] == 1
        assert not face.morpho(flat).any()
        assert not face.dense_sift(flat).any()
        assert all(np.isfinite(function(flat)).all() for function in FUNCTIONS.values())
        assert_array_equal(face.enhance(flat), flat)

    def test_enhancement(self):
        table = face.contrast_table(GRAVEL)
        assert (np.diff(table) >= 0).all()
        assert table[[0, 255]].tolist() == [0, 255]
        assert_array_equal(face.enhance(GRAVEL), np.floor(table[GRAVEL.astype(int)] + 0.5))

    def test_learned_filters_add_up_to_zero_and_whiten(self):
        filters = face.learn_bsif(GRAVEL).reshape(8, 49)
        patches = np.lib.stride_tricks.sliding_window_view(GRAVEL, (7, 7)).reshape(-1, 49)
        assert_allclose(filters.sum(axis=1), 0, atol=1e-12)
        assert_allclose(np.cov(filters @ patches.T), np.eye(8), atol=0.05)
        with pytest.raises(ValueError, match="too plain"):
            face.learn_bsif(np.full((64, 64), 9))


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
class TestContract:
    FRAMES = np.array([GRAVEL[10 * i :, :56][:50] for i in range(4)])

    def test_a_row_depends_on_its_frame_alone(self, function):
        alone = np.array([function(frame, n_jobs=1) for frame in self.FRAMES])
        for frames in (
            self.FRAMES.astype("u1"),
            np.asfortranarray(self.FRAMES, ">f4"),
            list(self.FRAMES),
        ):
            assert_array_equal(function(frames, n_jobs=2), alone)
        assert_array_equal(
            function(self.FRAMES.reshape(2, 2, 50, 56)), alone.reshape(2, 2, *alone.shape[1:])
        )
        assert function(self.FRAMES[:0]).shape == (0, *alone.shape[1:])

    def test_missing_data(self, function):
        frames = self.FRAMES.copy()
        frames[2, 9, 9] = np.nan
        with pytest.raises(ValueError, match="frame 2 has NaN"):
            function(frames)
        rows = function(frames, nan_policy="propagate")
        assert np.isnan(rows[2]).all()
        assert_array_equal(rows[3], function(frames[3]))

    @pytest.mark.parametrize(
        ("frames", "cause"),
        [
            (np.zeros((64, 64, 3)), "turn colour into grey"),
            (np.zeros((2, 4, 64)), "at least"),
            (np.zeros((2000, 2000), "u1"), "in all"),
            (np.zeros(64), "expected grey frames"),
            ([np.zeros((40, 40)), np.zeros((41, 40))], "equal shapes"),
            (1e300 * GRAVEL, "grey values must be from"),
        ],
    )
    def test_what_is_no_frame_is_refused(self, function, frames, cause):
        with pytest.raises(ValueError, match=cause):
            function(frames)


@pytest.mark.parametrize("function", [face.ltp, face.gold, face.enhance])
def test_images_from_0_to_1_draw_a_warning(function):
    with pytest.warns(pf.UnitWarning, match="multiply by 255"):
        function(GRAVEL / 255)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: face.lbp(GRAVEL, regions=5), r"regions must be one of \['whole', 'five'\], got 5"),
        (lambda: face.riclbp(GRAVEL[:40], regions="five"), r"at least 25 .*\(20, 64\)"),
        (lambda: face.lbp(np.zeros((2, 0, 64))), "at least 5"),
        (lambda: face.enhance(GRAVEL + 200), "from 0 to 255"),
        (lambda: face.gold(GRAVEL, grids=[]), "at least one grid"),
        (lambda: face.gold(GRAVEL, grids=[10**9]), "too small for a grid of 1000000000"),
        (lambda: face.tb(GRAVEL, "bsif"), "bsif needs filters"),
        (lambda: face.BagOfFeatures().fit(GRAVEL[None, :63]), "needs 64 pixels each way"),
        (lambda: face.BagOfFeatures(codebooks="all").fit(GRAVEL[None]), "codebooks must be one of"),
        (lambda: face.BagOfFeatures().fit([*[GRAVEL] * 20, GRAVEL * np.nan]), "frame 20 has NaN"),
    ],
)
def test_mistakes_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


def test_the_earliest_bad_frame_is_named_on_any_number_of_threads():
    frames = np.tile(GRAVEL, (40, 1, 1))
    frames[17:, -1, -1] = np.nan
    frames[18] = 1e9
    for n_jobs in (1, 2, 8):
        with pytest.raises(ValueError, match="frame 17 has NaN"):
            face.morpho(frames, n_jobs=n_jobs)


def test_regions_are_the_crop_and_its_quadrants():
    image = GRAVEL[:61, :75]
    parts = [image, image[:30, :37], image[:30, 37:], image[30:, :37], image[30:, 37:]]
    assert_array_equal(face.lcp([image], regions="five"), [[face.lcp(part) for part in parts]])


def test_many_frames_are_read_in_place():
    frames = np.broadcast_to(GRAVEL[:, :120].astype("u1"), (600, 128, 120))
    assert_array_equal(face.lbp(frames), np.tile(face.lbp(frames[0]), (600, 1)))


TEXTURES = np.array([getattr(skimage.data, name)() for name in ("brick", "grass", "gravel")])
TILES = TEXTURES.reshape(3, 4, 128, 4, 128).transpose(1, 3, 0, 2, 4).reshape(2, 24, 128, 128)


@pytest.mark.parametrize(
    "transformer",
    [
        *map(face.Descriptor, ["lpq", "riclbp", "lcp", "bsif", "morpho", "ltp", "gold", "tb_lpq"]),
        face.BagOfFeatures("lbp"),
    ],
    ids=repr,
)
def test_each_transformer_tells_three_textures_apart(transformer):
    y = np.tile(range(3), 8)
    model = make_pipeline(clone(transformer), StandardScaler(), SVC(kernel="linear")).fit(
        TILES[0], y
    )
    assert model.score(TILES[1], y) >= 23 / 24
    restored = pickle.loads(pickle.dumps(model[0])).set_output(transform="pandas")
    assert_array_equal(restored.transform(TILES[1, :2]), model[0].transform(TILES[1, :2]))
    assert restored.transform(TILES[1, :0]).columns.is_unique
    with pytest.raises(ValueError, match=r"the fitted ones had \(128, 128\)"):
        restored.transform(TILES[1, :2, :100])


def test_bag_of_features_counts_each_patchs_nearest_word():
    frames = TILES[0, :6]
    bag = face.BagOfFeatures("bsif").fit(frames, [0, 1] * 3)
    assert all(20 <= len(words) <= 80 for words in bag.codebooks_)
    codes, words = reference.bank_codes(frames[0].astype(float), bag.filters_), bag.codebooks_[4]
    corners = [(y, x) for y in range(65, 119, 5) for x in range(65, 119, 5)]
    patches = np.array([reference.shares(codes[y : y + 10, x : x + 10], 256) for y, x in corners])
    nearest = np.linalg.norm(patches[:, None] - words, axis=-1).argmin(axis=1)
    row = (
        bag.set_output(transform="pandas")
        .transform(frames[:1])
        .filter(like="bottom_right__patch8_")
    )
    assert_allclose(row.iloc[0], reference.shares(nearest, len(words)))
    plans = _core.codebook_plans((256, 256), "cheap", "whole")
    assert [len(plan.patches) for plan in plans] == [576, 256]
