"""The simple methods that a validation sets beside the model."""
