"""A design file's bytes as text."""

from collections.abc import Sequence

import charset_normalizer

from foamwright.model import Variable

# Unicode, and the code pages in which Excel saves a CSV; the likeliest first.
_ENCODINGS = [
    *["utf_8", "utf_16", "utf_32", "cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1257"],
    *["cp932", "gbk", "cp949", "cp950", "mac_roman", "utf_16_le", "utf_16_be"],
]


def decoded(content: bytes, variables: Sequence[Variable]) -> str:
    """A table of numbers has too few letters to tell its code page by. So of the possible
    readings, this takes the one that spells most of the problem's names, units and options."""
    words = {
        word.casefold() for each in variables for word in (each.name, each.unit, *each.options)
    }

    def merit(reading: charset_normalizer.CharsetMatch) -> tuple[int, int]:
        text = str(reading).casefold()
        likeliest = min(map(_ENCODINGS.index, reading.could_be_from_charset))
        return sum(word in text for word in words), -likeliest

    readings = charset_normalizer.from_bytes(content, cp_isolation=_ENCODINGS, threshold=1e9)
    return str(readings[0] if len(readings) == 1 else max(readings, key=merit))
