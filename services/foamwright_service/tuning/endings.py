"""The ways in which tuning, or one recipe's part in it, ends without a result."""


class NothingHelps(Exception):
    """The message says why."""


class OutOfTime(Exception):
    """The budget ended before tuning did. What was solved is remembered."""


class Unsafe(Exception):
    """A recipe does not hold on other designs. The message is a clause that says how."""
