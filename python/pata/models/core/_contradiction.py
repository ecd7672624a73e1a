"""The one test of whether a system's data contradicts its configuration."""

from pata.support import FitWarning, warn

# The log Bayes factor that it takes. One configuration in a thousand may be wrong, which is seven
# nats, and likelihoods are too sharp by a few more.
DECISIVE = 10.0


def is_contradicted(with_configuration: float, without: float) -> bool:
    """From the log likelihoods of the data."""
    return bool(without > with_configuration + DECISIVE)


def warn_of_contradiction() -> None:
    warn(
        "the data contradicts the configuration, so the system is predicted from its data "
        "alone; check the configuration, or see what model.identify(data) makes of it",
        FitWarning,
    )
