"""Predicting a collection's words from pictures."""
