"""Families of systems to run experiments on: built in, or from your own model or code."""

import lazy_loader

# The stub beside this file lists these, and what else pata's other packages may use.
__all__ = ["System", "from_function", "from_gymnasium", "from_mjcf", "make", "names"]
__getattr__, __dir__ = lazy_loader.attach_stub(__name__, __file__)[0], __all__.copy
