"""What the runner asks of a job."""


class Pruned(Exception):
    """Raised by an observer to end a fit that shows no promise."""
