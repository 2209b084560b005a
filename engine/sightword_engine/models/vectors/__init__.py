"""Corrections of the encoder's cosines for one collection."""
