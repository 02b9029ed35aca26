"""Our strategies, one in each file, on the same interface as a user's."""
