"""`pata sweep`"""

import argparse
import re
from typing import Any

from pata.cli._flags import add_settings, normalise, typed_settings
from pata.cli._output import cell, print_json, print_table
from pata.cli._settings_file import read_toml, stored_settings
from pata.experiments import METRICS
from pata.support import InputError, progress

__all__ = ["add_arguments", "execute", "normalise"]

_MOST_SEEDS = 100_000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    for name, text in (
        ("env", "systems, by commas or spaces (default: cartpole)"),
        ("tactic", "tactics (default: auto,gscs,lhs)"),
        ("seed", "seeds, or ranges such as 0-4 (the default)"),
    ):
        parser.add_argument(f"--{name}s", f"--{name}", nargs="+", metavar="X", help=text)
    parser.add_argument(
        "--workers", type=int, metavar="N", help="local processes (default: one per core)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler")
    add_settings(parser, skip=("env", "tactic", "seed"))


def execute(options: argparse.Namespace) -> int:
    from pata.experiments import sweep

    if options.out is None:
        raise InputError("--out DIR is required: a sweep stores each run there, to resume from")
    stored = read_toml(options.settings)
    axes = _axes(options, stored)
    settings = stored_settings(options.settings, stored) | typed_settings(options)
    with progress("sweep", None, is_eager=True) as advance:
        result = sweep(
            **axes,
            out=options.out,
            workers=options.workers,
            scheduler=options.scheduler,
            on_run=lambda done, total, label: advance(label, done, total),
            **settings,
        )
    rows = result.table()
    if options.json:
        failures = [key._asdict() | {"error": error} for key, error in result.failures.items()]
        print_json({"table": rows, "failures": failures})
    else:
        columns = ["env", "tactic", "runs", "failed"]
        print_table(
            [*columns, *METRICS],
            (
                [*(row[c] for c in columns), *(_with_spread(row, m) for m in METRICS)]
                for row in rows
            ),
        )
        if result.warnings:
            print(f"{len(result.warnings)} runs gave warnings, which are kept in their files.")
        print(f"Results are in {options.out}")
    return 1 if result.failures else 0


def _axes(options: argparse.Namespace, stored: dict[str, Any]) -> dict[str, Any]:
    """The systems, tactics and seeds, which are taken out of `stored`."""
    axes: dict[str, Any] = {}
    for name in ("envs", "tactics", "seeds"):
        keys = [key for key in stored if key.lower() in (name, name[:-1])]
        if len(keys) > 1:
            raise InputError(f"{options.settings} has both {' and '.join(keys)}; give one")
        in_file = [stored.pop(key) for key in keys]
        if given := getattr(options, name) or in_file:
            listed = given[0] if isinstance(given[0], list) else given
            parts = (word.strip() for part in listed for word in str(part).split(","))
            words = [word for word in parts if word]
            axes[name] = [s for word in words for s in _seeds(word)] if name == "seeds" else words
    return axes


def _seeds(word: str) -> range:
    match = re.fullmatch(r"(\d{1,18})(?:-(\d{1,18}))?", word)
    seeds = range(int(match[1]), int(match[2] or match[1]) + 1) if match else range(0)
    if not 0 < len(seeds) <= _MOST_SEEDS:
        raise InputError(f"--seeds has {word!r}; give whole numbers, or a range such as 0-4")
    return seeds


def _with_spread(row: dict[str, Any], metric: str) -> str:
    spread = row[f"{metric}_sd"]
    return cell(row[metric]) + ("" if spread is None else f" ± {spread:.2g}")
