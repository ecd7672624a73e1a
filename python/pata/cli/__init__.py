"""The `pata` command."""

from pata.cli._main import main as main
