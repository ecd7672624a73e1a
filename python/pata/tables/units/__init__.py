"""What files state of their columns' units, and whether they agree."""
