"""Scores against the number of features."""
