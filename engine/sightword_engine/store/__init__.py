"""The three layers of an index: catalog, encodings and derived generations."""
