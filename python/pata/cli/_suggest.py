"""`pata suggest`"""

import argparse

from pata.cli._choices import add_choices, choices
from pata.cli._output import add_out
from pata.cli._tables import add_table, emit, read_study, read_table, require_spare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table(parser, "the measurements so far; or a study file, which records the asks")
    add_choices(parser)
    parser.add_argument("-n", type=int, default=1, help="how many configurations (default: 1)")
    add_out(parser, "also write them to this CSV file")


def execute(options: argparse.Namespace) -> None:
    require_spare(options)
    if (study := read_study(options)) is not None:
        from pata.study import suggestions

        rows = suggestions(study, options.n)
    else:
        rows = read_table(options).suggest(options.n, **choices(options)).to_dict("records")
    emit(options, "suggestions", rows, digits=10)
