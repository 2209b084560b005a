"""Making the catalog agree with a source."""
