"""Strategies over several data sets."""
