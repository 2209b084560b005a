"""Choosing the documents that are scored."""
