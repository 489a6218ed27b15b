"""From a file's bytes to the cells of its table, for recordings, labels and features alike."""
