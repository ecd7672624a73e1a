"""Simulated experiments: what `pata run` and `pata sweep` do, for scripts."""

import lazy_loader

# The stub beside this file lists these, and what else pata's other packages may use.
__all__ = ["run", "sweep"]
__getattr__, __dir__ = lazy_loader.attach_stub(__name__, __file__)[0], __all__.copy
