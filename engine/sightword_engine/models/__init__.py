"""Models learned from a collection. Each is a `fit` and plain arrays."""
