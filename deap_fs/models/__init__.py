"""Plain estimators that kernels reproduce."""
