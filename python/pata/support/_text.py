"""Turns the bytes of a file that a person saved into text."""

import math
from pathlib import Path

from charset_normalizer import from_bytes

from pata.support._errors import InputError

# By preference. The library's own `best` goes by the look of prose, and so takes some short tables
# in UTF-8, with such as °C in them, for Western ones.
_RANKS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "utf_16_le": 2, "utf_16_be": 2}


def decode(path: Path, content: bytes, encoding: str | None = None, *, save_as: str) -> str:
    try:
        if encoding is not None:
            texts = [content.decode(encoding)]
        else:
            matches = from_bytes(
                content, cp_isolation=list(_RANKS), threshold=math.inf, preemptive_behaviour=False
            )
            texts = [str(match) for match in sorted(matches, key=lambda m: _RANKS[m.encoding])]
    except UnicodeError:
        texts = []
    except (LookupError, TypeError, ValueError):
        raise InputError(f"encoding is {encoding!r}, which Python does not know") from None
    for text in texts:
        if "\0" not in (text := text.rstrip("\0")):  # Loggers pad a file's end with zeros.
            return text.lstrip("\ufeff")
    raise InputError(f"{path} is not {encoding or 'a'} text file; save it as {save_as}")
