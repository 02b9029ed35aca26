"""Compiled loops: arrays in, arrays out, no randomness.

Each family has a folder. The files beside this one are what the families share.
"""
