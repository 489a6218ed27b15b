"""Rates, arrivals, triggers and beat intervals in the table crate. All data are synthetic."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from painfeat import _core
from reference import triggers


@pytest.mark.parametrize("fs", [4, 51.2, 130, 1000])
@pytest.mark.parametrize("first", [0, 1.7e9])
def test_exact_times_give_their_rate_and_their_losses(fs, first):
    is_kept = np.random.default_rng(0).random(50_000) > 0.01
    samples = np.flatnonzero(is_kept).astype(float)
    grid = _core.timing_of((first + samples / fs).round(5), None, None, 1).grid
    assert grid.fs == fs
    expected = np.where(is_kept, np.arange(len(is_kept)), np.nan)
    assert_array_equal(grid.spread(samples), expected)


def test_values_are_spread_in_their_own_array_but_never_in_anothers():
    grid = _core.SampleGrid(4, [1, 3], [2, 1])
    values, table = np.ones(4), np.ones((4, 2))
    assert grid.spread(values) is values
    assert_array_equal(values, [1, np.nan, np.nan, 1, 1, np.nan, 1])
    assert_array_equal(grid.spread(table[:, 0]), values)
    assert (table == 1).all()
    with pytest.raises(ValueError, match="fewer samples than its clock"):
        grid.spread(np.ones(2))


def test_an_even_clock_needs_every_time():
    times = np.arange(100) / 10
    assert _core.even_rate(times) == 10
    times[1::2] = np.nan
    with pytest.raises(ValueError, match="sample 2 has no time"):
        _core.even_rate(times)


@pytest.mark.parametrize("seed", range(10))
def test_arrivals_give_the_least_squares_line_through_the_packets_ends(seed):
    rng = np.random.default_rng(seed)
    fs = 128 * rng.uniform(0.99, 1.01)
    packets = np.delete(np.arange(2000), np.s_[900:950])
    ends = 16 * packets + 15
    stamps = 500 + ends / fs + rng.exponential(0.003, len(ends))
    grid, start = _core.grid_of_arrivals(np.repeat(stamps, 16), 128, 1)
    assert (grid.after, grid.place(16 * 900)) == ([16 * 900], 16 * 950)
    period, intercept = np.polyfit(ends[:-1], stamps[:-1], 1)
    assert_allclose([grid.fs, start], [1 / period, intercept], rtol=1e-10)


def trigger(rng):
    """Gives a port or a voltage with random pulses, some of whose bits come late."""
    x = np.full(3000, rng.choice([0.0, 0, 5, 255, 512]))
    for first in rng.integers(len(x), size=rng.choice([0, 1, 5, 30])):
        code = rng.choice([0, 1, 3, 7, 12, 255, 800])
        x[first : first + rng.choice([1, 2, 20, 200])] = code
        if rng.random() < 0.4:
            x[first] = code & rng.integers(256)
    x += rng.normal(0, rng.choice([0, 0, 0, 0.2, 3, 100]), len(x))
    return x.round(rng.choice([0, 3]))


def test_triggers_give_the_events_of_their_plain_twin():
    found = 0
    for seed in range(400):
        rng = np.random.default_rng(seed)
        x, fs = trigger(rng), rng.choice([4.0, 100, 2000])
        samples, labels = triggers.events(x, fs, "T")
        assert _core.events_of_channel("T", x, fs) == ((samples / fs).tolist(), labels), seed
        found += len(labels)
    assert found > 1000


@pytest.mark.parametrize("seed", range(10))
def test_beats_keep_their_times_through_delays_and_a_loss(seed):
    rng = np.random.default_rng(seed)
    lengths = rng.normal(800, 50, 300).round()
    ends = np.cumsum(lengths) / 1000
    times = 40 + ends + rng.uniform(0, 0.1, len(ends))
    is_blocked = rng.random(len(ends)) < 0.05
    sent = np.r_[:100, 110:300]
    found_ends, found_lengths, notes = _core.beat_intervals(
        lengths[sent], "ms", times[sent], is_blocked[sent].astype(float)
    )
    valid = sent[~is_blocked[sent]]
    assert_allclose(found_lengths, lengths[valid] / 1000)
    # The length of the loss is only as well known as the delays around it.
    assert_allclose(found_ends, ends[valid], atol=0.1)
    assert_allclose(found_ends[valid < 100], ends[valid[valid < 100]])
    assert notes[0].startswith(f"{len(sent) - len(valid)} interval(s)")
