"""Every quality figure in the docs. `taught` and `classic` take most of the time."""

import learning
import mixed
import retrieval
import searching
import senses
from common import Workbench

if __name__ == "__main__":
    Workbench.run(__doc__, *retrieval.QUALITY, *mixed.QUALITY, *learning.QUALITY, *senses.QUALITY, *searching.QUALITY)
