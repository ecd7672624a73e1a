"""Agents that keep a short-term memory, and give it to an amortised model as its context."""
