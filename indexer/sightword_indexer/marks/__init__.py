"""Tags and removals: what the user said of files and rows, and how it follows them."""
