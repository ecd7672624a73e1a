"""The latent GP."""
