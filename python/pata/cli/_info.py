"""`pata info`"""

import argparse
import platform

from pata import __version__
from pata.cli._output import print_json


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It has none of its own."""


def execute(options: argparse.Namespace) -> None:
    from pata.gp import native

    facts = {
        "version": __version__,
        "python": platform.python_version(),
        "cpu_level": native.level,
        "available_levels": native.available_levels(),
        "threads": native.core.num_threads(),
    }
    if options.json:
        print_json(facts)
        return
    print(f"pata {facts['version']} on Python {facts['python']}")
    print(f"CPU level: {native.level} ({native.LEVELS[native.level]})")
    print(f"available: {', '.join(native.available_levels())}; PATA_CPU chooses among them")
    print(f"threads: {facts['threads']}")
