"""The three ways in which a call to a store can fail. Each message is the cause."""


class StoreError(Exception):
    """The store did not take a call."""

    #: The pause that the server asked for, in seconds.
    retry_after: float = 0.0


class NoAnswerError(StoreError):
    """The store could not be reached. The call may have taken effect all the same."""


class TryLaterError(StoreError):
    """The store is busy, for all runs."""


class RefusedError(StoreError):
    """The store will not take this call, which says nothing about other runs."""
