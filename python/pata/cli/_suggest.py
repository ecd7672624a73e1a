"""`pata suggest`"""

import argparse
import os

from pata import study, tables
from pata.cli._output import add_out
from pata.cli._tables import add_table, choices, emit, read_source, require_spare
from pata.support import as_path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    text = "the measurements so far; or a study file, which records the asks"
    add_table(parser, text, tables.Choices, study.Options)
    parser.add_argument("-n", type=int, default=1, help="how many configurations (default: 1)")
    add_out(parser, "also write them to this CSV file")


def execute(options: argparse.Namespace) -> None:
    require_spare(options)
    if not isinstance(source := read_source(options), study.Study):
        source = source.study(**choices(options))
    parameters = study.state_of(source).setup.domain.schema.parameters
    study.suggestions(
        source, options.n, lambda rows: emit(options, "suggestions", rows, 4, parameters)
    )
    if options.out is not None:
        study.forget_sheet(source, os.path.realpath(as_path("--out", options.out)))
