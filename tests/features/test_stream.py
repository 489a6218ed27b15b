"""Live features and responses equal those of the whole recording."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat._features.sets import SETS, WINDOW_SETS
from support import signals
from support.extractors import by_function
from support.processes import run_python
from support.recordings import EDA


def pieces(x, sizes):
    ends = np.fromiter(itertools.islice(itertools.cycle(sizes), len(x) * len(sizes)), int).cumsum()
    return np.split(x, ends[ends < len(x)])


def streamed(stream, parts):
    return [np.concatenate(field) for field in zip(*map(stream.push, parts), strict=True)]


SIZES = st.lists(st.integers(0, 700), min_size=1, max_size=6).filter(any)


@pytest.mark.kernels
@given(
    SIZES,
    st.sampled_from([4, 20.03, 51.2]),
    st.floats(2.5, 12),
    st.floats(0.25, 30),
    st.integers(0, 1999),
)
def test_any_chunking_gives_the_batchs_bits(sizes, fs, window, hop, gap):
    x = signals.eda(2000, fs)
    x[gap] = np.nan
    windows = pf.io.sliding(pf.io.Signal(x, fs=fs), window, hop)
    start_s, X = streamed(pf.Stream(fs=fs, window=window, hop=hop), pieces(x, sizes))
    assert_array_equal(start_s, windows.start_s)
    assert_array_equal(X, pf.hcf(windows.X, fs=fs, nan_policy="propagate"))
    assert_array_equal(np.isnan(X).all(axis=1), np.isnan(windows.X).any(axis=1))


@pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")
@pytest.mark.kernels
@pytest.mark.parametrize("name", [name for name in WINDOW_SETS if not SETS[name].is_vector])
def test_every_set(name):
    seconds = 300 if "lf" in SETS[name].names else 70
    x = getattr(signals, SETS[name].kind or "eda")(64 * seconds + 5000, 64)
    expected = by_function(name, pf.io.sliding(pf.io.Signal(x, fs=64), seconds, 9.3).X, 64)
    stream = pf.Stream(fs=64, window=seconds, hop=9.3, features=name)
    assert np.isfinite(expected).all()
    assert_array_equal(streamed(stream, pieces(x, [1, 333]))[1], expected)
    assert (stream.feature_names, stream.samples_seen) == (pf.feature_names(name), len(x))


def test_several_sets_with_their_settings():
    x = signals.eda(320, 32)
    stream = pf.Stream(
        fs=32, window=10, features=["hcf", "catch24"], scr_method="slope", edition="0.4"
    )
    expected = np.r_[
        pf.hcf(x, fs=32, scr_method="slope"), pf.catch22(x, catch24=True, edition="0.4")
    ]
    assert_array_equal(stream.push(x).X, [expected])
    assert stream.feature_names[-1] == "catch24__std"


def test_a_row_comes_with_its_last_sample_of_any_type():
    stream, x = pf.Stream(fs=4, window=2.5, hop=1), np.arange(1, 15, dtype=np.uint8)
    counts = [len(stream.push(sample).X) for sample in [*x[:5], *x[5:10].tolist()]]
    assert counts == [0] * 9 + [1]
    assert_array_equal(stream.push(x[::-1][3::-1]).X, [pf.hcf(x[4:], fs=4)])


def test_a_wrong_unit_draws_one_warning():
    stream = pf.Stream(fs=4, window=10)
    with pytest.warns(pf.UnitWarning, match="counts") as caught:
        streamed(stream, np.full((5, 40), 500))
    assert len(caught) == 1


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"window": 1}, "window must be at least 2.5 s for hcf"),
        ({"window": 3, "features": "combined"}, "at least 4.0 s for sympathetic"),
        ({"hop": 0.1}, "hop must be at least one sample"),
        ({"features": "autonomic"}, "features must be one of"),
        ({"features": []}, "at least one set"),
        ({"features": "hrv"}, "at least 50 Hz"),
    ],
)
def test_mistakes_show_at_once(settings, cause):
    with pytest.raises(ValueError, match=cause):
        pf.Stream(**{"fs": 4, "window": 10} | settings)


def test_several_channels_are_refused_and_lose_nothing():
    stream = pf.Stream(fs=4, window=10)
    with pytest.raises(ValueError, match=r"got shape \(40, 2\)"):
        stream.push(np.ones((40, 2)))
    assert stream.samples_seen == 0


def test_ten_million_samples_hold_constant_memory():
    code = """
        import numpy as np, painfeat as pf
        from support import signals
        def resident():
            return int(open("/proc/self/statm").read().split()[1]) * 4096
        x, sizes = signals.eda(10_000, 64), []
        stream, detector = pf.Stream(fs=64, window=10, hop=5), pf.ResponseStream(fs=64)
        for _ in range(1000):
            stream.push(x), detector.push(x)
            sizes.append(resident())
        print(sizes[-1] - sizes[10])
    """
    assert int(run_python(code)) < 500_000  # The samples would take 80 MB.


def live(x, fs, sizes=(97,), **others):
    detector = pf.ResponseStream(fs=fs, **others)
    return np.concatenate([*map(detector.push, pieces(x, sizes)), detector.flush()])


def agreeing(found, whole):
    """Count the whole recording's responses that were found live, within 10 % in size."""
    near = np.abs(found["peak"][:, None] - whole["peak"]) <= 0.5
    alike = np.abs(found["amplitude"][:, None] / whole["amplitude"] - 1) <= 0.1
    assert near.sum(axis=0).max(initial=0) <= 1, "one was reported twice"
    return Counter(whole=len(whole), live=len(found), agree=int((near & alike).any(axis=0).sum()))


class TestResponses:
    @pytest.mark.parametrize("fs", [1, 2.6, 4, 32, 51.2, 512])
    def test_synthetic_ones_agree_and_are_prompt(self, fs, tally):
        study = pf.datasets.make_heat_pain(
            2, 1, fs=fs, duration=300, spontaneous_rate=6, low_responder_share=0
        )
        found = [live(x, fs) for x in study.X]
        counts = sum(map(agreeing, found, (pf.scr_peaks(x, fs=fs) for x in study.X)), Counter())
        tally("Live responses, synthetic", counts)
        assert counts["agree"] >= 0.95 * max(counts["whole"], counts["live"]) > 100
        assert max((responses["reported"] - responses["peak"]).max() for responses in found) <= 2

    @pytest.mark.parametrize(
        "pattern", ["stress-e4-predict/*.npz", "neurokit/*_8min_*.csv", "shimmer-gpl/*.csv"]
    )
    @pytest.mark.parametrize(("keep", "least"), [(True, 0.95), (False, 0.9)])
    def test_real_ones_agree(self, data, pattern, keep, least, tally):
        """Live, an artefact cannot be bridged, nor can a later one cast doubt on a response."""
        counts, chosen = Counter(), {"keep_artefacts": keep}
        for x, fs in map(EDA[pattern], data.glob(pattern)):
            counts += agreeing(live(x, fs, [5000], **chosen), pf.scr_peaks(x, fs=fs, **chosen))
        tally(f"Live responses, real, {chosen}", counts)
        assert counts["agree"] >= least * max(counts["whole"], counts["live"]) > 0

    def test_onsets_are_those_of_the_whole_recording(self):
        t = signals.times(60, 128)
        x = 5 + sum(signals.response(t, onset, 0.4) for onset in (5, 21.3, 40))
        assert_allclose(live(x, 128)["onset"], pf.scr_peaks(x, fs=128)["onset"], atol=0.01)

    @given(SIZES)
    def test_chunking_changes_nothing(self, sizes):
        x = signals.eda(1500, 16)
        x[700:720] = np.nan
        assert_array_equal(live(x, 16, sizes), live(x, 16))

    def test_each_comes_with_the_sample_that_it_names(self):
        detector, x = pf.ResponseStream(fs=8), signals.eda(800, 8)
        delays = [
            i / 8 - scr["reported"] for i, sample in enumerate(x) for scr in detector.push(sample)
        ]
        assert len(delays) > 3
        assert not any(delays)

    def test_a_gap_loses_no_response_and_makes_none(self):
        t = signals.times(40, 32)
        x = 5 + signals.response(t, 5, 0.5) + signals.response(t, 30, 0.3) + 2 * (t > 15)
        x[(t > 6.6) & (t < 20)] = np.nan
        assert_allclose(live(x, 32)["amplitude"], [0.5, 0.3], rtol=0.1)

    @pytest.mark.parametrize("fs", [4, 32, 512])
    @pytest.mark.parametrize("at", [5.25, 5.5, 6])
    def test_a_short_gap_in_a_rise_is_bridged(self, fs, at):
        x = 5 + signals.response(signals.times(12, fs), 5, 0.5)
        (whole,) = live(x, fs)
        x[int(at * fs) :][: max(1, fs // 8)] = np.nan
        (scr,) = live(x, fs, sizes=(1,))
        assert scr["amplitude"] == pytest.approx(whole["amplitude"], rel=0.05)
        assert not any([scr["cut_start"], scr["cut_end"], whole["cut_start"], whole["cut_end"]])

    @pytest.mark.parametrize("fs", [2, 4, 32, 512])
    def test_the_parts_around_a_long_gap_are_flagged(self, fs):
        t = signals.times(12, fs)
        x = np.where((t > 5) & (t < 6), np.nan, np.interp(t, [3, 8, 12], [5, 7, 6]))
        assert live(x, fs)[["cut_start", "cut_end"]].tolist() == [(False, True), (True, False)]

    @pytest.mark.parametrize("factor", [1e-6, 1e3])
    def test_a_wrong_unit_draws_one_warning(self, factor):
        with pytest.warns(pf.UnitWarning) as warned:
            live(factor * signals.eda(800, 8), 8)
        assert len(warned) == 1

    @pytest.mark.parametrize("fs", [4, 512])
    def test_quiet_eda_has_none(self, fs):
        assert len(live(signals.quiet(signals.times(120, fs), np.random.default_rng(0)), fs)) == 0


def test_the_columns_of_a_short_window_are_found_behind_a_series():
    sets = {"dpheda": {"per_sample": True}, "hrv": {"strict": False, "features": ["hr", "hf"]}}
    stream = pf.Stream(fs=250, window=30, features=sets)
    with pytest.warns(pf.ShortWindowWarning, match="^hf needs 60 s to be") as caught:
        assert len(stream.push(5 + signals.ecg(250 * 70, 250)).X) == 2
    assert len(caught) == 1
