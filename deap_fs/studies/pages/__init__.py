"""The tables and pictures that the pages of several studies share."""
