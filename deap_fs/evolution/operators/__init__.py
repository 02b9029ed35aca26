"""Operators, each written once over a matrix with a genome in each row."""
