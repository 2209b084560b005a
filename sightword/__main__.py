"""`python -m sightword`."""

from sightword.cli import main

main()
