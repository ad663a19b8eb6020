"""Why the store did not do what it was asked. Nothing has been changed."""


class StoreUnavailable(Exception):
    """The database is down, locked, full or not ours. Trying again later may work."""


class QueueFull(Exception):
    pass


class BatchTooLarge(Exception):
    """Not even an empty queue would hold it, so trying again is no use."""


class BatchConflict(Exception):
    """The batch's key was used for another request, or was cancelled before it arrived."""


class UnknownSearch(Exception):
    def __init__(self, id: str) -> None:
        super().__init__(f"There is no search {id!r}. `foamwright searches` lists them.")


class SearchConflict(Exception):
    """The search is not in a state to do what was asked."""


class SearchStopped(Exception):
    def __init__(self, id: str) -> None:
        super().__init__(f"Search {id} was stopped on the server, or another process runs it now.")


class TooManySearches(Exception):
    pass
