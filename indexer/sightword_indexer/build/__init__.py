"""Building segments, and publishing a snapshot."""
