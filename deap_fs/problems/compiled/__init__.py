"""Reproduces exact estimators with kernels."""
