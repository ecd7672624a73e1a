"""What `suggest`, `predict`, `validate` and `report` share: a table or a study in, rows out."""

import argparse
from contextlib import suppress
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from pata.aplv import MODELS, make
from pata.cli._output import print_json, print_table
from pata.support import InputError, as_path, replacing
from pata.tables import Roles, to_csv

if TYPE_CHECKING:
    from pata.study import Study
    from pata.tables import Table


def add_table(parser: argparse.ArgumentParser, text: str) -> None:
    parser.add_argument("source", metavar="FILE", help=text)
    parser.add_argument(
        "more", nargs="*", metavar="FILE", help="further tables, such as one for each run"
    )
    parser.add_argument(
        "--model", metavar="NAME", help=f"metagp (the default), {', '.join(MODELS)}"
    )
    group = parser.add_argument_group(
        "the table", "Columns go by name or by number from one, with commas between."
    )
    for entry in fields(Roles):
        form: dict[str, Any] = (
            {"action": "store_true"} if entry.default is False else {"metavar": "X"}
        )
        if entry.default == ():
            form = {"action": "append", "metavar": "A,B"}
        group.add_argument(f"--{entry.name.replace('_', '-')}", help=entry.metadata["help"], **form)


def add_choices(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--pool", metavar="FILE", help="a table of the configurations to choose from"
    )
    parser.add_argument(
        "--bounds",
        action="append",
        metavar="NAME=LOW:HIGH",
        help="or ranges, with commas between, and NAME=A|B|C for categories "
        "(default: as in the table)",
    )
    parser.add_argument("--tactic", help="how to choose (default: auto)")
    parser.add_argument(
        "--replicates",
        action="store_true",
        default=None,
        help="allow a configuration that was run before, where systems that share it differ",
    )
    parser.add_argument("--seed", type=int, help="(default: 0)")


def given_roles(options: argparse.Namespace) -> dict[str, Any]:
    values = {entry.name: getattr(options, entry.name) for entry in fields(Roles)}
    return {name: ",".join(v) if isinstance(v, list) else v for name, v in values.items() if v}


def read_table(options: argparse.Namespace) -> "Table":
    Roles(**given_roles(options))  # A mistake shows before PyTorch has loaded.
    from pata.tables import Table

    is_default = (options.model or "metagp").lower() == "metagp"
    model = None if is_default else make(options.model)
    return Table([options.source, *options.more], **given_roles(options), model=model)


def read_study(options: argparse.Namespace) -> "Study | None":
    """None if the source is not a study file."""
    from pata.study import Study, is_sqlite

    if not (options.source.endswith(".pata") or is_sqlite(as_path("FILE", options.source))):
        return None
    require_no_table_flags(options)
    return Study.open(options.source, tactic=getattr(options, "tactic", None))


def require_no_table_flags(options: argparse.Namespace) -> None:
    if options.more:
        raise InputError(f"{options.source} is not a table, so no further file can go with it")
    for name in [
        *given_roles(options),
        *["model"] * bool(options.model),
        *(name for name in choices(options) if name != "tactic"),
    ]:
        raise InputError(
            f"--{name.replace('_', '-')} is for tables, and {options.source} is not one"
        )


def choices(options: argparse.Namespace) -> dict[str, Any]:
    values = {
        name: getattr(options, name, None)
        for name in ("pool", "bounds", "tactic", "seed", "replicates")
    }
    if values["bounds"]:
        values["bounds"] = {
            name: _bound(name, text)
            for name, text in assignments("--bounds", values["bounds"]).items()
        }
    return {name: value for name, value in values.items() if value is not None}


def assignments(flag: str, texts: list[str]) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for part in ",".join(texts).split(","):
        name, equals, value = (piece.strip() for piece in part.partition("="))
        if not (name and equals and value) or name in pairs:
            raise InputError(
                f"{flag} has {part!r}; it takes NAME=VALUE, once for each name, "
                "with a decimal point"
            )
        pairs[name] = value
    return pairs


def _bound(name: str, text: str) -> Any:
    from pata.tasks import Choice

    if "|" in text or ":" not in text:
        return Choice([option.strip() for option in text.split("|")])
    try:
        low, high = map(float, text.split(":"))
    except ValueError:
        raise InputError(f"--bounds has {name}={text}; a range is two numbers, LOW:HIGH") from None
    return low, high


def require_spare(options: argparse.Namespace) -> None:
    """--out must not replace anything that was read, nor fail once a study has recorded asks."""
    if options.out is None:
        return
    out = as_path("--out", options.out)
    named = (getattr(options, name, None) for name in ("source", "pool", "at", "given"))
    for source in (*named, *options.more):
        with suppress(OSError):  # One of the two does not exist.
            if source and out.samefile(as_path("FILE", source)):
                raise InputError(f"--out is {options.out}, which would overwrite an input")
    if out.suffix.lower() in (".xlsx", ".xls", ".pata"):
        raise InputError(f"--out is {options.out}, but what it writes is CSV; end the name in .csv")
    if not out.parent.is_dir() or out.is_dir():
        raise InputError(f"--out is {options.out}; it must be a file in a folder that exists")


def emit(options: argparse.Namespace, key: str, rows: list[dict[str, Any]], digits: int) -> None:
    columns = list(rows[0])
    if options.out is not None:
        with replacing(as_path("--out", options.out)) as scratch:
            text = to_csv(columns, (list(row.values()) for row in rows))
            # Without the mark, Excel misreads any letter beyond ASCII.
            scratch.write_text(
                text, encoding="utf-8" if text.isascii() else "utf-8-sig", newline=""
            )
    if options.json:
        print_json({key: rows})
    else:
        print_table(
            columns,
            (
                [f"{v:.{digits}g}" if isinstance(v, float) else v for v in row.values()]
                for row in rows
            ),
        )
