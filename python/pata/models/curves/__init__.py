"""The model of families of curves and surfaces: an average of structured GPs."""
