"""Tables of corrections."""

import pandas as pd


def table_of(*rows):
    """Give one recording's corrections. Each row is a signal, a start, an end and an action."""
    return pd.DataFrame(rows, columns=["signal", "start_s", "end_s", "action"])
