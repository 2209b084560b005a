"""Readers of the formats that people keep text and pictures in."""
