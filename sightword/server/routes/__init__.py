"""The routes, in the sections of the reference."""
