"""Turns the bytes of a file that a person saved into text."""

import math
import re
from contextlib import suppress
from pathlib import Path

from charset_normalizer import from_bytes

from pata.support._errors import InputError

ASSUMED_CODE_PAGE = "the Western code page cp1252"
# By preference. The library's own `best` goes by the look of prose, and so takes some short tables
# in UTF-8, with such as °C in them, for Western ones.
_RANKS = {"utf_8": 0, "utf_16": 0, "utf_32": 0, "cp1252": 1, "utf_16_le": 2, "utf_16_be": 2}
# Loggers pad a file's end with zeros, and fields of a fixed width their texts.
_PADDING = re.compile(r'(?<=[^\0\d.,])\0+(?=[,;\t"\r\n])')
# Western beyond fair doubt: letters in a Latin word that Central Europe has at the same bytes,
# lone signs, and a diameter.
_SURE = re.compile(
    r"(?<=[A-Za-z])[äöüßéçÄÖÜÉ]{1,2}|[äöüßéçÄÖÜÉ]{1,2}(?=[A-Za-z])"
    r"|(?<![^\0-\x7f])[°µ±€²½§®™\xa0\xd7\u2013\u2019](?![^\0-\x7f])|Ø(?=\d)"
)


def decode(path: Path, content: bytes, *, save_as: str) -> str:
    return decode_as(path, content, None, save_as=save_as)[0]


def decode_as(
    path: Path, content: bytes, encoding: str | None, *, save_as: str
) -> tuple[str, bool]:
    """The text, and whether its code page was assumed.

    encoding: that of files which are not in Unicode, since one call may read both kinds.
    """
    matches = from_bytes(
        content, cp_isolation=list(_RANKS), threshold=math.inf, preemptive_behaviour=False
    )
    texts = [
        (str(m), _RANKS[m.encoding]) for m in sorted(matches, key=lambda m: _RANKS[m.encoding])
    ]
    if encoding is not None:
        texts = [(text, rank) for text, rank in texts if rank == 0]
        try:
            with suppress(UnicodeError):
                texts.insert(0, (content.decode(encoding), 0))
        except (LookupError, TypeError, ValueError):
            raise InputError(f"encoding is {encoding!r}, which Python does not know") from None
        texts.sort(key=lambda own: len(own[0]))  # A code page makes several letters of UTF-8's one.
    for text, rank in texts:
        text = _PADDING.sub("", text.rstrip("\0")) if "\0" in text else text
        # Almost any bytes pass for UTF-16, but then make no lines.
        if "\0" not in text and (rank < 2 or text.isascii() or "\n" in text or "\r" in text):
            return text.lstrip("\ufeff"), rank == 1 and not text.isascii()
    raise InputError(
        f"{path} is not a text file in Unicode or in {encoding or ASSUMED_CODE_PAGE}; "
        f"save it as {save_as}"
    )


def may_be_garbled(text: str) -> bool:
    """Whether a text in the assumed code page could as well be another in its true one."""
    return not (text.isascii() or _SURE.sub("", text).isascii())
