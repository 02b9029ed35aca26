"""Makes the settings of a model that refer to columns follow those columns into a subset."""
