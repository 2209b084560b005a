"""Encoding, here or on a cluster."""
