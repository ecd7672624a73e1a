"""Labels stay as they were typed. Only the spaces around one do not count."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from pata.support import (
    InputError,
    LabelWarning,
    did_you_mean,
    fold,
    is_number,
    listing,
    may_be_garbled,
    warn,
)
from pata.tables._cells import Cell, as_cell, text_of
from pata.tables._columns import Columns
from pata.tables._csv import is_formula, unguarded
from pata.tables._numbers import label_number, readings
from pata.tasks import has_a_word, slips

_DITTO = re.compile(
    r"""(?i)-*(["'\u2018-\u201e\u2033\u3003]{1,2}|//|,,)-*|[\^\u2191]|(ditt?o|dto|idem|same)\.?"""
    r"|do\.|s\. ?o\.|(same |see )?(as )?(above|before)|wie oben"
)


def spellings(options: Sequence[Any]) -> dict[str, Any]:
    """The options by what a cell holds for each. A text that would pass for another is quoted."""
    spelt = {str(option): option for option in options if not isinstance(option, str)}
    texts = (option for option in options if isinstance(option, str))
    for text in sorted(texts, key=lambda text: as_cell(text) != text):
        cell = unicodedata.normalize("NFC", str(as_cell(text)))
        spelt[cell if cell and cell not in spelt else f'"{ascii(text)[1:-1]}"'] = text
    return spelt


def _likeness(label: str) -> str | float:
    """The same for labels that a request would merge."""
    return fold(unguarded(label)) if (number := label_number(label)) is None else number


class Labels:
    """Those of one column, through all of a user's files."""

    def __init__(
        self,
        options: Sequence[Any] = (),
        *,
        merges: bool,
        is_closed: bool = False,
        are_meant: bool = False,
    ) -> None:
        """are_meant: whether the user called them categories, so that AA and aa pass unremarked."""
        self._are_meant = are_meant
        self._known, self._merges, self._is_closed = spellings(options), merges, is_closed
        self._alike = {_likeness(text): own for text, own in reversed(self._known.items())}
        self._typed = [option for option in options if not isinstance(option, str)]
        self._counts: Counter[str] = Counter(dict.fromkeys(self._known, 1))
        self._places: dict[str, Callable[[], str]] = {}  # where each that is new was first met

    def __contains__(self, cell: object) -> bool:
        return isinstance(cell, str) and unguarded(cell) in self._known

    def read(self, columns: Columns, name: str) -> list[Any]:
        """The label or the option of each row."""
        firsts, codes = columns.unique([name])
        cells, found = firsts.cells(name), []
        # pata guards all its formulas, so beside a bare one, an apostrophe is the user's.
        is_guarded = columns.sheet.delimiter is not None and not any(map(is_formula, cells))
        numbers = _by_number(self._known)
        for row, cell in enumerate(cells):
            text = text_of(cell)
            if is_guarded and (text not in self._known or unguarded(text) in self._known):
                text = unguarded(text)
            if text == "" and None not in self._typed:
                raise firsts.missing(row, name)
            if row and _DITTO.fullmatch(text) and text not in self._known and not self._are_meant:
                raise InputError(
                    f"{firsts.where(row, name)}: write out what {text!r} stands for or, if it is "
                    "a label of its own, name the column in --categorical"
                )
            # A workbook or a frame keeps a number, and not how it was typed.
            if text not in self._known and len(numbers.get(cell, ())) == 1:
                text = numbers[cell][0]
            found.append(self.option(text, partial(firsts.where, row, name)))
        return [found[code] for code in codes.tolist()]

    def option(self, text: str, where: Callable[[], str]) -> Any:
        if self._merges and not self._is_closed and _likeness(text) in self._alike:
            return self._alike[_likeness(text)]
        if (same := unicodedata.normalize("NFC", text)) in self._known:
            return self._known[same]
        if len(typed := [own for own in self._typed if _spells(text, own)]) == 1:
            return typed[0]
        if self._merges and _likeness(text) in self._alike:
            return self._alike[_likeness(text)]
        if self._is_closed:
            is_alike = _likeness(text) in self._alike
            remedy = (
                "--merge-labels takes it for that one"
                if is_alike
                else "if the file has another code page, name it with --encoding"
                if may_be_garbled(text) and not all(map(str.isascii, self._known))
                else "Study.open(path, space=...) adds options or widens a range"
            )
            raise InputError(
                f"{where()}: {text!r}{did_you_mean(text, self._known)} is not one of the study's "
                f"options, {listing(self._known.values())}; {remedy}"
            )
        self._known[same], self._places[text] = text, where
        self._alike.setdefault(_likeness(text), text)
        return text

    def warn_of_slips(self, columns: Columns, name: str) -> bool:
        """Among the labels that are new, and whether there was any."""
        firsts, codes = columns.unique([name])
        for label, count in zip(self.read(firsts, name), np.bincount(codes).tolist(), strict=True):
            self._counts[str(label)] += count
        groups, found = defaultdict(list), {}
        for label, _ in self._counts.most_common():
            groups[_likeness(label)].append(label)
        for key, labels in groups.items():
            is_doubtful = not self._are_meant or is_number(key) or any(map(has_a_word, labels))
            if (
                labels[1:]
                and is_doubtful
                and (news := [own for own in labels if own in self._places])
            ):
                found[news[-1]] = (
                    f"{listing(labels)} look alike, and are kept apart; if they are the same, pass "
                    f"--merge-labels {name} (merge_labels={name!r})"
                )
        found |= slips(
            {labels[0]: sum(map(self._counts.__getitem__, labels)) for labels in groups.values()}
        )
        places, self._places = self._places, {}
        for label in (news := [label for label in found if label in places]):
            warn(f"{places[label]()}: {found[label]}", LabelWarning)
        return bool(news)


def _by_number(known: dict[str, Any]) -> dict[Cell | None, list[str]]:
    numbers: dict[Cell | None, list[str]] = defaultdict(list)
    for text in known:
        numbers[label_number(text)].append(text)
    return numbers


def _spells(text: str, option: Any) -> bool:
    """Whether it is how a spreadsheet may write this number, truth value or None."""
    if is_number(option):
        return any(math.isclose(own, option, rel_tol=1e-9) for own in readings(text).values())
    return text.casefold() in (str(option).casefold(), *[""] * (option is None))
