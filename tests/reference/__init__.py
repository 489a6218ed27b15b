"""Plain, slow twins of the Rust kernels, written from the methods' definitions."""
