"""Reading graphs and writing results."""
