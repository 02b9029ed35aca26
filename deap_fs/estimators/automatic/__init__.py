"""The estimators that need no choice of model. `auto_subset.py` has the method, and the others its steps."""
