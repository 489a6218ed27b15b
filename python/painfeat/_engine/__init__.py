"""The gate between users' arrays and the Rust core."""
