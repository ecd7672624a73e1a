"""Fits the latent GP. No other part of the models may import PyTorch."""
