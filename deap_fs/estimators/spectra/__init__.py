"""Whole-spectrum preprocessing, and the committee for spectra."""
