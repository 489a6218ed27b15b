"""From raw fNIRS files to a 1-NN and a linear SVM, leaving one subject out.

It tells the first 15 s after each stimulus from the next 15 s. Give it a folder of files named
<subject>_<run>.nirs or .snirf, with at least 30 s between stimuli and rest before the first, and
source-detector distances in the right unit, such as the finger-tapping recordings that come with
Homer3.
"""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.model_selection import LeaveOneGroupOut
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import painfeat as pf
from painfeat import fnirs

BLOCK = 15.0  # seconds
SHORT_CHANNEL = 15  # mm; shorter ones see only the scalp


def blocks_of(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Give a file's blocks, and their labels: 1 just after a stimulus, and 0 after that."""
    recording = fnirs.read(path)
    recording = recording.pick(recording.distances > SHORT_CHANNEL)
    x = fnirs.preprocess(recording, rest=(0, recording.onsets[0]))

    # Leave out a stray mark inside a trial, and a trial that the recording's end cuts off.
    onsets = recording.onsets[np.diff(recording.onsets, prepend=-np.inf) > BLOCK]
    onsets = onsets[onsets + 2 * BLOCK <= x.shape[1] / recording.fs]
    starts = np.concatenate([onsets, onsets + BLOCK])
    blocks = fnirs.cut_blocks(x, starts, fs=recording.fs, duration=BLOCK)
    return blocks, np.repeat([1, 0], len(onsets))


def main() -> None:
    """Print the accuracy for each subject."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    paths = sorted([*folder.glob("*.nirs"), *folder.glob("*.snirf")])
    if not paths:
        parser.error(f"{folder} holds no .nirs or .snirf file")
    blocks, labels = zip(*map(blocks_of, paths), strict=True)
    X, y = np.concatenate(blocks), np.concatenate(labels)
    subjects = np.repeat(
        [path.stem.split("_")[0] for path in paths], [len(conditions) for conditions in labels]
    )

    classifiers = {
        "1-NN": KNeighborsClassifier(1),
        "linear SVM": make_pipeline(StandardScaler(), SVC(kernel="linear")),
    }
    rows = []
    for train, test in LeaveOneGroupOut().split(X, y, subjects):
        words = pf.BagOfWords.fnirs_preset(segment_length=32, step=1).fit(X[train])
        seen, unseen = words.transform(X[train]), words.transform(X[test])
        scores = {
            name: classifier.fit(seen, y[train]).score(unseen, y[test])
            for name, classifier in classifiers.items()
        }
        rows.append({"subject": subjects[test[0]], "blocks": len(test), **scores})
    print(pd.DataFrame(rows).to_string(index=False, float_format="{:.3f}".format))


if __name__ == "__main__":
    main()
