"""What the commands for tables share: a table or a study in, and rows out."""

import argparse
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from pata import study, tables
from pata.cli._options import (
    OF_FILES,
    ModelChoice,
    add_options,
    given,
    is_study_file,
    refuse_options,
)
from pata.cli._output import print_json, print_table
from pata.support import Declared, InputError, as_path, is_number, require_writable, write_file
from pata.tables import Choices, Roles

if TYPE_CHECKING:
    from pata.study import Study
    from pata.tables import Table

_EXACT = 10  # digits of a parameter, so that one that is typed off the screen is recognised
_EPOCH = 1e9  # Times since 1970 are larger.
_ESTIMATES = ("_mean", "sd", "_low", "_high", "estimate")


def add_table(parser: argparse.ArgumentParser, text: str, *more: type[Declared]) -> None:
    parser.add_argument("source", metavar="FILE", help=text)
    parser.add_argument(
        "more", nargs="*", metavar="FILE", help="further tables, such as one for each run"
    )
    add_options(parser, Roles, ModelChoice, *more)


def read_source(options: argparse.Namespace) -> "Study | Table":
    """A study that is opened with the options that it chooses by, if the command has those."""
    if not is_study_file(options.source):
        Roles(
            **(roles := given(options, Roles))
        )  # A mistake shows before anything slow has loaded.
        model = ModelChoice(**given(options, ModelChoice)).made()
        return tables.Table([options.source, *options.more], **roles, model=model)
    refuse_options(options, Roles, ModelChoice, Choices, but=OF_FILES * hasattr(options, "given"))
    if hasattr(options, "tactic"):
        return study.Study.open(options.source, **given(options, study.Options))
    return study.open_without_choosing(options.source)


def choices(options: argparse.Namespace) -> dict[str, Any]:
    """As the arguments of `Table.study`."""
    return given(options, Choices) | given(options, study.Options)


def read_predictor(options: argparse.Namespace) -> Any:
    if isinstance(source := read_source(options), study.Study):
        return tables.study_predictor(source, given(options, Roles))
    return source


def require_spare(options: argparse.Namespace) -> None:
    """--out must not replace anything that was read, nor fail once the work is done."""
    if options.out is None:
        return
    out = as_path("--out", options.out)
    named = (getattr(options, name, None) for name in ("source", "pool", "at", "given", "settings"))
    for source in (*named, *options.more):
        with suppress(OSError):  # One of the two does not exist.
            if source and out.samefile(as_path("FILE", source)):
                raise InputError(f"--out is {options.out}, which would overwrite an input")
    if out.suffix.lower() in (".xlsx", ".xls", ".ods", ".pata"):
        raise InputError(
            f"--out is {options.out}, but what it writes is CSV or HTML; change its ending"
        )
    require_writable(out, overwrite=options.overwrite)


def _shown(name: str, value: float, digits: int) -> str:
    """A time or an input is shown as it was typed, since rows may differ only in its last digit."""
    text = repr(value).removesuffix(".0")
    is_typed = len(text) <= _EXACT + 2 or (abs(value) >= _EPOCH and "e" not in text)
    return text if is_typed and not name.endswith(_ESTIMATES) else f"{value:.{digits}g}"


def emit(
    options: argparse.Namespace,
    key: str,
    rows: list[dict[str, Any]],
    digits: int,
    parameters: Mapping[str, Any] | None = None,
) -> None:
    """The options of `parameters` are spelt so that they read back as they are."""
    spelt = {
        name: {
            (type(own), own): text
            for text, own in tables.spellings(p.options).items()
            if not is_number(own)
        }
        for name, p in (parameters or {}).items()
        if hasattr(p, "options")
    }
    cells = [[spelt.get(n, {}).get((type(v), v), v) for n, v in row.items()] for row in rows]
    if options.out is not None:
        text = tables.to_csv(list(rows[0]), cells)
        # Without the mark, Excel misreads any letter beyond ASCII.
        content = text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")
        write_file(as_path("--out", options.out), content, overwrite=options.overwrite)
    if options.json:
        print_json({key: rows})
    else:
        places = [_EXACT if name in (parameters or ()) else digits for name in rows[0]]
        shown = (
            [
                _shown(n, v, d) if isinstance(v, float) else v
                for n, v, d in zip(rows[0], row, places, strict=True)
            ]
            for row in cells
        )
        print_table(list(rows[0]), shown)
    sys.stdout.flush()
