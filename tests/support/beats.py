"""Reference beats, and scoring against them."""

import numpy as np

RECORDS = ["100", "104", "106", "108", "119", "207", "233"]
FS = 360


def read(data, record, lead=0):
    """Give the lead, its beats, and the spans of flutter, which are not scored."""
    import wfdb  # Here, so that the tests without recordings run without it.

    path = str(data / "mitdb" / record)
    marks = wfdb.read_annotations(path, annotator="atr")
    symbols = np.array(marks.symbol)
    flutter = list(zip(marks.sample[symbols == "["], marks.sample[symbols == "]"], strict=True))
    beats = marks.sample[~np.isin(symbols, list('+~x![]|"'))]
    ecg = wfdb.read_record(path, layout="uniform", channels=[lead]).signals.values[:, 0]
    return ecg, beats, flutter


def read_hard(data, name):
    """Give the leads of a hard record, each as `read` does, and their rate."""
    with np.load(data / "ecg-hard" / f"{name}.npz") as file:
        ecg, beats, fs = file["ecg"], file["beats"], float(file["ecg_fs"])
    if ecg.ndim == 1:
        return [(ecg, beats, [])], fs
    # LUDB's outer beats have no marks.
    leads = [(x, beats[beats[:, 0] == row, 1]) for row, x in enumerate(ecg)]
    reach = 0.15 * fs + 1
    return [
        (x, marks, [(0, marks[0] - reach), (marks[-1] + reach, np.inf)]) for x, marks in leads
    ], fs


def counts(found, beats, flutter, fs=FS):
    """Give the hits, the extras and the misses. A beat matches one peak within 150 ms."""
    for start, end in flutter:
        found, beats = (x[(x < start) | (x > end)] for x in (found, beats))
    hits = i = 0
    for beat in beats:
        while i < len(found) and found[i] < beat - 0.15 * fs:
            i += 1
        if i < len(found) and found[i] <= beat + 0.15 * fs:
            hits, i = hits + 1, i + 1
    return np.array([hits, len(found) - hits, len(beats) - hits])


def f1(hits, extras, misses):
    return 2 * hits / (2 * hits + extras + misses)


#: The rules for ectopic beats and noise were chosen on the first of each, and not on the second.
ECTOPIC = {"chosen on": ["109", "114", "201", "208-lead2", "232"], "others": ["118", "205", "220"]}
NOISY = {"chosen on": ["118e00"], "others": ["118e_6"]}
WINDOW = 30 * FS


def annotated_windows(data, names):
    """Give the 30 s windows of some records, and each one's rate, RMSSD and ectopic beats."""
    windows, truth = [], []
    for name in names:
        with np.load(data / "ecg-ectopic" / f"{name}.npz") as file:
            ecg, beats, is_normal = (
                file["ecg"],
                file["beats"],
                np.isin(file["symbols"], list("NLRej")),
            )
        for number in range(len(ecg) // WINDOW):
            inside = beats // WINDOW == number
            intervals, normal = np.diff(beats[inside]) * 1000 / FS, is_normal[inside]
            changes = np.diff(intervals)[normal[:-2] & normal[1:-1] & normal[2:]]
            rmssd = np.sqrt(np.mean(changes**2)) if len(changes) else np.nan
            windows.append(ecg[number * WINDOW :][:WINDOW])
            truth.append([60_000 / intervals.mean(), rmssd, (~normal).sum()])
    return np.array(windows, float), np.array(truth)


def shares_of_errors(found, truth):
    """Score each window's rate and RMSSD. A share of wrong values is of those that are given."""
    (rate, rmssd), (true_rate, true_rmssd, ectopic) = found.T, truth.T
    is_off, is_given = abs(rmssd - true_rmssd) > 0.2 * true_rmssd, np.isfinite(rmssd)
    return {
        "RMSSD off, 1 to 3 ectopic": is_off[is_given & (ectopic >= 1) & (ectopic <= 3)].mean(),
        "RMSSD off, none": is_off[is_given & (ectopic == 0)].mean(),
        "no RMSSD": 1 - is_given[ectopic <= 3].mean(),
        "rate off": (abs(rate - true_rate) > 5)[np.isfinite(rate)].mean(),
        "no rate": np.isnan(rate).mean(),
    }
