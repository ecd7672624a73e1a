"""The model of families of recordings: differential equations that are found from the logs."""
