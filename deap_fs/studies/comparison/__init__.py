"""Strategies against each other on one data set."""
