"""The page of ``inspect -o``, in a real browser with real mouse and key events."""

import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import painfeat as pf
from painfeat._cli import main
from support import signals

FS = 250
TIMES = signals.times(60, FS)
BEATS = np.arange(0.4, 60, 0.8)
ECG = signals.ecg(len(TIMES), FS, beats=BEATS)
EDA = signals.quiet(TIMES, np.random.default_rng(0)) + signals.response(TIMES, 43, 0.5)
HEADER = "file,signal,start_s,end_s,action"
MARKUP = '=</script><img src="x.png"><b>$$x^$$&amp;{{ 7*7 }}痛'


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("no browser: install chromium")
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=program)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("study").mkdir()


class User:
    """Does what one does on the page, with times in seconds."""

    def __init__(self, page):
        self.page, self.errors, self.requests = page, [], []
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: self.errors.append(error))
        # A breach of the page's policy is told there too.
        page.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        page.on("request", lambda request: self.requests.append(request.url))

    def inspect(self, *arguments, status=0):
        assert main(["inspect", *arguments, "-o", "page.html"]) == status
        self.page.goto(Path("page.html").absolute().as_uri())
        self.page.wait_for_selector("body[data-sheet]")
        self.settle()

    def settle(self):
        self.page.evaluate(
            "new Promise(r => requestAnimationFrame(() => requestAnimationFrame(r)))"
        )

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
        self.settle()

    def wait_for_sheet(self, number):
        self.page.wait_for_selector(f"body[data-sheet='{number}']")
        self.settle()

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def view(self):
        return [float(self.page.input_value(field)) for field in ("#from", "#to")]

    def show(self, start, end):
        self.page.fill("#from", str(start))
        self.page.fill("#to", str(end))
        self.press("Enter")

    def point_at(self, panel, time, steps=1):
        box, (start, end) = self.page.locator(".plot").nth(panel).bounding_box(), self.view()
        x = box["x"] + 72 + (box["width"] - 88) * (time - start) / (end - start)
        self.page.mouse.move(x, box["y"] + box["height"] / 3, steps=steps)

    def click(self, panel, time):
        self.point_at(panel, time)
        self.page.mouse.down()
        self.page.mouse.up()
        self.settle()

    def drag(self, panel, start, end, hesitation=0):
        self.point_at(panel, start)
        self.page.mouse.down()
        self.page.wait_for_timeout(hesitation)
        self.point_at(panel, end, steps=3)
        self.page.mouse.up()
        self.settle()

    def drawn(self, panel, glyph):
        """Give the columns that the plotting library has for one layer."""
        layer = f"panels[{panel}].figure.renderers.find(each => each.glyph.type == '{glyph}')"
        return self.page.evaluate(f"{layer}.data_source.data")

    def marks(self, panel, marker):
        marks = self.drawn(panel, "Scatter")
        return np.array(marks["x"])[np.array(marks["marker"]) == marker]

    def save(self):
        with self.page.expect_download() as download:
            self.page.click("#save")
        download.value.save_as("saved.csv")
        return pd.read_csv("saved.csv", keep_default_na=False)


@pytest.fixture
def user(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    user = User(page)
    yield user
    page.close()
    assert not user.errors
    assert [url for url in user.requests if not url.endswith("/page.html")] == []


def write(name="study/P01.csv", **columns):
    pd.DataFrame({"time": TIMES} | columns).to_csv(name, index=False, float_format="%.4f")


def extract(*options):
    assert main(["extract", "study", "--window", "10", "-o", "f.csv", *options]) == 0
    return pf.io.read_features("f.csv")


def test_zoom_correct_undo_and_save_and_then_extract(user):
    write(ECG=ECG, EDA=EDA)
    user.inspect("study")
    assert user.texts(".panel h3") == ["ECG", "ECG: peak to peak (ms)", "EDA"]
    user.press("r")
    user.drag(0, 18, 12, hesitation=400)
    user.drag(0, 52, 55)
    user.press("Control+z", "x")
    user.click(2, user.marks(2, "inverted_triangle")[0])

    user.point_at(0, 34)
    for _ in range(3):
        user.page.mouse.wheel(0, -120)
        user.settle()
    start, end = user.view()
    assert 20 < start < 34 < end < 45
    user.click(0, 34.02)
    assert_allclose(user.marks(0, "x"), [34], atol=0.005)
    assert max(user.drawn(1, "Scatter")["y"]) == pytest.approx(1600, abs=10)

    saved = user.save()
    assert ",".join(saved) == HEADER
    assert saved[["file", "signal", "action"]].to_numpy().tolist() == [
        ["study/P01.csv", "ECG", "reject"],
        ["study/P01.csv", "EDA", "remove_response"],
        ["study/P01.csv", "ECG", "remove_beat"],
    ]
    assert_allclose(saved.loc[[0, 2], ["start_s", "end_s"]], [[12, 18], [34, 34]], atol=0.1)
    corrected = ["--corrections", "saved.csv"]
    hearts = extract("--signal", "ECG", "--features", "hrv", *corrected)
    assert hearts["quality"].tolist() == ["ok", "rejected", "ok", "ok", "ok", "ok"]
    assert main(["beats", "study/P01.csv", "-o", "b.csv", *corrected]) == 0
    found = pd.read_csv("b.csv")["time_s"]
    assert_allclose(found[found.between(32, 36)], [32.4, 33.2, 34.8, 35.6], atol=0.01)
    assert extract("--signal", "EDA")["scr_count"].tolist() == [0, 0, 0, 0, 1, 0]
    assert extract("--signal", "EDA", *corrected)["scr_count"].tolist() == [0] * 6


@pytest.mark.parametrize("polarity", [1, -1])
def test_an_added_beat_snaps_to_its_peak(user, polarity):
    beat = signals.waves(TIMES, np.array([-9, 34]), signals.PQRST)
    write(ECG=polarity * (ECG - 0.9 * beat))  # Too weak for the detector.
    user.inspect("study")
    user.show(32, 36)
    user.press("b")
    user.click(0, 33.23)
    assert user.texts("#status") == ["This peak is a beat already."]
    user.click(0, 33.95)
    assert_allclose(user.marks(0, "plus"), [34], atol=0.013)
    assert user.save()[["start_s", "action"]].to_numpy().tolist() == [
        [user.marks(0, "plus")[0], "add_beat"]
    ]


def test_it_opens_with_corrections_and_loses_none(user, capsys):
    write(ECG=ECG, EDA=EDA)
    Path("c.csv").write_text(
        "File;signal;start_s;end_s;action;comment\n"
        'P01.csv;;-5;3;reject;"a, ""b"""\n'
        "P01.csv;ECG;34.05;;remove_beat;\n"
        "P02.csv;EDA;1;2;accept;'=1+1\n"
        "P01.csv;EMG;1;2;reject;007\n"
    )
    user.inspect("study", "--corrections", "c.csv")
    printed, errors = capsys.readouterr()
    assert "1 rejected" in printed
    assert "'P02.csv'" in errors
    assert "'EMG'" in errors
    assert user.texts("#flags span") == ["ECG: rejected", "EDA: rejected"]
    assert_allclose(user.marks(0, "x"), [34], atol=0.005)

    user.press("x")
    user.click(0, 34)  # That takes the removal back.
    user.press("a")
    user.page.check("#all")
    user.drag(2, 20, 30)
    dialogs = []
    user.page.on("dialog", lambda dialog: (dialogs.append(dialog.type), dialog.dismiss()))
    with user.page.expect_event("dialog"):
        user.page.evaluate("setTimeout(() => location.reload())")
    saved = user.save()
    assert saved.drop(columns=["start_s", "end_s"]).to_numpy().tolist() == [
        ["P01.csv", "", "reject", 'a, "b"'],
        ["P02.csv", "EDA", "accept", "'=1+1"],
        ["P01.csv", "EMG", "reject", "007"],
        ["study/P01.csv", "", "accept", ""],
    ]
    assert saved["start_s"][0] == -5
    user.page.reload()
    assert dialogs == ["beforeunload"]


def test_keys_step_through_the_flags_of_a_hundred_recordings(user):
    for number in range(100):
        eda = signals.eda(240, 4, number)
        if number in (0, 98):
            eda[[50, 170]] = np.nan
        np.savez(f"study/P{number:03}.npz", eda=eda, eda_fs=4)
    Path("study/P050.npz").write_text("")
    user.inspect("study", status=3)
    names = user.texts("#sheets option")
    assert [name.split(" · ")[1] for name in names] == [f"study/P{n:03}.npz" for n in range(100)]
    assert "cannot be read" in names[50]
    user.press("n", "n")
    assert (user.view(), user.texts("#status")) == (
        [35, 55],
        ["Flag 2 of 2, eda: samples are missing"],
    )
    user.press("n")
    user.wait_for_sheet(98)
    assert user.view() == [5, 25]
    assert user.texts("#summary h2") == [str(Path("study/P098.npz"))]
    user.drag(0, 20, 10)
    assert_allclose(user.view(), [15, 35], atol=0.1)
    user.page.select_option("#sheets", index=50)
    user.wait_for_sheet(50)
    assert "It cannot be read" in user.texts("#summary")[0]


def test_one_beat_of_half_an_hour_and_the_last_of_many_channels(user):
    ecg = signals.ecg(1800 * 360, 360)
    ecg[5] = 1e6  # It must cost the other samples no detail.
    others = {f"c{n:02}{end}": x for n in range(7) for end, x in [("", EDA[:1800]), ("_fs", 1)]}
    np.savez("a.npz", ecg=ecg, ecg_fs=360, **others)
    user.inspect("a.npz")
    assert max(user.drawn(0, "MultiLine")["ys"][0]) == pytest.approx(1e6)
    user.show(1700, 1701)
    line = user.drawn(0, "MultiLine")
    samples = np.rint(np.multiply(line["xs"][0], 360)).astype(int)
    assert set(samples) >= set(range(1700 * 360, 1701 * 360))
    assert_allclose(line["ys"][0], ecg[samples], atol=1e-4)
    user.press(".")
    user.wait_for_sheet(1)
    assert (user.texts(".panel:visible h3"), user.view()) == (["c05", "c06"], [1700, 1701])


def test_users_text_stays_text(user):
    folder = "=&amp;" if os.name == "nt" else '=<img src="x">,'  # Windows allows no <.
    name = f"{folder}/a.csv"
    Path(folder).mkdir()
    subjects = np.where(TIMES < 30, MARKUP, "B")
    events = np.where(TIMES % 30 == 7, MARKUP, "")
    write(name, time=TIMES % 30, subject=subjects, event=events, **{MARKUP: EDA})
    user.inspect(name)
    assert user.texts(".panel h3") == [MARKUP]
    assert user.drawn(0, "Text")["text"] == [MARKUP[:30]]
    user.point_at(0, 7)
    assert user.texts("#pointer")[0].endswith(f"event: {MARKUP}")
    user.press("r")
    user.drag(0, 12, 18)
    assert user.texts("#corrections span") == [f"{MARKUP}: reject"]
    assert user.texts("#study figcaption") == [MARKUP]  # The mean response.
    assert not user.page.locator("img:not([src^='data:']), b:not(#legend b)").count()
    assert user.save().iloc[0, :3].tolist() == [f"'{name}", f"'{MARKUP}", f"'{MARKUP}"]
    user.inspect(name, "--corrections", "saved.csv")
    assert user.texts("#flags span") == [f"{MARKUP}: rejected"]


def test_undo_says_which_recording_it_changed(user):
    for name in ("P01", "P02"):
        write(f"study/{name}.csv", time=TIMES, EDA=EDA)
    user.inspect("study")
    user.press("r")
    user.drag(0, 12, 18)
    user.press(".")
    user.wait_for_sheet(1)
    user.press("Control+z")
    assert user.texts("#status")[0].startswith("Undone in study/P01.csv: reject")


def test_a_real_wristband(user, data):
    user.inspect(str(data / "e4-raw" / "predict-S02"))
    assert Path("page.html").stat().st_size < 10e6
    assert "ACC_x, ACC_y, ACC_z (g)" in user.texts(".panel h3")
    user.press("r")
    user.drag(5, 100, 200)
    user.drag(6, 800, 900)
    assert user.save()["signal"].tolist() == ["ACC_x", "ACC_y", "ACC_z", "IBI"]
