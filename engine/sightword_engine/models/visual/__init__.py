"""Regions as visual terms."""
