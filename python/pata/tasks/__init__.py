"""What users hand in, checked once: spaces, pools and the data of a task."""
