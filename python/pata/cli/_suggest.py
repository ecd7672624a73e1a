"""`pata suggest`"""

import argparse

from pata.cli._tables import (
    add_choices,
    add_table,
    choices,
    emit,
    read_study,
    read_table,
    require_spare,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_table(parser, "the measurements so far; or a study file, which records the asks")
    add_choices(parser)
    parser.add_argument("-n", type=int, default=1, help="how many configurations (default: 1)")
    parser.add_argument("--out", metavar="FILE", help="also write them to this CSV file")


def execute(options: argparse.Namespace) -> None:
    require_spare(options)
    study = read_study(options) or read_table(options).study(**choices(options), units="log")
    emit(options, "suggestions", study.ask_batch(options.n), digits=10)
