"""Candidates, and the tactics that score them."""
