"""Checks users' arrays, and hands them to the Rust core."""
