"""The time column of rows that come one by one, stamped by a computer."""

import numpy as np
import pytest

from painfeat._cli.predict.clock import LiveClock

LINKS = [(4, 1, 0.02), (8, 4, 0.03), (64, 1, 0.001), (64, 16, 0.02), (256, 32, 0.01)]


def arrivals(fs, packet, delay, speed=1.0, seed=0):
    rows = np.arange(400 * fs)
    delays = np.random.default_rng(seed).exponential(delay, len(rows))[rows // packet]
    return np.maximum.accumulate((rows // packet + 1) * packet / (fs * speed) + delays)


def followed(times, fs, unit=None):
    """Gives the gaps as (row, samples), and the most rows that ever waited."""
    clock, gaps, passed, waited = LiveClock(fs, unit), [], 0, 0
    for row, time in enumerate([*times.tolist(), None]):
        clock.finish() if time is None else clock.add(repr(time), "")
        while clock.ready:
            lost = clock.ready.popleft()
            if lost:
                gaps.append((passed, lost))
            else:
                passed += 1
        waited = max(waited, row - passed)
    assert passed == len(times)
    return gaps, waited


@pytest.mark.parametrize(("fs", "packet", "delay"), LINKS)
@pytest.mark.parametrize("speed", [0.997, 1, 1.003])
def test_jitter_drift_and_a_stall_are_no_gaps(fs, packet, delay, speed):
    times = arrivals(fs, packet, delay, speed)
    times[100 * fs : 103 * fs] = times[103 * fs]
    gaps, waited = followed(times, fs)
    assert not gaps
    assert waited <= 6 * fs


@pytest.mark.parametrize(("fs", "packet"), [(256, 12), (500, 32)])
def test_a_coarse_timer_and_a_last_packet_that_is_cut_short_are_no_gaps(fs, packet):
    times = np.ceil(arrivals(fs, packet, 0, 0.998)[: 60 * fs + 5] * 64.1) / 64.1
    assert not followed(times, fs)[0]


@pytest.mark.parametrize(("fs", "packet", "delay"), LINKS)
def test_lost_packets_are_gaps(fs, packet, delay):
    lost = np.r_[50 * fs : 50 * fs + packet, 200 * fs : 230 * fs]
    gaps, _ = followed(np.delete(arrivals(fs, packet, delay), lost), fs)
    expected = [(50 * fs, packet), (200 * fs - packet, 30 * fs)]
    np.testing.assert_allclose(gaps, expected, atol=0.02 * fs)


@pytest.mark.parametrize(("fs", "packet", "delay"), LINKS)
@pytest.mark.parametrize("speed", [0.5, 0.9, 0.975, 1.025, 2])
def test_another_rate_is_refused(fs, packet, delay, speed):
    with pytest.raises(ValueError, match=f"fs is {fs} Hz, but the time column gives"):
        followed(arrivals(fs, packet, delay, speed), fs)
