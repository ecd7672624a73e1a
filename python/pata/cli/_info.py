"""`pata info`"""

import argparse
import platform

from pata import __version__
from pata.cli._output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def execute(options: argparse.Namespace) -> None:
    from pata.gp import _native

    facts = {
        "version": __version__,
        "python": platform.python_version(),
        "cpu_level": _native.level,
        "available_levels": _native.available_levels(),
        "threads": _native.core.num_threads(),
    }
    if options.json:
        print_json(facts)
        return
    print(f"pata {facts['version']} on Python {facts['python']}")
    print(f"CPU level: {_native.level} ({_native.LEVELS[_native.level]})")
    print(f"available: {', '.join(_native.available_levels())}; PATA_CPU chooses among them")
    print(f"threads: {facts['threads']}")
