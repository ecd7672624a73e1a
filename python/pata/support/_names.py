"""Named values are matched by name, or refused. Those without names go by place."""

import re
import unicodedata
from collections.abc import Container, Sequence
from functools import lru_cache
from typing import Any

from pata.support._checks import Array, as_matrix, did_you_mean, listing
from pata.support._errors import InputError

ColumnNames = tuple[str, ...] | None
_REQUIRED: Any = object()


class SeriesName(tuple[str, ...]):
    """A series is often named after its run, so its one column may go by place."""


def fold(name: str) -> str:
    """Without regard to letter case, the width of letters and the length of gaps."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


@lru_cache(maxsize=4096)
def _bare(name: str) -> str:
    return re.sub("[ _-]", "", fold(name).strip("#*:' ")) or name


def places_of(name: str, among: Sequence[str]) -> list[int]:
    """Of the closest spellings. The exact one wins, so that T and t can stay apart."""
    for form in (str, fold, _bare):
        wanted = form(name)
        if places := [place for place, other in enumerate(among) if form(other) == wanted]:
            return places
    return []


def require_no_namesake(what: str, name: str, among: Sequence[str], others: Container[str]) -> None:
    """Of a name that would pass for one `among` those, though it is just that of another column."""
    if name in others and name not in among and (places := places_of(name, among)):
        raise InputError(
            f"{what} names {name!r}, which is another column than {among[places[0]]!r}"
        )


def match_names(
    what: str,
    given: Sequence[Any],
    wanted: Sequence[str],
    *,
    may_lack: bool = False,
    may_exceed: bool = False,
) -> dict[str, int]:
    """The place among the `given` names of each that is `wanted`, in the order of those."""
    texts = list(map(str, given))
    exact = {text: place for place, text in enumerate(texts)}
    found = {name: exact[name] for name in wanted if name in exact}
    free, faults = [name for name in wanted if name not in found], []
    for place in sorted(set(range(len(texts))) - set(found.values())):
        meant = [free[index] for index in places_of(texts[place], free)]
        if len(meant) > 1 or (meant and meant[0] in found):
            raise InputError(
                f"{what} has the names {listing(given)}, and it is unclear which is "
                f"{meant[0]!r}; spell them as {listing(wanted)}"
            )
        found |= dict.fromkeys(meant, place)
        if not (meant or may_exceed):
            faults.append(
                f"has the unknown name {given[place]!r}{did_you_mean(given[place], wanted)}"
            )
    faults += [f"lacks {name!r}" for name in wanted if name not in found and not may_lack]
    if faults:
        raise InputError(f"{what} {' and '.join(faults[:6])}; the names are {listing(wanted)}")
    return {name: found[name] for name in wanted if name in found}


def by_name(what: str, values: Any, wanted: Sequence[str], **leeway: bool) -> dict[str, Any]:
    """A mapping under the `wanted` spellings, and in their order. See `match_names`."""
    keys = list(values.keys())
    return {name: values[keys[i]] for name, i in match_names(what, keys, wanted, **leeway).items()}


def column_names(value: Any) -> ColumnNames:
    """Those of a frame, or the name of a series. Labels that merely count are no names."""
    if hasattr(value, "columns"):
        return _texts(tuple(value.columns))
    return _texts(SeriesName([getattr(value, "name", None)]))  # type: ignore[list-item]


def entry_names(value: Any) -> ColumnNames:
    """The labels of one row: the keys of a dict, a series' index, or the columns of a frame."""
    return _texts(tuple(value.keys())) if hasattr(value, "keys") else None


def column_order(
    what: str, given: ColumnNames, wanted: ColumnNames, *, may_exceed: bool = False
) -> list[int] | slice:
    """The index that puts columns with the `given` names into the `wanted` order."""
    if given is None or wanted is None or isinstance(given, SeriesName):
        return slice(None)
    return list(match_names(what, given, wanted, may_exceed=may_exceed).values())


def in_order(what: str, value: Any, names: ColumnNames, missing: Any = _REQUIRED) -> Any:
    """The entries of a dict or a series, or a frame's columns, in the order of `names`.

    missing: what stands for an entry that is left out. If there is such a value, any other name
        is more likely a slip than a spare, and is refused.
    """
    if names is None or entry_names(value) is None:
        return value
    given, is_strict = list(value.keys()), missing is _REQUIRED
    places = match_names(what, given, names, may_lack=not is_strict, may_exceed=is_strict)
    if hasattr(value, "columns"):
        return value[[given[place] for place in places.values()]]
    return [value[given[places[name]]] if name in places else missing for name in names]


def as_named_matrix(name: str, value: Any, columns: int, names: ColumnNames) -> Array:
    """As `as_matrix`, with a frame's columns in the order of `names`."""
    is_frame = hasattr(value, "columns")
    return as_matrix(name, in_order(name, value, names) if is_frame else value, columns)


def _texts(names: tuple[Any, ...]) -> ColumnNames:
    if not any(isinstance(name, str) for name in names):
        return None
    if len(set(texts := tuple(map(str, names)))) < len(names):
        raise InputError(f"two columns or entries have the same name, among {listing(names)}")
    return type(names)(texts)
