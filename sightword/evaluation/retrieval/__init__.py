"""Measuring and tuning search."""
