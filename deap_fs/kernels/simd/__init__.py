"""Explicit vectors, and the matrix product on them."""
