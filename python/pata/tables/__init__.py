"""One long table of measurements in; suggestions, predictions and validation out."""
