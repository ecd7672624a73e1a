"""`pata tell`"""

import argparse

from pata import study, tables
from pata.cli._options import add_options, given
from pata.cli._output import print_json

_CHANGES = {
    "replace": "where a sheet has changed since it was told, correct the study",
    "keep": "or keep the study's rows, and add those that differ",
    "new": "or take every row for a new measurement",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="STUDY", help="the study file")
    parser.add_argument(
        "results",
        nargs="+",
        metavar="FILE",
        help="tables of results, with the study's parameters and the columns of its tasks",
    )
    group = parser.add_mutually_exclusive_group()
    for name, text in _CHANGES.items():
        group.add_argument(f"--{name}", dest="changes", action="store_const", const=name, help=text)
    add_options(parser, tables.Roles, skip=("config", "log", "integer", "categorical"))


def execute(options: argparse.Namespace) -> None:
    own, roles = study.open_without_choosing(options.source), given(options, tables.Roles)
    events = tables.tell_table(own, options.results, roles, options.changes or "refuse")
    told = [event.config for event in events if event.data is not None]
    if options.json:
        print_json({"told": told, "tasks": len(own.tasks), "pending": own.pending})
        return
    added = sum(event.kind == "tell" for event in events)
    dropped = sum(event.kind == "revise" and event.data is None for event in events)
    others = {"updated": len(told) - added, "dropped": dropped}
    news = "".join(f", {verb} {count}" for verb, count in others.items() if count)
    print(
        f"Added {added}{news}, which makes {len(own.tasks)} tasks; {len(own.pending)} are pending."
    )
