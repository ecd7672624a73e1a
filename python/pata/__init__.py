"""Which system should I measure next? Active task acquisition with Gaussian processes."""

import lazy_loader

__version__ = "0.2.0"
# The stub beside this file lists the public names. Each loads on first use, so that an import
# pulls in neither PyTorch nor MuJoCo.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
