"""The three layers of an index: catalog, encodings and derived snapshots."""
