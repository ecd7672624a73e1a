"""Parses the command line. Each command loads its heavy imports only when it runs."""

import argparse
import io
import logging
import os
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from typing import Any, NoReturn

from pata import __version__
from pata.support import InputError, PataError, PataWarning

COMMANDS = {
    "suggest": "choose what to measure next, from a table of measurements",
    "tell": "add a table of results to a study file",
    "predict": "predict systems from a table of measurements",
    "identify": "estimate the parameters of an unknown system from its measurements",
    "validate": "test the model on tasks that it has not seen",
    "report": "write an HTML page for a study, table, run or sweep",
    "run": "run a simulated experiment",
    "sweep": "run systems x tactics x seeds, and compare them",
    "control": "learn to control a family of systems, and try it on new ones",
    "aplv": "train APLV-GP and its baselines on a benchmark task",
    "info": "show the version, the CPU level and the threads",
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see `{self.prog} --help`")


def main(argv: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A label must not fail on an ASCII terminal.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        with warnings.catch_warnings(), _progress_on_stderr():
            warnings.simplefilter("default", PataWarning)
            warnings.showwarning = _show_warning
            options = parse(list(sys.argv[1:] if argv is None else argv))
            status = int(options.execute(options) or 0)
            sys.stdout.flush()
            return status
    except PataError as error:
        print(f"pata: error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("pata: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:  # The reader, such as `head`, has had enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141


def command_parser(name: str) -> Parser:
    command = import_module(f"pata.cli._{name}")
    parser = Parser(prog=f"pata {name}", description=COMMANDS[name], allow_abbrev=False)
    command.add_arguments(parser)
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.set_defaults(execute=command.execute, normalise=getattr(command, "normalise", list))
    return parser


def parse(words: list[str]) -> argparse.Namespace:
    parser = Parser(prog="pata", description="Which system should I measure next?")
    parser.add_argument("--version", action="version", version=f"pata {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, text in COMMANDS.items():
        commands.add_parser(name, help=text, add_help=False)

    parser = command_parser(parser.parse_args(words[:1]).command)
    rest = parser.get_default("normalise")(words[1:])
    for word in rest:  # argparse would hand such a flag an empty list.
        if word.startswith("-") and word.partition("=")[2] == "--":
            parser.error(f"{word} lacks a value")
    if hasattr(options := parser.parse_args(rest), "prepare"):
        options.prepare(options)
    return options


@contextmanager
def _progress_on_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("pata"), logging.StreamHandler(sys.stderr)
    level = logger.level
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        logger.setLevel(level)


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    print(f"pata: warning: {message}", file=sys.stderr)
