"""The utilities of the built-in tactics. `_registry.py`, one folder up, names them."""
