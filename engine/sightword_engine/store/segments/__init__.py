"""A segment, and the structures that it holds."""
