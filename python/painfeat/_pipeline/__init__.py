"""From recordings to a stored table of features, and back."""
