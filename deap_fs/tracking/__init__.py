"""Observers of a search: MLflow, progress and checkpoints."""
