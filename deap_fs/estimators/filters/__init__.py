"""Filters: they put the columns in an order without a search, and so can narrow or seed one."""
