"""Live predictions are those of the file, however the samples arrive."""

import tracemalloc
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from numpy.testing import assert_array_equal

import painfeat as pf
from support import signals
from support.models import RATES, assert_same_predictions, recording, save, streamed, table_of

STORED = Path(__file__).parents[1] / "stored/forest-1.onnx"
CHUNKS = st.lists(st.integers(1, 3000), min_size=1, max_size=5).map(lambda sizes: [*sizes, 200])


def faulty(seed):
    samples = recording(seed)
    eda = samples["EDA"]
    eda[420], eda[640:643], eda[879], eda[1210:1300] = 12, np.nan, 1, 0
    samples["BVP"][9600:10_240] = 0
    return samples


def as_recording(samples):
    return pf.io.Recording({k: pf.io.Signal(x, fs=RATES[k], name=k) for k, x in samples.items()})


@settings(max_examples=15)
@given(CHUNKS, st.sampled_from([None, 0.7, 2.5, 33]))
def test_one_signal(model, sizes, hop):
    samples = {"EDA": recording(7)["EDA"]}
    live = streamed(model.stream(8, hop=hop), samples, sizes)
    assert_same_predictions(live, model.predict(as_recording(samples), hop=hop))


@settings(max_examples=15)
@given(CHUNKS)
def test_several_signals_with_faults_and_calibration(fused, sizes):
    live = streamed(fused.stream(RATES), faulty(7), sizes)
    assert_same_predictions(live, fused.predict(as_recording(faulty(7))))
    assert {"calibrating", "ok", "EDA_gap", "EDA_repaired"} < set(live["quality"])
    assert set(live["signals"][live["quality"].str.contains("BVP")]) == {"TEMP"}  # EDA is flat too.


def test_the_delay(model):
    stream, eda = model.stream(8), recording(7)["EDA"]
    assert stream.delay == 4
    assert [len(stream.push(x)) for x in eda[:113]].index(1) + 1 == 14 * 8
    assert len(model.stream(8, delay=0).push(eda[:80])) == 1


def test_another_rate(model):
    eda = recording(7, 32)["EDA"]
    with pytest.warns(UserWarning, match="resampled from 32 to the model's 8 Hz"):
        live = streamed(model.stream(32), {"EDA": eda}, [100])
    with pytest.warns(UserWarning, match="resampled"):
        assert_same_predictions(live, model.predict(pf.io.Signal(eda, fs=32)))
    with pytest.raises(ValueError, match="8 Hz or more"):
        model.stream(4)
    with pytest.raises(ValueError, match="32"):
        model.stream(8).push(pf.io.Signal(eda, fs=32))


def test_a_mistake_takes_no_sample(fused):
    with pytest.raises(ValueError, match="needs TEMP too"):
        fused.stream({"EDA": 8, "BVP": 64})
    stream, samples = fused.stream({"gsr": 8, "ppg": 64, "temp": 4}), recording(7)
    for wrong in (samples["EDA"], samples | {"ECG": [1.0]}, samples | {"TEMP": [[1.0], [2.0]]}):
        with pytest.raises(ValueError, match=r"push a dict|not 'ECG'|shape"):
            stream.push(wrong)
    assert_same_predictions(streamed(stream, samples, [99]), fused.predict(as_recording(samples)))


def test_memory_is_constant_over_ten_million_samples():
    model = pf.Model.load(STORED)
    stream, eda, sizes = model.stream(512), signals.eda(100_000, 512), []
    tracemalloc.start()
    for _ in range(100):
        assert len(stream.push(eda)) > 30
        sizes.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert max(sizes[50:]) < max(sizes[:10]) + 20_000


@pytest.mark.parametrize(
    ("name", "features"), [("EDA", ["hcf", "catch22"]), ("BVP", "ppg"), ("TEMP", "temperature")]
)
def test_a_stream_with_quality_gives_the_rows_of_extract(tmp_path, name, features):
    x, cutting = faulty(7)[name], {"window": 10, "hop": 5, "features": features}
    table = pf.io.extract(save(tmp_path / "a.npz", {name: x}), **cutting)
    stream = pf.Stream(fs=RATES[name], quality=True, **cutting)
    parts = [*map(stream.push, np.array_split(x, 37)), stream.flush()]
    assert stream.samples_seen == len(x)
    assert_array_equal(np.concatenate([part.quality for part in parts]), table["quality"])
    start_s, X = map(np.concatenate, zip(*parts, strict=True))
    assert_array_equal(start_s, table["start_s"])
    np.testing.assert_allclose(X, table[stream.feature_names], rtol=1e-9, atol=1e-12)


def test_a_stream_needs_one_kind_for_its_quality():
    stream = pf.Stream(fs=4, window=10, features="catch22", quality=True, kind="eda")
    assert stream.push(np.linspace(200, 300, 60)).quality.tolist() == ["out_of_range"]
    with pytest.raises(ValueError, match="one kind"):
        pf.Stream(fs=256, window=10, quality=True, kind="ecg")
    with pytest.raises(ValueError, match="goes with quality"):
        pf.Stream(fs=4, window=10, kind="eda")


def test_a_stream_warns_once_of_windows_that_are_too_short_for_a_spectrum(folder):
    sets = {"BVP:ppg": {"strict": False, "features": ["hr", "hf"]}}
    with pytest.warns(pf.ShortWindowWarning):
        model = pf.evaluate.train(table_of(folder, sets, window=30), "hurt", model="lda", n_jobs=1)
    with pytest.warns(pf.ShortWindowWarning, match="hf needs 60 s") as caught:
        streamed(model.stream(64), {"BVP": recording(9)["BVP"]}, [640])
    assert len(caught) == 1


def test_it_warns_of_short_windows_even_if_the_other_signals_come_later(folder):
    sets = {"EDA:hcf": {}, "BVP:ppg": {"strict": False, "features": ["hr", "hf"]}}
    with pytest.warns(pf.ShortWindowWarning):
        table = table_of(folder, sets, window=30)
    model = pf.evaluate.train(table, "hurt", model="logistic", n_jobs=1)
    stream, samples = model.stream({"EDA": 8, "BVP": 64}), recording(9)
    with pytest.warns(pf.ShortWindowWarning, match="hf needs 60 s") as caught:
        rows = [stream.push({name: samples[name]}) for name in ("BVP", "EDA")]
    assert (len(rows[0]), len(caught)) == (0, 1)
    assert len(rows[1])
