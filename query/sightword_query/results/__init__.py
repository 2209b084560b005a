"""Hits, and pages of them."""
