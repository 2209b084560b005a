"""What an evaluation finds, as tables and as a page."""
