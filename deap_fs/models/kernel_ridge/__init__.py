"""Kernel ridge regression that tunes itself on its left-out errors."""
