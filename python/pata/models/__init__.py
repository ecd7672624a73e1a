"""The meta-model: priors, fitting and adaptation."""
