"""`pata identify`"""

import argparse

from pata.cli._output import add_out
from pata.cli._tables import add_table, emit, read_predictor, require_spare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table(parser, "the measurements of known systems, or a study file")
    parser.add_argument(
        "--given",
        required=True,
        metavar="FILE",
        help="the measurements of the unknown system, with a column for any known parameter",
    )
    add_out(parser, "also write the estimates to this CSV file")


def execute(options: argparse.Namespace) -> None:
    require_spare(options)
    frame = read_predictor(options).identify(options.given)
    emit(options, "parameters", frame.to_dict("records"), digits=4)
