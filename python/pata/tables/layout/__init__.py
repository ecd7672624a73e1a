"""Finds a table in a sheet, and tells its rows from the lines around them."""
