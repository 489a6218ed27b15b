"""One reader for each file format. Each takes a path and `Options`, and gives a `Recording`."""
