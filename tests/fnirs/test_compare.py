"""From a folder of fNIRS files to scores, with bag-of-words fitted and tuned inside the folds."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.io import loadmat, savemat
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import painfeat as pf
from painfeat import fnirs
from painfeat._cli import main
from support.comparing import contenders
from support.heads import CLASSES, write_heads

FEW = "--set bag_of_words.n_words=8 --set bag_of_words.max_segments=2000"


@pytest.fixture
def compare(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def compare(inputs, options):
        line = f"compare {inputs} {options} --repeats 1 --jobs 1 --predictions p.csv"
        return pd.read_csv("p.csv") if main(line.split()) == 0 else None

    return compare


@pytest.fixture(scope="module")
def heads(tmp_path_factory):
    write_heads(folder := tmp_path_factory.mktemp("study") / "heads")
    return folder


def blocks_of(heads):
    recordings = [fnirs.read(path) for path in sorted(heads.iterdir())]
    blocks = [
        fnirs.cut_blocks(fnirs.preprocess(raw, rest=(0, 40)), raw.onsets, fs=10)
        for raw in recordings
    ]
    y = np.concatenate([raw.conditions for raw in recordings])
    return np.concatenate(blocks), y, np.repeat(range(4), 8)


def test_it_equals_the_chain_and_a_pipeline_by_hand(compare, heads):
    rows, (X, y, subjects) = compare(heads, f"{FEW} --test-subjects P2"), blocks_of(heads)
    words = pf.BagOfWords(segment_length=75, n_words=8, max_segments=2000, channels="concat")
    model = make_pipeline(words, StandardScaler(), SVC(kernel="linear"))
    expected = model.fit(X[subjects != 1], y[subjects != 1]).predict(X[subjects == 1])
    assert rows["prediction"].tolist() == expected.tolist()
    assert rows["truth"].tolist() == y[subjects == 1].tolist()
    assert (rows["prediction"] == rows["truth"]).mean() > 0.7


@pytest.mark.parametrize(
    ("name", "words", "channels", "samples"),
    [
        ("1nn_24", (224, 4, 500), 24, 300),
        ("1nn_8", (192, 6, 500), 8, 300),
        ("svm_24", (288, 5, 2500), 24, 300),
        ("svm_8", (320, 5, 2000), 8, 320),
    ],
)
def test_the_papers_presets(heads, name, words, channels, samples):
    settings = dict(zip(["segment_length", "step", "n_words"], words, strict=True))
    ((table, learner, *_),) = contenders(f"{heads} --preset {name} --average").values()
    assert table.shape == (16, channels * samples)
    if channels == 8:
        named = ",".join(f"S{k}_D{k}" for k in (4, 6, 7, 9, 16, 18, 19, 21))
        (by_name,) = contenders(f"{heads} --preset {name} --average --signal {named}").values()
        np.testing.assert_array_equal(table, by_name.table)
    assert settings.items() < learner[-1].get_params().items()
    assert settings.items() < pf.BagOfWords.fnirs_preset(name).get_params().items()


def test_averages_are_those_of_each_subjects_class(compare, heads):
    rows = compare(heads, f"--preset 1nn_24 --average {FEW}")
    assert rows.groupby("subject")["truth"].apply(sorted).tolist() == [sorted(CLASSES)] * 4


def test_labels_and_other_sets_work_too(compare, heads):
    spans = [
        f"P{k},{start},{start + 30},{start // 100}" for k in (1, 2, 3, 4) for start in (0, 40, 120)
    ]
    Path("s.csv").write_text("\n".join(["subject,start_s,end_s,late", *spans]))
    rows = compare(heads, "--labels s.csv --signal S1_D1,S2_D2 --features catch22 --baseline 0")
    assert rows["start_s"].tolist() == [0, 40, 120] * 4


def test_a_channel_that_is_dark_in_one_file_is_left_out_of_all(compare, capsys):
    write_heads(Path("heads"), dark=2)
    assert len(compare("heads", FEW)) == 32
    assert "dark or absent in a file: ['S1_D1']" in capsys.readouterr().err


def test_a_sweep_sees_no_test_subject(heads, monkeypatch):
    (X, y, subjects), seen, fit = blocks_of(heads), set(), pf.BagOfWords.fit

    def watched(words, X, y=None):
        seen.update(X[:, 0, 0].tolist())
        return fit(words, X)

    monkeypatch.setattr(pf.BagOfWords, "fit", watched)
    sweeps = [{"segment_length": [64, 400]}, {"channels": ["sum", "concat"]}]
    features = {"bag_of_words": {"n_words": 8, "max_segments": 2000, "step": 8}}
    settings = {"protocol": "classifiers", "model": "linear_svm", "repeats": 1, "n_jobs": 1}
    settings |= {"fs": 10, "features": features, "test_subjects": [3], "predictions": True}
    rows = pf.evaluate.compare(X, y, subjects, sweep=sweeps, **settings)
    assert seen == set(X[subjects != 3, 0, 0])
    assert set(rows["tuned"]) == {"segment_length=64, channels=concat"}
    with pytest.raises(ValueError, match="400"):
        pf.evaluate.compare(X, y, subjects, sweep=[{"segment_length": [400]}], **settings)


def test_tapping_shows_in_the_channels_side_by_side_and_not_in_their_sum(compare, data, capsys):
    folder, options = data / "fnirs-tapping", "--subject-from code --window 15"
    assert compare(folder, options) is None
    assert "--against" in capsys.readouterr().err
    shares = {}
    for channels in ("sum", "concat"):
        rows = compare(folder, f"{options} --against 15 --set bag_of_words.channels={channels}")
        shares[channels] = (rows["prediction"] == rows["truth"]).groupby(rows["subject"]).mean()
    print(pd.DataFrame(shares))
    assert shares["sum"].mean() < 0.62 < shares["concat"].min()


def test_the_training_subjects_alone_choose_the_channels_side_by_side(compare, data, monkeypatch):
    monkeypatch.setattr(
        "painfeat.evaluate._compare.PAPER_SWEEPS", ({"channels": ["sum", "concat"]},)
    )
    rows = compare(data / "fnirs-tapping", "--subject-from code --window 15 --against 15 --sweep")
    assert set(rows["tuned"]) == {"channels=concat"}


def test_rest_holds_no_part_of_its_stimulus(compare, heads):
    rows = compare(heads, f"{FEW} --against -15 --test-subjects P1 --signal S1_D1,S2_D2")
    assert rows["start_s"].tolist()[:2] == [25, 40]
    assert rows["end_s"].tolist()[:2] == [40, 55]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--against -15 --window 30", "would overlap"),
        ("--against 0", "other than 0"),
        ("--against nan", "other than 0"),
        ("--against -15 --labels s.csv", "needs --events"),
    ],
)
def test_rest_that_cannot_be_cut_is_refused(compare, heads, capsys, options, message):
    Path("s.csv").write_text("subject,start_s,end_s,pain\nP1,0,30,0\n")
    assert compare(heads, options) is None
    assert message in capsys.readouterr().err


def test_two_probes_of_a_head_are_not_two_subjects(compare, capsys):
    Path("heads").mkdir()
    for probe in (1, 2):
        Path(f"heads/anna_MES_Probe{probe}.csv").write_text("Header\nFile Version,1\nAnalyzeMode\n")
    assert compare("heads", FEW) is None
    assert "Probe1 and Probe2" in capsys.readouterr().err


def test_two_runs_of_a_name_are_not_two_subjects(compare, capsys):
    write_heads(Path("heads"))
    for k, path in enumerate(sorted(Path("heads").iterdir())):
        path.rename(path.with_stem(f"{['anna', 'bob'][k // 2]}_run{k % 2 + 1}"))
    options = f"{FEW} --signal S1_D1,S2_D2"
    assert compare("heads", options) is None
    assert "one person could pass for two" in capsys.readouterr().err
    assert set(compare("heads", f"{options} --subject-from code")["subject"]) == {"anna", "bob"}


def test_short_channels_need_no_unit_and_a_hole_costs_only_its_channel(compare, capsys):
    write_heads(Path("heads"), subjects=2)
    file = loadmat("heads/P1.nirs", simplify_cells=True)
    del file["SD"]["SpatialUnit"]
    file["SD"]["DetPos"][2, 1], file["d"][5, 0] = 8, np.nan
    savemat("heads/P1.nirs", {key: array for key, array in file.items() if key[0] != "_"})
    assert len(compare("heads", FEW)) == 16
    assert "in a file: ['S1_D1', 'S3_D3']" in capsys.readouterr().err


def test_a_stray_table_is_named_as_one(compare, capsys):
    write_heads(Path("heads"), subjects=2)
    Path("heads/ages.csv").write_text("id,age\nP1,30\nP2,31\n")
    compare("heads", f"{FEW} --signal S1_D1,S2_D2")
    assert "ages.csv: it is no fNIRS file" in capsys.readouterr().err


@pytest.mark.parametrize("more", ["", "--resample 5"])
def test_clocks_that_differ_a_little_are_one_study(tmp_path, monkeypatch, more):
    monkeypatch.chdir(tmp_path)
    write_heads(Path("heads"), subjects=3)
    file = loadmat("heads/P1.nirs", simplify_cells=True)
    file["t"] *= 1.002
    savemat("heads/P1.nirs", {key: array for key, array in file.items() if key[0] != "_"})
    (found,) = contenders(f"heads --signal S1_D1,S2_D2 {more}").values()
    X, raw = np.hsplit(found.table, 2)[0], fnirs.read("heads/P1.nirs").pick([0, 1])
    assert X.shape == ((24, 150) if more else (24, 299))
    x = fnirs.preprocess(raw, rest=(0, raw.onsets[0]))[0]
    (block,) = fnirs.cut_blocks(x, raw.onsets[-1:], fs=raw.fs)
    expected = pf.io.resample(block, fs=raw.fs, to=5) if more else block
    np.testing.assert_allclose(X[7], expected, atol=1e-6)


def test_a_mean_block_is_that_of_average_blocks(heads):
    (X, y, subjects), (found,) = blocks_of(heads), contenders(f"{heads} --average").values()
    each = [fnirs.average_blocks(X[subjects == k], y[subjects == k])[0] for k in range(4)]
    np.testing.assert_allclose(found.table, np.concatenate(each).reshape(16, -1), atol=1e-12)
