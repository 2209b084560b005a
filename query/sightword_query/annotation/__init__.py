"""Words for pictures, and pictures for words."""
