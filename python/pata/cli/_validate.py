"""`pata validate`"""

import argparse
from contextlib import nullcontext

from pata.cli._output import print_json
from pata.cli._tables import add_table, read_source
from pata.support import ValidationWarning, silenced


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table(parser, "the measurements, or a study file")
    parser.add_argument(
        "--folds", type=int, metavar="N", help="groups of tasks to leave out in turn"
    )


def execute(options: argparse.Namespace) -> None:
    source = read_source(options)
    with nullcontext() if options.json else silenced(ValidationWarning):  # The text repeats them.
        validation = source.validate(folds=options.folds)
    if options.json:
        print_json(validation.to_dict())
    else:
        print(validation)
