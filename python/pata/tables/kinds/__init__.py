"""How each kind of data lies in a table."""
