"""The weights of a feed-forward network as a problem."""
