"""Folds, metrics and fitness. Nothing here knows of a search."""
