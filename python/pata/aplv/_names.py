"""The amortised models by their names on the command line."""

from typing import Any

from pata.support import as_option

BUILT_IN_IMAGES = ("digits", "drawn")
MODELS: dict[str, tuple[str, dict[str, str]]] = {
    "aplv": ("AmortizedGP", {"kernel": "linear"}),
    "aplv-rbf": ("AmortizedGP", {"kernel": "rbf"}),
    "gp": ("GP", {}),
    "dkl": ("DKL", {}),
    "np": ("NP", {}),
    "emaml": ("EMAML", {}),
    "non-bayesian": ("NonBayesian", {}),
    "no-adaptation": ("NoAdaptation", {}),
}


def make(name: str, **arguments: Any) -> Any:
    from pata.aplv import _models

    kind, own = MODELS[as_option("model", name, MODELS)]
    return getattr(_models, kind)(**own, **arguments)
