"""Any models side by side on the same folds."""
