"""Finds labels that look like a slip of the hand."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Mapping

_RARE = 5  # A misspelling is at least this many times rarer than the word.
_MOST_COMPARED = 2000


def slips(counts: Mapping[str, int]) -> Iterator[tuple[str, str]]:
    """Each suspect label, and what to say of it. `counts` are those of one column."""
    alike: dict[str, list[str]] = defaultdict(list)
    for label in sorted(counts, key=lambda label: -counts[label])[:_MOST_COMPARED]:
        bare = _bare(label)
        keys = {bare.casefold(), *_without_a_letter(bare)}
        for usual in (usual for key in sorted(keys) for usual in alike[key]):
            is_rare = _RARE * counts[label] <= counts[usual]
            # Case alone may be meant, as in Co and CO; and so may one letter, as in ethene.
            is_recased = bare.casefold() == _bare(usual).casefold() and has_a_word(
                f"{bare} {usual}"
            )
            if bare == _bare(usual) or is_rare or is_recased:
                advice = "if they are the same, spell them alike"
                yield label, f"{label!r} counts as a value of its own, beside {usual!r}; {advice}"
                break
        for key in keys:
            alike[key].append(label)


def has_a_word(label: str) -> bool:
    """In a word, letter case seldom means anything. In a symbol or a formula it does."""
    return bool(re.search(r"\b[^\W\d_][^\W\d_A-Z]{2,}\b", label))


def _bare(label: str) -> str:
    """Without what is typed by accident: wide letters, stray spaces and punctuation at the ends."""
    text = unicodedata.normalize("NFKC", label).strip(' \t\n.,;:`"')
    return re.sub(r"(?<=[^\W\d_]{2})[ _-]+(?=[^\W\d_]{2})", "", text) or label


def _without_a_letter(label: str) -> set[str]:
    """Only within a word: steel A and steel B, or steel1 and steel2, are meant to differ."""
    places = (p for word in re.finditer(r"[^\W\d_][a-z]{3,}", label) for p in range(*word.span()))
    return {(label[:place] + label[place + 1 :]).casefold() for place in places}
