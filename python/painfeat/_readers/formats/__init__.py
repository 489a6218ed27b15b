"""One reader for each file format. Each takes a path and `ReadOptions`, and gives a `Recording`."""
