"""The HTTP server and its page: a thin caller of the Python interface. It needs the `serve` extra."""

from sightword.server.app import create_app

__all__ = ["create_app"]
