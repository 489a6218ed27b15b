"""Draws the README's picture, from synthetic EDA. Usage: python readme_picture.py OUTPUT.png."""

import sys

import painfeat as pf

study = pf.datasets.make_heat_pain(
    1, 1, fs=32, duration=90, spontaneous_rate=6, low_responder_share=0, random_state=3
)
figure = pf.plot.eda(study.X[study.y == 0][0], fs=study.fs)
figure.savefig(sys.argv[1], dpi=90)
