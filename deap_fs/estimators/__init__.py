"""The scikit-learn face of a search."""
