"""The data model: signals, recordings, and the windows that are cut from them."""
