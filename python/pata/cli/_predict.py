"""`pata predict`"""

import argparse
from pathlib import Path

from pata.cli._output import add_out
from pata.cli._tables import add_table, emit, read_predictor, require_spare
from pata.support import assignments


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table(parser, "the measurements so far, or a study file")
    parser.add_argument(
        "--at",
        required=True,
        metavar="FILE",
        help="a table of the systems and inputs to predict, or one row as NAME=VALUE,NAME=VALUE",
    )
    parser.add_argument("--given", metavar="FILE", help="a few measurements of those systems")
    add_out(parser, "also write the predictions to this CSV file")


def execute(options: argparse.Namespace) -> None:
    require_spare(options)
    is_row = "=" in options.at and not Path(options.at[:255]).exists()
    at = assignments("--at", [options.at]) if is_row else options.at
    frame = (predictor := read_predictor(options)).predict(at, given=options.given)
    emit(
        options, "predictions", frame.to_dict("records"), 6, getattr(predictor, "parameters", None)
    )
