"""`pata tell`"""

import argparse

from pata import tables
from pata.cli._output import print_json
from pata.cli._tables import add_roles, given_roles, open_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("source", metavar="STUDY", help="the study file")
    parser.add_argument(
        "results",
        nargs="+",
        metavar="FILE",
        help="tables of results, with the study's parameters and the columns of its tasks",
    )
    add_roles(parser, skip=("config", "log", "integer", "categorical"))


def execute(options: argparse.Namespace) -> None:
    study = open_study(options.source, is_choosing=False)
    told = tables.tell_table(study, options.results, given_roles(options))
    if options.json:
        print_json({"told": told, "tasks": len(study.tasks), "pending": study.pending})
    else:
        print(
            f"Added {len(told)}, which makes {len(study.tasks)}; {len(study.pending)} are pending."
        )
