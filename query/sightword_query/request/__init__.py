"""From what a user asks to clauses and filters."""
