"""Measuring annotation, region labels and senses."""
