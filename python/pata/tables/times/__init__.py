"""Reads stamps and durations, alike in all files of a study."""
