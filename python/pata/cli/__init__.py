"""The `pata` command."""
