"""Threads, progress, and the settings of other libraries."""
