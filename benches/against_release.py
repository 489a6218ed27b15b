"""Compares this painfeat with an earlier one: the bits of every extractor, and our own times.

    pip install --no-deps --target /tmp/release painfeat-0.1.0-*.whl
    python benches/against_release.py /tmp/release

Each version runs in a process of its own, and they take turns. Run it on an idle machine.
"""

import argparse
import hashlib
import pickle
import statistics
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from functools import cache, partial
from inspect import signature
from multiprocessing import get_context
from pathlib import Path

import numpy as np

ROUNDS = 41
SECONDS_A_ROUND = 0.03


def _use(folder: str | None) -> None:
    sys.path[:0] = [*filter(None, [folder]), str(Path(__file__).parents[1] / "tests")]
    warnings.simplefilter("ignore")


def _location() -> str:
    import painfeat

    return str(Path(painfeat.__file__).parent)


def _digests() -> dict[str, str]:
    """Hash what each extractor gives on synthetic windows, and what the timed calls give."""
    import painfeat as pf

    later = ["eda_artefacts", "event_responses", "scr", "ppg", "resp", "temperature"]
    if not hasattr(pf, "scr"):  # 0.1.0 lacks these, and their columns.
        describe = pf.describe
        vars(pf).update(dict.fromkeys(later, print))
        vars(pf)["describe"] = lambda name: [] if name in later else describe(name)
        vars(pf)["feature_names"] = lambda name: [feature.name for feature in pf.describe(name)]
    from support.extractors import EXTRACTORS

    results = {f"timed: {name}": call() for name, call in _calls().items()}
    for entry in (
        listed for listed in EXTRACTORS if listed.name not in later and not listed.marks_artefacts
    ):
        extractor = replace(entry, arguments=_known(entry.function, **entry.arguments))
        windows = [extractor.windows(3, n) for n in (150, 203, 1000, 2816, 9001)]
        results[extractor.name] = np.concatenate(
            [row for x in windows for row in extractor.by_window(x, 3)]
        )
    return {name: hashlib.sha256(_bytes(value)).hexdigest() for name, value in results.items()}


def _known(function: Callable[..., object], **keywords: object) -> dict[str, object]:
    """Leave out the switches that 0.1.0 lacks. They only bring its results back."""
    known = signature(function).parameters
    return {name: value for name, value in keywords.items() if name in known}


def _bytes(value: object) -> bytes:
    if isinstance(value, tuple | list):
        return b"".join(map(_bytes, value))
    array = np.asarray(value)
    return pickle.dumps(array.tolist()) if array.dtype == object else array.tobytes()


@cache
def _calls() -> dict[str, Callable[[], object]]:
    """Give our side of each kind of row in docs/speed.md, and some shorter calls."""
    import painfeat as pf
    from support import signals

    eda = pf.datasets.make_heat_pain(5, fs=512).X
    wrist = pf.datasets.make_heat_pain(5, fs=4, duration=30).X
    rng = np.random.default_rng(0)
    noise, ecg = rng.normal(size=(100, 2816)), signals.ecg(650_000, 360)
    smooth = pf.fnirs.low_pass(rng.normal(size=(20, 24, 300)), fs=10)
    words = pf.BagOfWords(n_words=500, n_jobs=1).fit(smooth)
    frame = rng.integers(0, 256, (256, 256), np.uint8)
    transformer = pf.HCF(fs=512, n_jobs=1).fit(eda)
    packets = np.split(eda[:18].ravel(), 18 * 88)

    scratch = tempfile.TemporaryDirectory()
    folder = Path(scratch.name)
    for row, x in enumerate(eda[:40]):
        columns = np.c_[np.arange(len(x)) / 512, x, noise[row]]
        np.savetxt(
            folder / f"{row}.tsv", columns, "%.6f", "\t", header="time\tgsr\tecg", comments=""
        )

    def feed(make: Callable[[], pf.Stream | pf.ResponseStream]) -> object:
        return [*map(make().push, packets)]

    def extract() -> object:
        settings = {"signal": "gsr", "window": 5.5, "features": ["hcf", "catch22"], "n_jobs": 1}
        return pf.io.extract(scratch.name, **settings).iloc[:, -60:].to_numpy()

    def one(
        function: Callable[..., object], x: np.ndarray, **settings: object
    ) -> Callable[[], object]:
        return partial(function, x, n_jobs=1, **settings)

    published = _known(pf.cvxeda, published=True)
    raw = _known(pf.ResponseStream, keep_artefacts=True)
    return {
        "hcf": one(pf.hcf, eda, fs=512),
        "hcf, two threads": partial(pf.hcf, eda, fs=512, n_jobs=2),
        "hcf, one window": one(pf.hcf, eda[0], fs=512),
        "hcf, 120 samples": one(pf.hcf, wrist, fs=4),
        "hcf, one window of 120": one(pf.hcf, wrist[0], fs=4),
        "HCF, one window": partial(transformer.transform, eda[:1]),
        "decompose": one(pf.decompose, eda, fs=512),
        "scr_peaks": one(pf.scr_peaks, eda, fs=512),
        "cvxeda, n = 11": one(pf.cvxeda, eda[:100, ::256], fs=2, **published),
        "cvxeda, n = 15,000": one(pf.cvxeda, signals.eda(15_000, 25), fs=25, **published),
        "sympathetic": one(pf.sympathetic, eda[:100], fs=512),
        "sympathetic, per sample": one(pf.sympathetic, eda[:100], fs=512, per_sample=True),
        "combined": one(pf.combined, eda[:100], fs=512),
        "catch22": one(pf.catch22, eda[:100]),
        "catch22, noise": one(pf.catch22, noise),
        "catch22, three columns": one(pf.catch22, eda[:100], features=["dfa", "trev", "ami2"]),
        "catch22, n = 150": one(pf.catch22, noise[:, :150]),
        "catch22, one window of 150": one(pf.catch22, noise[0, :150]),
        "BagOfWords.transform": partial(words.transform, smooth),
        "BagOfWords.fit": lambda: pf.BagOfWords(n_words=100, n_jobs=1).fit(smooth[:5]).codebook_,
        "r_peaks": one(pf.r_peaks, ecg, fs=360),
        "hrv": one(pf.hrv, ecg[:198_000].reshape(100, -1), fs=360),
        "emg": one(pf.emg, noise, fs=512),
        "emg, entropies": one(pf.emg, noise[:10], fs=512, entropies=True),
        "Stream": partial(feed, partial(pf.Stream, fs=512, window=5.5, hop=1)),
        "ResponseStream": partial(feed, partial(pf.ResponseStream, fs=512, **raw)),
        "lbp": one(pf.face.lbp, frame),
        "dense_sift": one(pf.face.dense_sift, frame),
        "io.read": lambda: pf.io.read(folder / "0.tsv", signals="gsr")["gsr"].values,
        "io.extract": extract,
    }


def _names() -> list[str]:
    return list(_calls())


def _seconds(name: str) -> float:
    call, count, start = _calls()[name], 0, time.perf_counter()
    while (elapsed := time.perf_counter() - start) < SECONDS_A_ROUND:
        call()
        count += 1
    return elapsed / count


def main() -> int:
    """Print the table. Fail if any bits differ."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("release", help="the folder that the earlier wheel is installed in")
    parser.add_argument("--only", default="", help="time only the calls with this in their name")
    arguments = parser.parse_args()
    pools = [
        ProcessPoolExecutor(1, get_context("spawn"), _use, (folder,))
        for folder in (arguments.release, None)
    ]

    def both(function: Callable[..., object], *given: object) -> list:
        return [pool.submit(function, *given).result() for pool in pools]

    if len(set(both(_location))) == 1:
        parser.error(f"{arguments.release} holds no other painfeat")
    before, now = both(_digests)
    changed = [name for name in before if before[name] != now[name]]
    print(f"{len(before) - len(changed)} results have the same bits. Changed: {changed}\n")
    print("| Call | Release, µs | Now, µs | Ratio |\n|---|---|---|---|")
    for name in (name for name in both(_names)[0] if arguments.only in name):
        rounds = [both(_seconds, name) for _ in range(ROUNDS)]
        old, new = (1e6 * statistics.median(timings) for timings in zip(*rounds, strict=True))
        ratio = statistics.median(new / old for old, new in rounds)
        print(f"| {name} | {old:,.1f} | {new:,.1f} | {ratio:.3f} |", flush=True)
    return bool(changed)


if __name__ == "__main__":
    sys.exit(main())
