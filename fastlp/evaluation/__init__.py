"""Measuring how well methods find hidden edges."""
