"""Delimited text: from its lines to a table. `steps.py` has the order of the work."""
