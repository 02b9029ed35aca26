"""Variation operators that must keep up with a compiled fitness."""
