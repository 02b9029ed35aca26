"""Draws plain tables, and computes nothing."""
