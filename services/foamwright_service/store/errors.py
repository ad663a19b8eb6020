"""Why the store did not do what it was asked. Nothing has been changed."""


class StoreUnavailable(Exception):
    """The database is down, locked, full or not ours. Trying again later may work."""


class QueueFull(Exception):
    pass


class BatchTooLarge(Exception):
    """Not even an empty queue would hold it, so trying again is no use."""


class BatchConflict(Exception):
    """The batch's key was used for another request, or was cancelled before it arrived."""
