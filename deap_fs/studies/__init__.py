"""Studies: many fits, and what can honestly be said about them."""
