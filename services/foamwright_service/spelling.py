"""Help with a name that was not found."""

import difflib
from collections.abc import Sequence


def suggestion(word: str, known: Sequence[str]) -> str:
    """A sentence that offers the likeliest of `known`, or else lists them."""
    lowered = {name.lower(): name for name in known}
    if close := difflib.get_close_matches(word.lower(), lowered, n=1):
        return f"Did you mean {lowered[close[0]]}?"
    return f"Choose from: {', '.join(known[:30])}." if known else "There are none."
