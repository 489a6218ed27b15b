"""The array functions, the table of feature sets, flags and streams. NumPy is all they need."""
