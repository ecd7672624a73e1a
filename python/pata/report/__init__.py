"""Plots of studies and runs."""
