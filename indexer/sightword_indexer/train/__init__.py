"""Fitting the models of a collection."""
