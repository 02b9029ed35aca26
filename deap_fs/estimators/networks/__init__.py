"""Networks with evolved weights, as scikit-learn estimators."""
