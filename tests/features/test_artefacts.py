"""Artefacts are marked, true responses are not, and no detector or split is misled."""

import numpy as np
import pytest
from hypothesis import assume, given, strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from reference import artefacts as reference, cvxeda as convex
from support.signals import contact_loss, eda, quiet, response, times

pytestmark = pytest.mark.kernels

RATES = [2, 3, 4, 5, 6.4, 8, 10, 25, 51.2, 250, 1000]
each_rate = pytest.mark.parametrize("fs", RATES)

#: What each fault adds to the signal, by the time since it began.
FAULTS = {
    "spike": lambda t: 1.8 * ((t >= 0) & (t < 1)),
    "round spike": lambda t: 1.8 * np.sin(np.pi * np.clip(t, 0, 1)),
    "dropout": lambda t: -4.9 * ((t >= 0) & (t < 1.5)),
    "smooth return": lambda t: np.interp(t, [0, 0.2, 5, 5.7], [0, -2.5, -2.5, 0]),
    "dip": lambda t: -0.5 * (t >= 0) * np.exp(-np.maximum(t - 1, 0) / 0.7),
    "deep dip": lambda t: -4 * (t >= 0) * np.exp(-np.maximum(t - 1, 0) / 0.7),
    "step up": lambda t: 0.7 * (t >= 0),
    "step down": lambda t: -0.5 * (t >= 0),
    "ripple": lambda t: -0.4 * np.sin(1.7 * np.pi * np.clip(t, 0, 8 / 1.7)),
}
each_fault = pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)


def spoilt(n, fs, seed):
    rng, t = np.random.default_rng(seed), np.arange(n) / fs
    x = eda(n, fs, seed) + rng.normal(0, rng.choice([0, 0.02, 0.1]), n)
    for fault in rng.choice(list(FAULTS.values()), rng.integers(5)):
        x += rng.uniform(0.05, 1) * fault(t - rng.uniform(-1, n / fs))
    return np.abs(x) * rng.choice([0.1, 1, 12]) + 0.002


def live(x, fs):
    detector = pf.ResponseStream(fs=fs)
    return np.concatenate([detector.push(x), detector.flush()])


SPOILT = {"seconds": st.floats(0, 60), "fs": st.sampled_from(RATES), "seed": st.integers(0, 10**6)}


class TestMarks:
    @given(**SPOILT)
    def test_equal_the_reference(self, seconds, fs, seed):
        x = spoilt(10 + int(seconds * fs), fs, seed)
        assert_array_equal(pf.eda_artefacts(x, fs=fs), reference.artefacts(x, fs))

    @each_rate
    @each_fault
    def test_lie_at_the_fault_alone(self, fs, fault):
        t = times(40, fs)
        marked = t[pf.eda_artefacts(5 + response(t, 5, 1) + fault(t - 20.1), fs=fs)]
        assert 19 <= marked.min() <= 21.1
        assert marked.max() < 27.1

    @each_rate
    def test_spare_responses_of_any_size_at_any_level(self, fs):
        rng, t = np.random.default_rng(0), times(30, fs)
        levels, sizes = rng.uniform(-4.5, 20, 100), np.geomspace(0.02, 10, 100)
        x = [
            quiet(t, rng) + level + response(t, rng.uniform(-3, 29), size)
            for level, size in zip(levels, sizes, strict=True)
        ]
        assert not np.any(pf.eda_artefacts(x, fs=fs))

    @pytest.mark.parametrize("fs", [2, 4, 8, 32])
    def test_spare_responses_that_pile_up(self, fs):
        marked = pf.eda_artefacts([eda(100 * fs, fs, seed) for seed in range(300)], fs=fs)
        assert np.any(marked, axis=1).mean() <= 0.005

    @pytest.mark.parametrize("seconds", [2, 6, 12, 20])
    def test_spare_a_sustained_response(self, seconds):
        t = times(60, 32)
        x = np.convolve((t > 10) & (t < 10 + seconds), response(t, 0, 1))[: len(t)]
        assert not pf.eda_artefacts(5 + 3 * x / x.max(), fs=32).any()

    @pytest.mark.parametrize("fs", RATES[2:])
    def test_find_a_step_wherever_it_lies_in_a_block(self, fs):
        t, starts = times(30, fs), 20 + np.arange(0, 0.5, 0.03)[:, None]
        assert pf.eda_artefacts(5 + 0.3 * (t >= starts), fs=fs).any(axis=1).all()

    def test_cover_a_whole_dropout_to_nothing(self):
        t = times(150, 4)
        is_lost = (t >= 35) & (t < 100)
        assert pf.eda_artefacts(np.where(is_lost, 0.02, 5), fs=4)[is_lost].all()

    @pytest.mark.parametrize("fs", [4, 32, 512])
    def test_spare_synthetic_heat_pain(self, fs):
        study = pf.datasets.make_heat_pain(fs=fs)
        assert not pf.eda_artefacts(study.X, fs=fs).any()

    def test_find_one_odd_sample_at_a_high_rate(self):
        x = eda(5000, 1000)
        x[2345] = 0
        assert np.flatnonzero(pf.eda_artefacts(x, fs=1000)).tolist() == list(range(2250, 2500))

    def test_need_two_hertz(self):
        with pytest.raises(ValueError, match="at least 2 Hz"):
            pf.eda_artefacts(eda(100, 1), fs=1)

    @given(**SPOILT, size=st.integers(1, 300))
    def test_follow_the_rules_live_and_within_four_seconds(self, seconds, fs, seed, size):
        x, stream, marks = (
            spoilt(10 + int(seconds * fs / 2), fs, seed),
            pf.ArtefactStream(fs=fs),
            [],
        )
        assume(x[: max(1, int(fs / 4 + 0.1))].mean() >= 0.01)  # A stream cannot wait for a contact.
        for first in range(0, len(x), size):
            marks += stream.push(x[first : first + size]).tolist()
            assert min(first + size, len(x)) - len(marks) <= 4 * fs
        assert_array_equal([*marks, *stream.flush()], reference.artefacts(x, fs, live=True))

    def test_a_live_gap_is_marked_and_starts_afresh(self):
        stream = pf.ArtefactStream(fs=4)
        marks = stream.push(np.r_[np.full(20, 5.0), np.nan, np.full(20, 3.0)])
        assert np.flatnonzero(np.r_[marks, stream.flush()]).tolist() == [20]


@pytest.mark.parametrize(
    "find", [lambda x, fs: pf.scr_peaks(x, fs=fs), live], ids=["whole", "live"]
)
class TestResponses:
    @pytest.mark.parametrize("fs", RATES[2:])
    @each_fault
    def test_a_fault_is_none(self, find, fs, fault):
        t = times(50, fs)
        found = find(5 + response(t, 5, 0.5) + response(t, 35, 0.3) + fault(t - 20.1), fs)
        assert_allclose(found["amplitude"], [0.5, 0.3], rtol=0.1)
        assert not (found["cut_start"] | found["cut_end"]).any()

    def test_a_lost_contact_leaves_the_two_true_ones(self, find):
        found = find(contact_loss(), 4)
        assert_allclose(found["peak"], [11, 76], atol=0.3)
        assert_allclose(found["amplitude"], 0.5, atol=0.03)

    @pytest.mark.parametrize("fs", [4, 32, 250])
    def test_one_that_a_fault_cuts_is_kept_and_flagged(self, find, fs):
        t = times(30, fs)
        x = 5 + np.interp(t, [10, 13, 30], [0, 1.5, 0]) + FAULTS["dropout"](t - 12)
        (scr,) = find(x, fs)
        assert scr["cut_end"]
        assert 0.25 < scr["amplitude"] < 1.5


@pytest.mark.parametrize("fs", [4, 32, 250])
@pytest.mark.parametrize("sample", [0, 7.5])
def test_one_bad_sample_in_a_rise_does_not_cost_the_response(fs, sample):
    for at in np.arange(20, 21.6, 0.25):
        x = 5 + response(times(40, fs), 20, 1)
        x[int(at * fs)] = sample
        assert_allclose(pf.scr_peaks(x, fs=fs)["amplitude"], [1], atol=0.15)


@pytest.mark.parametrize(("step_at", "onset"), [(20, 20.5), (21, 20)])
def test_a_step_is_not_added_to_a_response(step_at, onset):
    t = times(40, 32)
    (scr,) = pf.scr_peaks(5 + (t >= step_at) + response(t, onset, 1), fs=32)
    assert scr["amplitude"] == pytest.approx(1, abs=0.1)
    assert scr["cut_start"] or scr["cut_end"]


def test_artefacts_can_be_kept():
    assert pf.scr_peaks(contact_loss(), fs=4, keep_artefacts=True)["amplitude"].max() > 2
    found = pf.ResponseStream(fs=4, keep_artefacts=True).push(contact_loss())
    assert found["amplitude"].max() > 2


def test_a_small_response_needs_only_a_small_least_amplitude():
    x = 5 + response(times(20, 32), 5, 0.03)
    assert_allclose(pf.scr_peaks(x, fs=32, min_amplitude=0.01)["amplitude"], [0.03], atol=0.003)
    assert len(pf.scr_peaks(x, fs=32, min_amplitude=0.01, min_slope=0.05)) == 0


class TestCvxeda:
    def test_the_tonic_part_stays_with_a_lost_contact(self):
        x = contact_loss()
        tonic, phasic, _ = pf.cvxeda(x, fs=4)
        assert np.abs(x - tonic)[~pf.eda_artefacts(x, fs=4)].max() < 0.6
        assert phasic[120:280].max() < 0.02
        assert pf.cvxeda(x, fs=4, published=True)[0].min() < 0

    @pytest.mark.parametrize("fs", [4, 25, 250])
    @each_fault
    def test_a_fault_leaves_the_phasic_part_as_it_was(self, fs, fault):
        t = times(60, fs)
        x = 5 + response(t, 5, 0.5) + response(t, 45, 0.3)
        assert_allclose(pf.cvxeda(x + fault(t - 25.1), fs=fs)[1], pf.cvxeda(x, fs=fs)[1], atol=0.1)

    @given(**SPOILT)
    def test_the_tonic_part_is_never_negative(self, seconds, fs, seed):
        tonic, phasic, driver = pf.cvxeda(spoilt(10 + int(seconds * fs), fs, seed), fs=fs)
        assert min(tonic.min(), driver.min()) >= 0
        assert np.isfinite(phasic).all()

    def test_the_floor_is_part_of_the_problem(self):
        """A tonic part that is merely clipped would no longer fit the signal."""
        x = 0.1 + response(times(12, 2), -1.5, 3)
        published, ours = (
            pf.cvxeda(x, fs=2, standardize=False, alpha=8e-4, published=as_published)
            for as_published in (True, False)
        )
        assert published[0].min() < -0.1
        assert convex.cost(x, 2, *ours) == pytest.approx(convex.floored_cost(x, 2), rel=1e-3)

    def test_sound_eda_is_split_as_published(self):
        x = eda(2000, 16, seed=3)
        assert_array_equal(pf.cvxeda(x, fs=16), pf.cvxeda(x, fs=16, published=True))
