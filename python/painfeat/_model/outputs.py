"""Names the columns of predictions, for held-out windows and stored models alike."""


def label_text(label: object) -> str:
    """Write a label as a user would type it."""
    return f"{label:.15g}" if isinstance(label, float) else str(label)


def probability_of(label: object) -> str:
    """Name the column of a class's probability."""
    return f"p_{label_text(label)}"
