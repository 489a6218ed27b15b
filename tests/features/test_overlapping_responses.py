"""The slope detector on responses that overlap, and on shapes that did not choose its rules."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import painfeat as pf
from reference import eda as reference
from support import responses
from support.responses import CHOSEN_ON, HELD_OUT, score
from support.signals import quiet, response, times

pytestmark = pytest.mark.kernels

each_rate = pytest.mark.parametrize("fs", [4, 25, 100, 512])
each_group = pytest.mark.parametrize("shapes", [CHOSEN_ON, HELD_OUT], ids=["chosen on", "held out"])


def detect(x, fs):
    found = pf.scr_peaks(x, fs=fs)
    return found["onset"], found["amplitude"]


def live(x, fs):
    stream = pf.ResponseStream(fs=fs)
    return np.concatenate([*map(stream.push, np.array_split(x, 7)), stream.flush()])


def slow(t, onset, amplitude, rise_time=3.5, shape=responses.gamma):
    return amplitude * np.interp((t - onset) / rise_time, *responses.curve(shape, 5), left=0)


@each_group
def test_slow_pairs_are_two_responses_with_their_own_amplitudes(shapes):
    share, errors, onset_errors = score(detect, shapes, [3], 600, rise_times=(3, 4))
    closer, _, _ = score(detect, shapes, [2], 600, rise_times=(2, 4))
    within = [np.mean(abs(errors) <= limit) for limit in (0.35, 0.15)]
    print(f"two at 3 s {share:.1%}, at 2 s {closer:.1%}; amplitudes {np.round(within, 3)}")
    assert share >= 0.8
    assert within[0] >= 0.85
    assert np.median(abs(onset_errors)) < 0.5


@each_group
def test_a_lone_response_stays_one(shapes):
    share, errors, _ = score(detect, shapes, [], 2000)
    print(f"one {share:.2%}; amplitudes within 15 % {np.mean(abs(errors) <= 0.15):.1%}")
    assert share >= 0.99
    assert np.mean(abs(errors) <= 0.15) >= 0.95


@pytest.mark.parametrize("disturbance", ["noise", "ripple", "steps"])
def test_a_record_without_a_response_has_none(disturbance):
    assert score(detect, HELD_OUT, None, 400, disturbance=disturbance)[0] == 1


def test_equals_the_reference():
    rng = np.random.default_rng(1)
    for shape in 12 * (CHOSEN_ON + HELD_OUT):
        x, fs, _, _ = responses.record(rng, shape, rng.uniform(1, 6, 3))
        x += rng.choice([0, 0.025]) * np.arange(len(x)) / fs
        expected = [
            (0, *np.divide(scr[:4], fs), *scr[4:]) for scr in reference.slope_responses(x, fs)
        ]
        assert_allclose(pf.scr_peaks(x, fs=fs, keep_artefacts=True).tolist(), expected, atol=1e-9)


@each_rate
def test_every_way_to_the_detector_tells_a_pair_apart(fs):
    t = times(40, fs)
    x = quiet(t, np.random.default_rng(0)) + slow(t, 12, 0.6) + slow(t, 15, 0.4)
    sizes = pytest.approx([0.6, 0.4], rel=0.15)
    scores = pf.event_responses(x, fs=fs, onsets=[10.5, 13.5, 25])
    assert scores["amplitude"][:2] == sizes
    assert scores["amplitude"][2] == 0
    assert_allclose(scores["latency"][:2], 1.5, atol=0.5)
    assert np.isnan(scores["rise_time"]).tolist() == [True, False, True]
    assert pf.scr_peaks(x, fs=fs)["amplitude"] == sizes
    assert live(x, fs)["amplitude"] == sizes
    assert pf.scr(x, fs=fs, features="scr_count") == 2


@each_rate
def test_a_response_on_a_recovery_has_its_own_amplitude(fs):
    t = times(30, fs)
    found = pf.scr_peaks(5 + response(t, 5, 1.5) + response(t, 8.5, 0.4), fs=fs)
    assert_allclose(found["amplitude"], [1.5, 0.4], rtol=0.15)


@each_rate
def test_an_onset_is_where_the_rise_starts_and_not_an_earlier_trough(fs):
    t = times(30, fs)
    x = 5 + 0.02 * abs(t - 10.8).clip(max=2) + slow(t, 11.6, 0.5, rise_time=2)
    (scored,) = pf.event_responses(x, fs=fs, onsets=[10])
    assert scored["latency"] == pytest.approx(1.6, abs=0.3)
    assert scored["amplitude"] == pytest.approx(0.5, rel=0.1)


@each_rate
def test_a_rising_drift_is_no_part_of_a_response(fs):
    t = times(90, fs)
    x = 5 + 0.03 * t + response(t, 50, 0.4)
    for (found,) in (pf.scr_peaks(x, fs=fs), live(x, fs)):
        assert found["onset"] == pytest.approx(50, abs=0.25)
        assert found["amplitude"] == pytest.approx(0.4, abs=0.06)


@each_rate
def test_the_smallest_and_slowest_response_is_found(fs):
    t = times(30, fs)
    (found,) = pf.scr_peaks(5 + slow(t, 10, 0.1, 4, responses.cosine), fs=fs)
    assert found["amplitude"] == pytest.approx(0.1, rel=0.1)


@each_rate
def test_one_step_of_a_coarse_converter_is_no_response(fs):
    x = 0.06 * np.round((5 + 0.008 * times(60, fs)) / 0.06)
    assert len(pf.scr_peaks(x, fs=fs)) == len(live(x, fs)) == 0


def test_a_stream_keeps_up_with_a_rise_that_never_ends():
    t = times(300, 8)
    onsets = [50, 53, 110, 200, 203]
    x = quiet(t, np.random.default_rng(0)) + 0.06 * t + sum(slow(t, at, 0.6) for at in onsets)
    for found in (pf.scr_peaks(x, fs=8), live(x, 8)):
        assert_allclose(found["onset"][~found["cut_start"]], onsets, atol=0.5)


@each_rate
def test_a_gradual_rise_counts_at_both_ends_of_the_latency_window(fs):
    t = times(30, fs)
    for latency, expected in [(0.5, 0.5), (3.6, 0.5), (-0.5, 0), (4.5, 0)]:
        x = 5 + slow(t, 10 + latency, 0.5, 3.5, responses.cosine)
        (scored,) = pf.event_responses(x, fs=fs, onsets=[10])
        assert scored["amplitude"] == pytest.approx(expected, abs=0.03), latency
        assert (1 <= scored["latency"] <= 4) == (expected > 0)


@each_rate
def test_ripple_on_a_drift_is_no_response(fs):
    t = times(120, fs)
    x = 5 + 0.02 * t + 0.015 * np.sin(np.pi * t / 2)
    for found in (pf.scr_peaks(x, fs=fs), live(x, fs)):
        assert found["cut_start"].all()


def test_the_smoothing_of_a_sudden_fall_is_no_response():
    t = times(30, 4)
    x = 20 + slow(t, 10, 1.2, 1.25) - 0.75 * np.clip(t - 15, 0, 0.5) / 0.25
    assert len(pf.scr_peaks(x, fs=4, keep_artefacts=True)) == 1


@each_rate
def test_a_large_response_long_after_a_small_drop_is_no_return_of_contact(fs):
    t = times(120, fs)
    x = 5 - 0.4 * (t > 20) + slow(t, 70, 1, 2, responses.cosine) + 0.4 * np.clip(t - 70, 0, 2) / 2
    assert pf.event_responses(x, fs=fs, onsets=[68])["amplitude"] == pytest.approx(1.4, abs=0.1)
