"""A set with its settings gives its function's bits wherever sets are named."""

import ast
import inspect
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from painfeat import _core
from painfeat._cli import main
from painfeat._engine.views import as_views
from painfeat._features.feature_set import FeatureSet
from painfeat._features.sets import SERIES, SETS, WINDOW_SETS
from support import signals

FS, SECONDS = 64, 70
#: For each set: the array function's name, its signal, and a value other than each default.
_DETECTOR = {"scr_method": "slope", "min_amplitude": 0.3, "onset_slope": 0.1, "min_slope": 0.2}
_INDICES = {"median": False, "normalize": True, "stages": 1, "taps": 33}
CASES = [
    ("hcf", _DETECTOR | {"features": ["scr_count", "scr_rise_time_mean", "max"]}),
    ("hcf", {"onset_level": 0.1, "offset_level": -0.05}),
    ("catch22", {"edition": "0.4", "features": ["embedding_dist", "outlier_timing_pos"]}),
    ("catch22", {"catch24": True, "fill_undefined": True}),
    ("sympathetic", _INDICES | {"features": ["tvsymp_max", "dpheda_mean"]}),
    ("sympathetic", {"per_sample": True}),
    ("edasymp", {"median": False, "features": ["edasymp_n"]}),
    ("combined", _DETECTOR | _INDICES | {"features": ["tvsymp_max", "scr_count", "dpheda_max"]}),
    ("combined", {"per_sample": True}),
    ("hrv", {"strict": True, "mains": 16.7, "features": ["lf", "hf", "rr_sdnn"]}),
    ("emg", {"band_pass": False, "entropies": True, "features": ["zc"]}),
]
each_case = pytest.mark.parametrize(("name", "settings"), CASES)


def case(name, settings):
    x = getattr(signals, SETS[name].kind or "eda")(2 * FS * SECONDS, FS)
    rate = {} if name == "catch22" else {"fs": FS}
    expected = getattr(pf, name)(x.reshape(2, -1), **rate, **settings)
    assert np.isfinite(expected).any()
    return x, expected


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@each_case
def test_in_a_stream(name, settings):
    x, expected = case(name, settings)
    stream = pf.Stream(fs=FS, window=SECONDS, features={name: settings})
    assert_array_equal(stream.push(x).X, expected)
    assert len(set(stream.feature_names)) == expected.shape[1]


@each_case
@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_in_a_table_and_its_record(name, settings, ending):
    x, expected = case(name, settings)
    np.save("x.npy", x)
    typed = [
        f"--set={name}.{key}={','.join(value) if key == 'features' else value}"
        for key, value in settings.items()
    ]
    common = f"x.npy --fs {FS} --window {SECONDS} --keep-flagged --features {name}".split()
    assert main(["extract", *common, *typed, "-o", f"t.{ending}"]) == 0
    stored = pf.io.read_features(f"t.{ending}")
    direct = pf.io.extract(
        "x.npy", fs=FS, window=SECONDS, keep_flagged=True, features={name: settings}
    )
    assert stored.attrs == direct.attrs
    record = stored.attrs["painfeat"]
    assert record["sets"][name]["settings"].items() >= settings.items()
    assert list(record["rates"].values()) == [[FS]]
    for table in (stored, direct):
        assert table.columns[5:].tolist() == record["sets"][name]["columns"]
        assert_array_equal(table.iloc[:, 5:], expected)


def test_combined_takes_the_settings_of_both_parts():
    x = signals.eda(640, FS)
    found = pf.combined(x, fs=FS, per_sample=True, **_DETECTOR, **_INDICES)
    parts = pf.hcf(x, fs=FS, **_DETECTOR), pf.sympathetic(x, fs=FS, per_sample=True, **_INDICES)
    assert_array_equal(found, np.concatenate(parts))


@pytest.mark.parametrize("name", ["dpheda", "tvsymp", "mtvsymp"])
def test_each_index_is_a_set(name):
    x = signals.eda(640, FS)
    series = getattr(pf, name)(x, fs=FS, **{} if name == "dpheda" else {"normalize": False})
    (summaries,) = pf.Stream(fs=FS, window=10, features=name).push(x).X
    assert summaries == pytest.approx([series.mean(), series.max()])
    stream = pf.Stream(fs=FS, window=10, features={name: {"per_sample": True}})
    assert stream.feature_names == [f"{name}_{k}" for k in range(20)]
    assert_array_equal(stream.push(x).X, [series])


def test_sets_side_by_side_and_the_short_forms():
    x = signals.eda(640, FS)
    np.save("x.npy", x)
    features = ["hcf", {"catch24": {"features": ["std", "dfa"]}}, {"catch22": {"edition": "1.0"}}]
    short = {"scr_method": "slope", "edition": "0.4"}
    table = pf.io.extract("x.npy", fs=FS, window=10, features=features, **short)
    stream = pf.Stream(fs=FS, window=10, features=features, **short)
    expected = np.r_[
        pf.hcf(x, fs=FS, scr_method="slope"),
        pf.catch22(x, edition="0.4", features=["std", "dfa"]),
        pf.catch22(x),
    ]
    assert_array_equal(np.r_[table.iloc[:, 5:], stream.push(x).X], [expected, expected])
    assert table.columns[5:].tolist() == stream.feature_names
    assert stream.feature_names[38:40] + stream.feature_names[-1:] == [
        "catch24__std",
        "dfa",
        "catch22__dfa",
    ]


@pytest.mark.parametrize(
    ("features", "cause"),
    [
        ({"catch22": {"editon": "0.4"}}, "catch22 has no setting 'editon', only features, "),
        ({"catch22": {"edition": 0.4}}, "catch22: edition must be one of"),
        ({"hcf": {"fs": 4}}, "hcf has no setting 'fs'"),
        ({"hcf": {"features": ["maen"]}}, "hcf: features must be names from hcf"),
        ({"hcf": ["mean"]}, "the settings of hcf must be a dict"),
        ({"dpheda": {"features": ["tvsymp_max"]}}, "names from dpheda"),
        ({"combined": {"features": ["max"], "taps": 2}}, "combined: taps must be"),
        (["hcf", {"hcf": {"scr_method": "slope"}}], "twice"),
        ({"hcf", "catch22"}, "order"),
        ({}, "at least one set"),
    ],
)
def test_mistakes_show_before_any_file_is_read(features, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        pf.io.extract("absent.csv", window=10, features=features)
    with pytest.raises((ValueError, TypeError), match=cause):
        pf.Stream(fs=FS, window=10, features=features)


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ("--set catch22.edition=0.4", "--set names 'catch22', but --features has only hcf"),
        ("--set hcf.min_amplitude=0,1", "min_amplitude must be a number, got '0,1'"),
        ("--set hcf.min_slope=abc", "min_slope must be a number"),
        ("--mains 5", "mains must be"),
        ("--set hcf.features=max --set hcf.features=min", "two values"),
        ("--features emg --set emg.band_pass=maybe", "band_pass must be True or False"),
    ],
)
def test_a_mistyped_setting_is_one_line(typed, cause, capsys):
    assert main(["extract", "absent.csv", "--window", "10", *typed.split(), "-o", "t.csv"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line
    assert not list(Path().iterdir())


# The functions of series give no rows, and the other two have no function.
@pytest.mark.parametrize("name", sorted(set(SETS) - {*SERIES, "catch24", "emg_entropies"}))
def test_a_sets_settings_are_its_functions_keywords(name):
    keywords = inspect.signature(getattr(pf, name)).parameters
    others = {"x", "fs", "axis", "nan_policy", "n_jobs", "recording", "baseline", "state"}
    defaults = {key: keyword.default for key, keyword in keywords.items() if key not in others}
    assert defaults == {field.name: field.default for field in fields(SETS[name].settings)}


@pytest.mark.parametrize("name", WINDOW_SETS)
def test_a_recipe_that_states_no_settings_has_pythons_defaults(name):
    definition = SETS[name]
    x = {"ecg": signals.ecg, "ppg": signals.ppg, "resp": signals.resp}.get(
        definition.kind, signals.eda
    )
    windows = as_views(x(100 * 70, 100))
    extractor = FeatureSet(definition, definition.settings()).at(100.0)
    expected, plan = (
        extractor.run(windows, "raise", 1),
        _core.Plan(f'{{"{name}": {{}}}}', 100, False),
    )
    row = np.empty_like(expected)
    plan.run(extractor.batch(windows, "raise", 1), row)
    assert_array_equal(row, expected)


def test_no_python_outside_the_table_of_sets_names_a_set(root):
    package = root / "python" / "painfeat"
    # These are kinds of signal too, or what files call one.
    names = set(SETS) - {"ppg", "resp", "emg", "temperature"}
    paths = [path for path in package.rglob("*.py") if path.parent.name != "_features"]
    paths += [package / "_features" / f"{name}.py" for name in ("stream", "quality", "processor")]
    named = [
        (path.name, node.value)
        for path in paths
        for node in ast.walk(ast.parse(path.read_text()))
        if isinstance(node, ast.Constant) and node.value in names
    ]
    assert len(paths) > 100
    assert named == []
