"""The read path: query, signals, fusion, hits."""
