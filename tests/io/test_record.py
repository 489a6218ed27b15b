"""What a table's record says, and which columns then count as a set."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import painfeat as pf
from painfeat._cli import main
from painfeat._pipeline.table_sets import TableSets
from support import signals
from support.body import body

HCF, CATCH22 = pf.feature_names("hcf"), pf.feature_names("catch22")


@pytest.fixture(autouse=True)
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()
    for seed, fs in enumerate([8, 8, 20.5]):
        np.savez(f"study/S{seed}.npz", eda=signals.eda(int(80 * fs), fs, seed), eda_fs=fs)
    spans = [(f"S{seed}", 40 * pain, 40 * pain + 40, pain) for seed in range(3) for pain in (0, 1)]
    pd.DataFrame(spans, columns=["subject", "start_s", "end_s", "pain"]).to_csv(
        "s.csv", index=False
    )


def extract(features, *more):
    options = ["--labels", "s.csv", "--window", "10", "--features", features, *more]
    options += ["--resample", "8"]
    assert main(["extract", "study", *options, "-o", "t.csv"]) == 0
    return pf.io.read_features("t.csv")


def evaluate(*options):
    return main(["evaluate", "t.csv", "--model", "lda", "--jobs", "1", *options])


def test_rows_have_their_end_and_the_record_has_the_rates():
    table = pf.io.extract("study", window=10.1, resample=4)
    lengths = (table["end_s"] - table["start_s"]).groupby(table["subject"]).mean()
    assert lengths.tolist() == pytest.approx([81 / 8, 81 / 8, 207 / 20.5])
    record = table.attrs["painfeat"]
    assert (record["format"], record["rates"]) == (2, {"eda": [8, 20.5]})


@pytest.mark.parametrize("has_record", [True, False])
class TestSets:
    def sets(self, features, has_record, *more):
        table = extract(features, *more)
        if not has_record:
            Path("t.csv.json").unlink()
        return TableSets(table.columns, table.attrs["painfeat"] if has_record else None)

    @pytest.mark.parametrize("features", ["catch22", "hcf,catch22"])
    def test_most_of_a_set_is_not_the_set(self, has_record, features, capsys):
        self.sets(features, has_record)
        assert evaluate("--features", "catch22,catch24") == 1
        assert "lacks these columns of catch24: mean, std" in capsys.readouterr().err
        assert evaluate("--features", "catch22") == evaluate() == 0

    @pytest.mark.parametrize("options", [[], ["--features", "hcf"]])
    def test_renamed_columns_are_named(self, has_record, options, capsys):
        self.sets("hcf,catch22", has_record)
        Path("t.csv").write_text(Path("t.csv").read_text().replace("max,min,", "top,bottom,", 1))
        assert evaluate("--target", "pain", *options) == 1
        assert "lacks these columns of hcf: max, min" in capsys.readouterr().err
        assert evaluate("--target", "pain", "--features", "catch22+top") == 0

    def test_a_set_is_found_within_others(self, has_record):
        sets = self.sets("catch24,hcf,sympathetic", has_record)
        hcf_columns = [f"hcf__{name}" if name in ("mean", "std") else name for name in HCF]
        assert sets.columns_of("combined") == hcf_columns + pf.feature_names("sympathetic")
        assert sets.columns_of("catch24") == [*CATCH22, "mean", "std"]
        assert sets.columns_of("catch22") == CATCH22
        assert sets.columns_of("tvsymp") == ["tvsymp_mean", "tvsymp_max"]
        assert len(sets.all_columns()) == 24 + 38 + 6
        with pytest.raises(ValueError, match="no feature set 'emg'"):
            sets.columns_of("emg")

    @pytest.mark.parametrize("features", ["catch22,catch24", "hcf,combined", "dpheda,sympathetic"])
    def test_plain_names_belong_to_the_earlier_set(self, has_record, features):
        sets, (first, second) = self.sets(features, has_record), features.split(",")
        assert sets.columns_of(first) == pf.feature_names(first)
        assert sets.columns_of(second)[0] == f"{second}__{pf.feature_names(second)[0]}"
        assert evaluate() == 0

    def test_series_and_added_columns_are_features(self, has_record):
        typed = "combined.per_sample=1", "catch22.catch24=1", "edasymp.features=edasymp"
        sets = self.sets(
            "catch22,combined,edasymp", has_record, *(f"--set={setting}" for setting in typed)
        )
        assert len(sets.all_columns()) == 24 + 98 + 1
        assert sets.columns_of("tvsymp") == [f"tvsymp_{k}" for k in range(20)]
        assert sets.columns_of("catch24") == pf.feature_names("catch24")
        assert len(sets.columns_of("combined")) == 98


def test_without_a_record_a_label_named_like_a_feature_stays_a_label(capsys):
    table = extract("catch22")
    table.insert(5, "mean", table["pain"])
    table.to_csv("t.csv", index=False)
    Path("t.csv.json").unlink()
    assert TableSets(table.columns, None).all_columns() == CATCH22
    assert evaluate("--target", "pain") == 0
    assert "taken for labels: mean" in capsys.readouterr().err


def test_chosen_columns_and_series_are_their_sets():
    table = extract(
        "catch22,dpheda", "--set", "catch22.features=dfa,trev", "--set", "dpheda.per_sample=yes"
    )
    assert table.columns[6:].tolist() == ["dfa", "trev", *(f"dpheda_{k}" for k in range(20))]
    assert evaluate("--features", "catch22,dpheda,dfa+trev", "-o", "scores.csv") == 0
    scores = pd.read_csv("scores.csv").groupby("features")["accuracy"]
    assert_array_equal(scores.get_group("catch22"), scores.get_group("dfa+trev"))


def test_series_of_another_length_do_not_join_a_table():
    spans = pd.DataFrame({"subject": ["S0", "S1", "S2"], "start_s": 0, "end_s": [10, 12, 10]})
    settings = {"labels": spans, "features": {"tvsymp": {"per_sample": True}}}
    with pytest.warns(UserWarning, match="S1.npz: tvsymp gives 24 columns here and 20 before"):
        table = pf.io.extract("study", errors="warn", **settings)
    assert (table["subject"].tolist(), table.shape[1]) == (["S0", "S2"], 25)
    spans["subject"] = "S0"
    with pytest.raises(ValueError, match="equally long"):
        pf.io.extract("study/S0.npz", **settings)


@pytest.mark.filterwarnings("ignore::painfeat.ShortWindowWarning")
def test_autonomic_takes_its_settings():
    parts = body()
    np.savez(
        "b",
        **{k: s.values for k, s in parts.items()},
        **{f"{k}_fs": s.fs for k, s in parts.items()},
    )
    settings = {"features": ["e_scr_count", "e_ptt", "b_ptt", "e_lf"], "strict": True}
    settings["transit_limits"] = (80, 220)
    table = pf.io.extract("b.npz", window=30, baseline=(10, 40), features={"autonomic": settings})
    expected = pf.autonomic(parts, baseline=(10, 40), state=(60, 90), **settings)
    assert_array_equal(table.iloc[2, 5:].astype(float), expected)
    assert np.isnan(expected).tolist() == [False, False, True, True]


def test_a_wristbands_intervals_take_the_settings_of_hrv(data):
    folder, options = data / "e4-raw" / "hongn-S07", {"signal": "IBI", "window": 60}
    chosen = {"hrv": {"features": ["lf", "hr"]}}
    table = pf.io.extract(folder, features=chosen, **options)
    with pytest.warns(pf.ShortWindowWarning):
        whole = pf.io.extract(folder, features={"hrv": {"strict": False}}, **options)
    assert table[["quality", "hr"]].equals(whole[["quality", "hr"]])
    assert table["lf"].isna().all()
    assert whole["lf"].notna().any()
