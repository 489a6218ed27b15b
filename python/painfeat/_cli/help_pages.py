"""How each page of ``--help`` starts. In the manual, ``::`` makes the example literal text."""

import argparse
import textwrap

OVERVIEW = """Extract features for automatic pain recognition from physiological recordings.
Research software, not a medical device.

The usual order is inspect, extract, evaluate, train, predict. Each command's --help has an example.
To try those, first write a synthetic study::

  painfeat simulate study"""

PURPOSES = {
    "simulate": "Write a synthetic pain study, to try the other commands on.",
    "inspect": "Check how recordings are read: signals, sampling rates, units and quality.",
    "extract": "Cut recordings into windows (epochs), and write a row of features for each.",
    "evaluate": "Cross-validate how well a table's features predict its labels.",
    "train": "Train a model on a table, and save it with its feature settings as one ONNX file.",
    "predict": "Apply a trained model to new recordings, or to live samples.",
    "compare": "Cross-validate feature sets straight from recordings, including learned features.",
    "beats": "List a recording's ECG R peaks, PPG pulses and pulse transit times.",
    "bench": "Measure the speed and memory use of feature extraction on this CPU.",
    "demo": "Check the installation: extract and score a synthetic study, without writing files.",
}
#: Each example runs on the files of those before it.
EXAMPLES = {
    "simulate": "study",
    "inspect": "study/recordings/P01.csv",
    "extract": "study/recordings --signal EDA --labels study/labels.csv -o features.csv",
    "evaluate": "features.csv --target pain",
    "train": "features.csv --target pain -o model.onnx",
    "predict": "model.onnx study/new.csv -o predictions.csv",
    "compare": "study/recordings --signal EDA --labels study/labels.csv --features hcf,catch22",
    "beats": "study/recordings/P01.csv --ppg BVP -o beats.csv",
    "bench": "--features hcf --fs 32 --window 10",
    "demo": "",
}


class Formatter(argparse.HelpFormatter):
    """Wraps text, but splits neither an example nor an option's name."""

    def _split_lines(self, text: str, width: int) -> list[str]:
        return textwrap.wrap(text, width, break_on_hyphens=False)

    def _fill_text(self, text: str, width: int, indent: str) -> str:
        fill = textwrap.TextWrapper(width, indent, indent, break_on_hyphens=False).fill
        paragraphs = text.replace("::\n", ":\n").split("\n\n")
        return "\n\n".join(part if part.startswith(" ") else fill(part) for part in paragraphs)
