"""The pipeline finds EDA's artefacts and responses on the whole recording."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import painfeat as pf
from painfeat._cli import main
from painfeat.io import Signal, quality, repair, sliding
from reference import quality as reference
from support.signals import contact_loss, eda, response, times

HCF = pf.feature_names("hcf")


@pytest.fixture
def wristband(tmp_path):
    """Writes EDA at 4 Hz and its events, as an E4 does."""

    def write(x, events=()):
        np.savetxt(tmp_path / "EDA.csv", [1.6e9, 4, *x], "%.17g")
        np.savetxt(tmp_path / "tags.csv", np.add(1.6e9, events), "%f")
        return tmp_path

    return write


def windows(x, seconds, fs=4):
    return sliding(Signal(x, fs=fs, name="EDA"), seconds)


@pytest.mark.parametrize("fs", [4, 32, 500])
def test_a_repaired_window_is_close_to_the_sound_one(fs):
    t = times(60, fs)
    x = 5 + response(t, 5, 0.5) + response(t, 35, 0.5)
    cut = windows(np.where(abs(t - 20) < 0.6, 0, x), 30, fs)
    assert quality(cut).tolist() == ["repaired", "ok"]
    assert_allclose(repair(cut)[0], windows(x, 30, fs).X[0], atol=0.002)
    assert_array_equal(repair(cut)[1], cut.X[1])


def test_a_small_step_is_taken_out_and_a_large_one_is_flagged():
    x = np.repeat([5.0, 4.5], 60)
    assert_allclose(repair(windows(x, 30)), 4.75, atol=0.01)
    assert quality(windows(contact_loss(), 15))[2] == "artefact"
    assert quality(windows(np.repeat([5.0, 6], 60), 30)).tolist() == ["artefact"]


def test_a_step_between_two_windows_is_seen():
    assert quality(windows(np.repeat([5.0, 4.0], 40), 10)).tolist() == ["ok", "repaired"]


def test_a_contacts_return_in_the_next_window_is_bridged():
    t = times(60, 4)
    cut = windows(5 + t / 2000 - 0.5 * (t >= 29) * np.exp(-np.maximum(t - 30, 0) / 0.7), 30)
    assert quality(cut).tolist() == ["repaired", "repaired"]
    assert np.ptp(repair(cut), axis=1).max() < 0.05


def test_a_quiet_coarse_converter_is_ok_and_a_sensor_at_its_floor_is_not():
    assert set(quality(windows(np.repeat([2, 2.01, 2, 2.01], 80), 5))) == {"ok"}
    floor = 0.03032 + 3e-6 * np.random.default_rng(0).integers(-1, 2, 1200)
    assert set(quality(windows(np.r_[eda(240, 4), floor], 30))[3:]) == {"flat+artefact"}
    assert set(quality(windows(floor, 30))) == {"flat"}


def test_the_published_sets_get_the_repaired_samples_or_the_raw_ones(wristband):
    x = eda(480, 4, seed=1)
    x[50] += 3
    x[250:330:6] -= 2
    folder, cut = wristband(x), windows(x, 30)
    table = pf.io.extract(folder, window=30)
    assert table["quality"].tolist() == ["repaired", "ok", "artefact", "ok"]
    assert_array_equal(table[HCF].drop(2), pf.hcf(repair(cut), fs=4)[[0, 1, 3]])
    assert table.loc[2, HCF].isna().all()
    assert_array_equal(pf.io.extract(folder, window=30, keep_flagged=True)[HCF], pf.hcf(cut))


def test_a_short_window_cuts_no_response(wristband):
    t = times(30, 4)
    table = pf.io.extract(wristband(5 + response(t, 11.5, 2)), window=3, features="scr")
    assert table["scr_count"].tolist() == [0, 0, 0, 1] + [0] * 6
    assert table["scr_amplitude_max"][3] == pytest.approx(2, rel=0.04)


def test_a_window_whose_response_runs_into_a_gap_is_not_ok(wristband):
    t = times(30, 4)
    x = np.where((t >= 10) & (t < 16), np.nan, 5 + response(t, 9.25, 2))
    table = pf.io.extract(wristband(x), window=10, features="scr")
    assert table["quality"].tolist() == ["response_hidden", "gap", "ok"]


def test_a_subtracted_baseline_is_no_lost_contact(wristband):
    x = response(times(30, 4), 10, 0.5) - 0.1
    table = pf.io.extract(wristband(x), window=30, features="scr", keep_flagged=True)
    assert_allclose(table[["scr_amplitude_max", "scl"]], [[0.5, x.mean()]], rtol=0.04)


def test_scr_works_at_the_recordings_own_rate(wristband):
    plain, resampled = (
        pf.io.extract(wristband(eda(400, 4)), window=10, features="scr", resample=rate)
        for rate in (None, 1)
    )
    assert plain.equals(resampled)


def test_a_latency_needs_events(wristband):
    with pytest.raises(ValueError, match="'latency' goes with events"):
        pf.io.extract(wristband(eda(400, 4)), window=10, features={"scr": {"latency": (1, 5)}})


def test_a_gap_spoils_only_its_own_window(wristband):
    x = contact_loss()
    x[100:104] = np.nan
    table = pf.io.extract(wristband(x), window=10, features="scr")
    assert_array_equal(table["scr_count"][[0, 1, 2, 7]], [0, 1, np.nan, 1])


@pytest.mark.parametrize("cutting", [{}, {"window": 3, "offset": 1}, {"window": 10, "offset": -2}])
def test_events_are_scored_with_or_without_a_window(wristband, cutting):
    x, events = contact_loss(), [8, 20, 72]
    table = pf.io.extract(wristband(x, events), events=True, features="scr", **cutting)
    expected = pf.event_responses(x, fs=4, onsets=events)
    for name in ("amplitude", "latency", "rise_time", "half_recovery"):
        assert_array_equal(table[name], expected[name])
    assert table["scr_count"].tolist() == [1, 0, 1]


def test_the_command_says_which_responses_are_hidden(wristband, tmp_path_factory, capsys):
    t = times(60, 4)
    x = 5 + np.interp(t, [14.5, 18, 40], [0, 2, 0]) - 3 * (abs(t - 17) < 0.5)
    output = tmp_path_factory.mktemp("out") / "scores.csv"
    options = ["--features", "scr", "--events", "--set", "scr.latency=1,5", "-o", str(output)]
    assert main(["extract", str(wristband(x, [10, 45])), *options]) == 0
    table = pf.io.read_features(output)
    assert table["quality"].tolist() == ["response_hidden", "ok"]
    assert_array_equal(table[["start_s", "end_s", "amplitude"]], [[11, 15, np.nan], [46, 50, 0]])
    assert capsys.readouterr().err.strip().endswith("; 1 with a hidden response")


@pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")
def test_one_lost_sample_does_not_cost_a_baseline(wristband):
    x = eda(2880, 4)
    settings = {"features": "autonomic", "baseline": (0, 660), "window": 30}
    whole = pf.io.extract(wristband(x), **settings)
    x[0] = x[1000] = 0
    table = pf.io.extract(wristband(x), **settings)
    assert table["quality"].iloc[-1] == "baseline_eda_repaired"
    assert_allclose(table[["b_scl", "b_scr"]], whole[["b_scl", "b_scr"]], rtol=0.05)


@pytest.mark.parametrize("fs", [4, 64])
def test_a_window_is_bridged_as_in_the_whole_signal(fs):
    x = eda(300 * fs, fs, seed=1)
    for start, seconds in [(20, 1), (24, 0.5), (70, 40), (150, 2), (156, 1), (298.5, 1.5)]:
        x[round(start * fs) : round((start + seconds) * fs)] = 0.001
    signal = Signal(x, fs=fs, name="EDA")
    windows, whole = sliding(signal, 10, 0.5), reference.bridged(x, reference.marks(x, fs), fs)
    samples, is_repaired = pf.io.repair(windows), pf.io.quality(windows) == "repaired"
    expected = sliding(Signal(whole, fs=fs), 10, 0.5).X
    assert is_repaired.sum() > 30
    assert_allclose(np.diff(samples[is_repaired]), np.diff(expected[is_repaired]), atol=1e-12)
