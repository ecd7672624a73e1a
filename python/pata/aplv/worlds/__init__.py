"""The three navigation tasks, as Gymnasium environments."""
