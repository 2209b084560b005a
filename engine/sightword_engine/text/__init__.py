"""Text: terms, passages and field values."""
