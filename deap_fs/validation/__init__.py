"""Checked columns and targets, folds, and the scores of predictions on them."""
