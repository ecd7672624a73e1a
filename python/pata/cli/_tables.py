"""What `suggest`, `predict`, `validate` and `report` share: a table or a study in, rows out."""

import argparse
from collections.abc import Collection
from contextlib import suppress
from dataclasses import fields
from typing import TYPE_CHECKING, Any

from pata.aplv import MODELS, make
from pata.cli._choices import choices
from pata.cli._output import print_json, print_table
from pata.support import InputError, as_path, is_sqlite, require_writable, write_file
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
    add_roles(parser)
    group = parser.add_argument_group("recordings", "By default these are found from the logs.")
    group.add_argument(
        "--hidden-states", type=int, metavar="N", help="states that no reading shows"
    )
    group.add_argument("--delay", type=float, metavar="X", help="how late the controls act")
    group.add_argument(
        "--noise", type=float, nargs="+", metavar="SD", help="of all readings, or of each"
    )


def add_roles(parser: argparse.ArgumentParser, skip: Collection[str] = ()) -> None:
    group = parser.add_argument_group(
        "the table", "Columns go by name or by number from one, with commas between."
    )
    for entry in (entry for entry in fields(Roles) if entry.name not in skip):
        form: dict[str, Any] = (
            {"action": "store_true"} if entry.default is False else {"metavar": "X"}
        )
        if entry.default == ():
            form = {"action": "append", "metavar": "A,B"}
        group.add_argument(f"--{entry.name.replace('_', '-')}", help=entry.metadata["help"], **form)


def given_roles(options: argparse.Namespace) -> dict[str, Any]:
    values = {entry.name: getattr(options, entry.name, None) for entry in fields(Roles)}
    return {name: ",".join(v) if isinstance(v, list) else v for name, v in values.items() if v}


def _model_settings(options: argparse.Namespace) -> dict[str, Any]:
    values = {name: getattr(options, name) for name in ("hidden_states", "delay", "noise")}
    return {name: value for name, value in values.items() if value is not None}


def read_table(options: argparse.Namespace) -> "Table":
    Roles(**given_roles(options))  # A mistake shows before PyTorch has loaded.
    from pata.tables import Table

    is_default = (options.model or "metagp").lower() == "metagp"
    model: Any = None if is_default else make(options.model)
    if settings := _model_settings(options):
        from pata.models import MetaGP

        if not is_default:
            raise InputError(f"--model {options.model} takes no recordings, nor their settings")
        model = MetaGP(**settings)
    return Table([options.source, *options.more], **given_roles(options), model=model)


def read_study(options: argparse.Namespace) -> "Study | None":
    """None if the source is not a study file."""
    if not (options.source.endswith(".pata") or is_sqlite(as_path("FILE", options.source))):
        return None
    require_no_table_flags(options)
    return open_study(options.source, is_choosing=hasattr(options, "tactic"), **choices(options))


def open_study(path: str, *, is_choosing: bool, **given: Any) -> "Study":
    from pata.study import Study, open_without_choosing

    return Study.open(path, **given) if is_choosing else open_without_choosing(path)


def require_no_table_flags(options: argparse.Namespace) -> None:
    if options.more:
        raise InputError(f"{options.source} is not a table, so no further file can go with it")
    for name in [
        *given_roles(options),
        *_model_settings(options),
        *["model"] * bool(options.model),
        *(name for name in choices(options) if name not in ("tactic", "goal", "cost")),
    ]:
        flag = "constraint" if name == "constraints" else name.replace("_", "-")
        raise InputError(f"--{flag} is for tables, and {options.source} is not one")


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
    require_writable(out, overwrite=options.overwrite)


def emit(options: argparse.Namespace, key: str, rows: list[dict[str, Any]], digits: int) -> None:
    columns = list(rows[0])
    rough = [n for n in columns if key == "suggestions" and n.endswith(("_mean", "_sd", "_within"))]
    if options.out is not None:
        text = to_csv(columns, (list(row.values()) for row in rows))
        # Without the mark, Excel misreads any letter beyond ASCII.
        content = text.encode("utf-8" if text.isascii() else "utf-8-sig", "replace")
        write_file(as_path("--out", options.out), content, overwrite=options.overwrite)
    if options.json:
        print_json({key: rows})
    else:
        print_table(
            columns,
            (
                [
                    f"{v:.{4 if n in rough else digits}g}" if isinstance(v, float) else v
                    for n, v in row.items()
                ]
                for row in rows
            ),
        )
