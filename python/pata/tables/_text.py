"""Turns the bytes of a file that a person saved into text."""

import codecs
from pathlib import Path

from pata._errors import InputError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(path: Path, content: bytes, encoding: str | None, *, save_as: str) -> str:
    encoding = encoding or next((name for mark, name in _MARKS if content.startswith(mark)), None)
    if encoding is None and content[:4096].count(0) > len(content[:4096]) // 4:
        is_little = content[1:4096:2].count(0) > content[:4096:2].count(0)
        encoding = "utf-16-le" if is_little else "utf-16-be"
    for name in [encoding] if encoding else ["utf-8", "cp1252", "latin-1"]:
        try:
            text = content.decode(name).rstrip("\0")
        except UnicodeError:
            continue
        except (LookupError, TypeError, ValueError):
            raise InputError(f"encoding is {name!r}, which Python does not know") from None
        if "\0" not in text:
            return text.lstrip("\ufeff")
    raise InputError(f"{path} is not {encoding or 'a'} text file; save it as {save_as}")
