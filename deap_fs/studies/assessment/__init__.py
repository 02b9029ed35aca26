"""The held-out score of a model that searches."""
