"""Several signals in one table."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from pandas.testing import assert_frame_equal

import painfeat as pf
from painfeat._cli import main
from painfeat._pipeline.table_sets import TableSets
from painfeat._readers import source
from support import signals
from support.layouts import write_biovid, write_painmonit, write_wristband

HCF, CATCH22, PPG = map(pf.feature_names, ["hcf", "catch22", "ppg"])
PAIRS = ["EDA:hcf", "EDA:scr", "BVP:ppg", "TEMP:temperature", "ACC:motion"]
SPANS = pd.DataFrame(
    {"subject": "S1", "start_s": [3.1, 61.37], "end_s": [43.1, 110], "pain": [0, 1]}
)


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in (1, 2):
        write_wristband(Path(f"study/S{seed}"), seed)


def command(words, *more):
    assert main(["extract", *words.split(), *more, "-o", "t.csv"]) == 0
    return pf.io.read_features("t.csv")


def features_of(table, signal):
    return table.filter(regex=f"^{re.escape(signal)}__")


def assert_as_alone(table, path, pairs, **options):
    for signal in dict.fromkeys(pair.rpartition(":")[0] for pair in pairs):
        alone = pf.io.extract(path, features=[p for p in pairs if p.startswith(signal)], **options)
        together = features_of(table, signal)
        names = [column.removeprefix(f"{signal}__") for column in together]
        assert names == alone.columns[-len(names) :].tolist()
        assert np.isfinite(together.to_numpy()).any()
        assert_array_equal(together, alone[names])


@pytest.mark.parametrize(
    "options",
    [
        {"window": 10},
        {"window": 10.1, "hop": 3.3},
        {"window": 10, "labels": SPANS},
        {"labels": SPANS},
        {"window": 10, "events": True, "offset": -1.1},
        {"window": 10, "events": True, "labels": SPANS},
        {"window": 10, "resample": 16, "keep_flagged": True},
    ],
)
def test_each_signal_has_the_bits_that_it_has_alone(options):
    table = pf.io.extract("study/S1", features=PAIRS, **options)
    assert_as_alone(table, "study/S1", PAIRS, **options)


@pytest.mark.parametrize("output", ["t.csv", "t.parquet"])
def test_the_command_stores_the_same_table_and_its_record(output):
    assert main(f"extract study --window 10 --features {','.join(PAIRS)} -o {output}".split()) == 0
    table = pf.io.read_features(output)
    assert_frame_equal(table, pf.io.extract("study", window=10, features=PAIRS), check_exact=True)
    record = table.attrs["painfeat"]
    assert (list(record["sets"]), record["signals"]) == (PAIRS, ["EDA", "BVP", "TEMP", "ACC"])
    assert record["sets"]["BVP:ppg"]["columns"] == [f"BVP__{name}" for name in PPG]


@pytest.mark.parametrize("has_record", [True, False])
def test_a_signal_that_is_called_like_its_set_keeps_its_name(has_record):
    command("study --window 10 --features EDA:hcf,PPG:ppg,Temperature:temperature")
    if not has_record:
        Path("t.csv.json").unlink()
    table = pf.io.read_features("t.csv")
    sets = TableSets(table.columns, table.attrs.get("painfeat"))
    assert sets.columns_of("PPG") == [f"PPG__{name}" for name in PPG]
    assert table["Temperature__temp_mean"].notna().all()


def test_each_file_is_read_once(monkeypatch):
    paths, read_all = [], source.read_all
    monkeypatch.setattr(source, "read_all", lambda *a: paths.append(a[0].name) or read_all(*a))
    for features in (PAIRS, "auto"):
        command("study --window 10 --jobs 1 --features", ",".join(np.atleast_1d(features)))
    assert paths == ["S1", "S2"] * 2


def test_a_flagged_signal_is_named_and_loses_only_its_own_columns(capsys):
    eda, bvp = signals.eda(160, 4), signals.ppg(2560, 64)
    eda[[20, 60]], eda[120:] = eda[[20, 60]] + 3, 0
    bvp[640:1280] = np.random.default_rng(0).normal(size=640)
    np.savez("x", eda=eda, eda_fs=4, bvp=bvp, bvp_fs=64)
    table = command("x.npz --window 10 --features EDA:hcf,BVP:ppg")
    assert table["quality"].tolist() == [
        "EDA_repaired",
        "EDA_repaired+BVP_no_beats",
        "ok",
        "EDA_flat+EDA_out_of_range",
    ]
    assert table["EDA__mean"].isna().tolist() == [False, False, False, True]
    assert table["BVP__hr"].isna().tolist() == [False, True, False, False]
    said = capsys.readouterr().err
    assert "; EDA: 2 repaired, 1 flagged (1 flat+out_of_range); BVP: 1 flagged" in said


@pytest.mark.parametrize("features", [["BVP:ppg", "EDA:scr"], ["EDA:hcf", "BVP:catch22"]])
def test_signals_that_start_and_end_at_other_times_share_one_grid(features):
    eda = signals.eda(180, 4)
    np.savetxt("study/S1/EDA.csv", [1.6e9 + 25, 4, *eda], "%.17g")
    table = pf.io.extract("study/S1", window=10, features=features)
    assert table["start_s"].tolist() == list(range(0, 120, 10))
    assert table["quality"].tolist() == ["EDA_missing"] * 3 + ["ok"] * 4 + ["EDA_missing"] * 5
    assert features_of(table, "BVP").notna().any(axis=1).all()
    level = table.get("EDA__mean", table.get("EDA__scl"))
    assert level[3:7].tolist() == pytest.approx(eda[20:].reshape(4, 40).mean(axis=1))

    with pytest.warns(UserWarning, match="1 event"):
        table = pf.io.extract("study/S1", window=10, events=True, offset=-21, features=features)
    assert table["start_s"].tolist() == pytest.approx([49.1], abs=1 / 128)
    before = pf.io.extract("study/S1", labels=SPANS[:1].assign(end_s=20), features=features)
    assert before["quality"].tolist() == ["EDA_missing"]


def test_rounding_at_a_spans_end_makes_no_signal_missing():
    spans = pd.DataFrame({"subject": ["S1"], "start_s": 0, "end_s": 29.9})
    table = pf.io.extract("study/S1", window=10, labels=spans, features=["EDA:hcf", "BVP:ppg"])
    assert table["quality"].tolist() == ["ok", "ok"]


def test_a_long_recording_is_aligned_across_its_parts():
    np.savez("x", eda=signals.eda(12_000, 4), eda_fs=4, temp=33 + np.arange(6000) / 1e4, temp_fs=2)
    pairs, options = ["eda:hcf", "temp:temperature"], {"window": 10, "hop": 0.5, "n_jobs": 1}
    assert_as_alone(pf.io.extract("x.npz", features=pairs, **options), "x.npz", pairs, **options)


@pytest.mark.parametrize("named", ["--signal gsr,ecg", "--signal gsr --signal ecg"])
def test_biovid_with_one_set_for_two_signals(named):
    X, *_ = write_biovid(Path("PartA"))
    table = command(f"PartA {named} --features catch22 --keep-flagged")
    assert table.columns[6:].tolist() == [f"{s}__{c}" for s in ("gsr", "ecg") for c in CATCH22]
    assert_array_equal(table.iloc[:, 6:], np.c_[pf.catch22(X), pf.catch22(-X)])
    same = pf.io.extract("PartA", signal=["gsr", "ecg"], features="catch22", keep_flagged=True)
    assert_frame_equal(same, table)


def test_a_signal_without_any_value_is_named_once(capsys):
    write_biovid(Path("PartA"))
    command("PartA --signal gsr,ecg --features catch22")
    assert "no response): all of ecg:catch22\n" in capsys.readouterr().err


@pytest.mark.filterwarnings("ignore:.*temperatures")
def test_painmonit():
    write_painmonit(Path("PM/S_01-synchronised-data.csv"), [(20, 10, 45, 50)], 40)
    pairs = ["Eda_RB:hcf", "Tmp:temperature"]
    table = pf.io.extract("PM", features=pairs)
    assert table["level"].tolist() == [0, 1]
    assert_as_alone(table, "PM", pairs)


@pytest.mark.parametrize(
    ("options", "sets"),
    [
        ("--signal EDA,BVP --features hcf,hrv,catch22", "EDA:hcf EDA:catch22 BVP:hrv BVP:catch22"),
        ("--signal EDA,BVP,ACC --features motion,ppg,hcf", "EDA:hcf BVP:ppg ACC:motion"),
        ("--signal EDA,ACC_x,ACC_y,ACC_z --features hcf,motion", "EDA:hcf ACC:motion"),
        ("--features ACC_x,ACC_y,ACC_z:motion,gsr:hcf", "ACC:motion gsr:hcf"),
        ("--signal TEMP --features catch22,EDA:hcf", "TEMP:catch22 EDA:hcf"),
        ("--features EDA:hcf,IBI:hrv", "EDA:hcf IBI:hrv"),
        ("--features EDA:hcf,eda:scr", "hcf scr"),
        ("--features EDA:hcf,gsr:scr", "hcf scr"),
        ("--signal BVP,TEMP --features auto", "BVP:ppg TEMP:temperature"),
        ("--features TEMP:auto,BVP:catch22", "TEMP:temperature BVP:catch22"),
    ],
)
def test_a_set_goes_to_the_signals_that_it_suits(options, sets):
    table = command(f"study --window 10 {options}")
    assert list(table.attrs["painfeat"]["sets"]) == sets.split()
    assert (table["quality"] == "ok").mean() > 0.5
    assert ("mean" in table) == (sets == "hcf scr")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--signal EDA,BVP", "hcf is for EDA, and 'BVP' is not"),
        ("--signal EDA,BVP --features catch22,resp", "resp is for RESP"),
        ("--features EDA:hcf,BVP:hcf", "hcf is for EDA, and 'BVP' is not"),
        ("--features EDA:hcf,ECG:hrv", "there is no signal 'ECG'"),
        ("--features EDA:hfc,BVP:ppg", "got 'hfc'"),
        ("--features hfc,BVP:ppg", "there is no signal 'hfc'"),
        ("--signal BVP --features EDA:hcf", "--features has no set for it"),
        ("--features EDA:autonomic --baseline 0,10", "autonomic cannot be mixed with SIGNAL:SET"),
        ("--features EDA:hcf,IBI:catch22", "beat intervals, which give hrv alone"),
        ("--features EDA:hcf,BVP:ppg --set BVP:hcf.features=max", "--set names 'BVP:hcf'"),
        ("--signal EDA,BVP --features catch22 --set TEMP:catch22.catch24=1", "--set names"),
        ("--features auto --set catch22.edition=0.4", "--set names 'catch22'"),
        ("--features EDA:hcf,BVP:ppg --resample ECG=4", "--resample names 'ECG'"),
    ],
)
def test_an_error_names_its_cause(options, cause, capsys):
    assert main(f"extract study/S1 --window 10 {options} -o t.csv".split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


@pytest.mark.parametrize("named", ["--signal a,b", "--features a:hcf,b:hcf", "--features auto"])
def test_a_setting_reaches_every_signal_or_one(named):
    x = signals.eda(400, 8)
    pd.DataFrame({"a (uS)": x, "b (uS)": x}).to_csv("x.csv", index=False)
    typed = "--set b:hcf.features=max --set hcf.features=mean,std --set hcf.scr_method=slope"
    sets = command(f"x.csv --fs 8 --window 10 {named} {typed}").attrs["painfeat"]["sets"]
    assert [sets[pair]["columns"] for pair in ("a:hcf", "b:hcf")] == [
        ["a__mean", "a__std"],
        ["b__max"],
    ]
    assert {sets[pair]["settings"]["scr_method"] for pair in ("a:hcf", "b:hcf")} == {"slope"}


def test_settings_in_python():
    features = {"EDA:hcf": {"features": ["max"]}, "BVP:ppg": {"features": ["hr"]}}
    table = pf.io.extract("study", window=10, features=features, resample={"bvp": 32})
    assert table.columns[5:].tolist() == ["EDA__max", "BVP__hr"]
    alone = pf.io.extract("study", window=10, features="BVP:ppg", resample=32)
    assert_array_equal(table["BVP__hr"], alone["hr"])
    assert_array_equal(table["EDA__max"], pf.io.extract("study", window=10, signal="EDA")["max"])


@pytest.mark.parametrize("name", ["raw, filtered", "a:b", "ch.1=x", "L+R", "a__b", "Kanal é/2"])
def test_odd_names(name):
    x = signals.eda(400, 8)
    pd.DataFrame({name: x[::-1], "EDA": x, "other": -x}).to_csv("x.csv", index=False)
    usual, expected = "x.csv --fs 8 --window 10", pf.catch22(x[::-1].reshape(5, 80))
    assert_array_equal(command(usual, "--signal", name, "--features", "catch22")[CATCH22], expected)
    for named in (
        ["--signal", f"{name},EDA", "--features", "catch22"],
        ["--features", f"{name}:catch22,EDA:hcf"],
    ):
        table = command(usual, *named, "--set", f"{name}:catch22.fill_undefined=true")
        for record in (table.attrs["painfeat"], None):
            sets = TableSets(table.columns, record)
            assert sets.signals == [name, "EDA"]
            assert_array_equal(table[sets.columns_of(f"{name}:catch22")], expected)


class TestAuto:
    def test_each_signal_gets_its_own_sets(self, capsys):
        table = command("study --window 10 --features auto")
        pairs = list(table.attrs["painfeat"]["sets"])
        assert sorted(pairs) == sorted([*PAIRS, "EDA:sympathetic", "HR:catch24"])
        for pair in set(pairs) - {"HR:catch24"}:
            columns = table.attrs["painfeat"]["sets"][pair]["columns"]
            alone = pf.io.extract("study", features=pair, window=10)
            assert_array_equal(table[columns], alone[[name.split("__")[-1] for name in columns]])
        said = capsys.readouterr().err
        assert said.count("beat intervals, which IBI:hrv would add") == 1
        assert said.count("passes over lf, hf, lf_hf of BVP:ppg") == 1

    @pytest.mark.parametrize(("features", "prefix"), [("auto", "EDA__"), ("EDA:auto", "")])
    @pytest.mark.parametrize("has_record", [True, False])
    def test_a_name_that_two_sets_share_says_whose_it_is(self, features, prefix, has_record):
        table = command(f"study --window 10 --features {features}")
        counts = [f"{prefix}{name}__scr_count" for name in ("hcf", "scr")]
        assert table.filter(like="scr_count").columns.tolist() == counts
        sets = TableSets(table.columns, table.attrs["painfeat"] if has_record else None)
        for name, count in zip(("hcf", "scr"), counts, strict=True):
            assert set(sets.columns_of(name)) & set(counts) == {count}
        assert set(table.filter(regex="^(?!HR__)").columns[5:]) <= set(sets.all_columns())

    @pytest.mark.filterwarnings("ignore:.*(passes over|to be a measurement)")
    @pytest.mark.parametrize(
        ("options", "bands"),
        [
            ({"window": 59}, []),
            ({"window": 60}, ["hf"]),
            (
                {
                    "labels": pd.DataFrame(
                        {"subject": ["S1", "S2"], "start_s": 0, "end_s": [20, 70]}
                    )
                },
                ["hf"],
            ),
            (
                {"window": 30, "features": {"auto": {"ppg": {"strict": False}}}},
                ["lf", "hf", "lf_hf"],
            ),
            ({"window": 30, "features": {"auto": {"ppg": {"features": ["hr", "lf"]}}}}, ["lf"]),
            ({"window": 30, "features": ["auto", "BVP:ppg"]}, ["lf", "hf", "lf_hf"]),
        ],
    )
    def test_a_band_needs_a_long_window_or_the_users_word(self, options, bands):
        table = pf.io.extract("study", **{"features": "auto"} | options)
        assert table.filter(regex="__(lf|hf|lf_hf)$").columns.tolist() == [
            f"BVP__{b}" for b in bands
        ]

    @pytest.mark.filterwarnings("ignore:.*passes over")
    def test_a_devices_heart_rate_reaches_a_model(self):
        rates = {name: np.random.default_rng(ord(name)).normal(70, 3, 120) for name in "ab"}
        for name, rate in rates.items():
            np.savez(
                name,
                EDA=signals.eda(480, 4, ord(name)),
                EDA_fs=4,
                HR=rate,
                HR_fs=1,
                SpO2=rate,
                SpO2_fs=1,
            )
        table = pf.io.extract(["a.npz", "b.npz"], features="auto", window=30)
        windows = np.concatenate(list(rates.values())).reshape(-1, 30)
        assert table.filter(regex="^(HR|SpO2)").columns.tolist() == ["HR__mean", "HR__std"]
        assert_allclose(table["HR__mean"], windows.mean(axis=1))
        assert_allclose(table["HR__std"], windows.std(axis=1, ddof=1))
        table["y"] = [0, 1] * 4
        model = pf.evaluate.train(table, "y", model="1nn", n_jobs=1)
        assert {"HR__mean", "EDA__hcf__scr_count"} < set(model.recipe["columns"])
        assert model.predict(["a.npz", "b.npz"])["prediction"].tolist() == [0, 1] * 4

    def test_files_that_differ_give_the_columns_of_all(self, capsys):
        eda, bvp = signals.eda(160, 4), signals.ppg(2560, 64)
        np.savez("a", EDA=eda, fs=4)
        np.savez("b", BVP=bvp, BVP_fs=64, gsr=eda, gsr_fs=4)
        np.savez("c", bvp=bvp, fs=64)
        table = command("a.npz b.npz c.npz --window 20 --features auto")
        assert table["quality"][::2].tolist() == ["BVP_missing", "ok", "EDA_missing"]
        assert_array_equal(features_of(table, "EDA")[:2], features_of(table, "EDA")[2:4])
        assert_array_equal(features_of(table, "BVP")[2:4], features_of(table, "BVP")[4:])
        assert features_of(table, "EDA")[4:].isna().all(axis=None)
        said = capsys.readouterr().err
        assert "a.npz: it gives no BVP" in said
        assert "b.npz: gsr goes into the columns of EDA" in said

    def test_a_kind_names_the_signals_to_resample(self, capsys):
        np.savez("a", EDA=signals.eda(160, 4), fs=4)
        np.savez("b", gsr=signals.eda(160, 8), fs=8)
        usual = "a.npz b.npz --window 20 --features auto --resample"
        assert main(f"extract {usual} EAD=4 -o t.csv".split()) == 1
        said = capsys.readouterr().err
        assert "passes over the rate for EAD" in said
        assert "depend on the rate" in said
        alone = pf.io.extract("b.npz", window=20, resample=4)
        table = command(f"{usual} EDA=4").rename(columns=lambda name: name.removeprefix("hcf__"))
        assert_array_equal(table[HCF][2:], alone[HCF])

    def test_what_does_not_suit_is_passed_over(self, capsys):
        x = signals.eda(400, 8)
        pd.DataFrame({"EDA": x, "GSR (V)": x, "RESP": x}).to_csv("x.csv", index=False)
        assert "mean" in command("x.csv --fs 8 --window 4 --features auto")
        said = capsys.readouterr().err
        assert "passes over GSR:hcf, as hcf needs µS" in said
        assert "passes over RESP:resp, as it needs windows of 5 s" in said
        np.savez("y", light=x, fs=8)
        with pytest.raises(ValueError, match="auto has no set for it"):
            pf.io.extract("y.npz", window=10, features="auto")

    def test_a_set_that_one_file_cannot_give_is_flagged(self):
        spans = pd.DataFrame({"subject": ["S1", "S2"], "start_s": 0, "end_s": [20, 3]})
        with pytest.warns(UserWarning, match="passes over"):
            table = pf.io.extract("study", labels=spans, features="EDA:auto")
        assert table["quality"].tolist() == ["ok", "incomplete"]


@pytest.mark.parametrize("has_record", [True, False])
class TestStoredSets:
    def sets(self, features, has_record):
        table = command(f"study --window 10 --features {features}")
        if not has_record:
            Path("t.csv.json").unlink()
            assert_frame_equal(pf.io.read_features("t.csv"), table, check_exact=True)
        return TableSets(table.columns, table.attrs["painfeat"] if has_record else None)

    def test_signals_sets_and_pairs(self, has_record):
        sets = self.sets("EDA:hcf,EDA:catch24,BVP:ppg,BVP:catch22", has_record)
        assert sets.signals == ["EDA", "BVP"]
        assert (
            sets.columns_of("eda") + sets.columns_of("BVP") == sets.all_columns() == sets.features
        )
        assert sets.columns_of("hcf") == sets.columns_of("eda:hcf") == [f"EDA__{c}" for c in HCF]
        assert sets.columns_of("catch22") == [f"{s}__{c}" for s in sets.signals for c in CATCH22]
        assert sets.columns_of("EDA:catch24")[-1] == "EDA__catch24__std"
        assert all(map(sets.knows, ["Eda", "gsr", "hcf", "emg", "BVP:ppg"]))
        assert not any(map(sets.knows, ["EDA__mean", "quality", "TEMP", "BVP:pgg"]))
        assert sets.unused() == []
        for name, cause in [
            ("ECG:hrv", "no signal 'ECG', only EDA, BVP"),
            ("BVP:scr", "no feature"),
        ]:
            with pytest.raises(ValueError, match=cause):
                sets.columns_of(name)

    def test_a_signal_can_be_called_as_a_set_is(self, has_record):
        sets = self.sets("ppg:ppg,ppg:catch22,temperature:temperature", has_record)
        assert sets.signals == ["ppg", "temperature"]
        assert (len(sets.columns_of("ppg")), len(sets.columns_of("ppg:ppg"))) == (35, 13)

    def test_one_signal_keeps_plain_names(self, has_record):
        sets = self.sets("BVP:hrv,BVP:ppg", has_record)
        assert (sets.signals, sets.columns_of("ppg")[0]) == ([], "ppg__hr")
        assert sets.knows("bvp") == has_record


def test_a_lost_column_is_named_and_a_label_is_no_feature():
    table = pf.io.extract("study", window=10, features=["EDA:hcf", "BVP:ppg"])
    columns = ["mean", *table.columns.drop("EDA__max")]
    for record in (table.attrs["painfeat"], None):
        sets = TableSets(columns, record)
        assert "mean" not in sets.features
        for name in ("EDA", "hcf", "EDA:hcf"):
            with pytest.raises(ValueError, match=r"lacks these columns of .*: EDA__max"):
                sets.columns_of(name)


def test_real_wristbands(data):
    folder, pairs = data / "stress-e4-predict", ["EDA:hcf", "BVP:ppg", "TEMP:temperature"]
    paths, options = [folder / "S02.npz"], {"window": 30, "labels": folder / "segments.csv"}
    with pytest.warns(UserWarning, match="no recording was given"):
        assert_as_alone(pf.io.extract(paths, features=pairs, **options), paths, pairs, **options)
