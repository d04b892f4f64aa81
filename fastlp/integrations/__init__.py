"""Thin adapters that let other libraries call the engine."""
