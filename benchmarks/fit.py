"""Fit all that ships: the nouns, the weights of fusion and those of senses.

The axes of regions are not among them, since new ones would change every stored encoding: see fit_region_basis.py.
"""

from common import Workbench
from fit_fusion import PARTS
from fit_nouns import fit_nouns
from fit_senses import fit_weights

if __name__ == "__main__":
    Workbench.run(__doc__, fit_nouns, *PARTS, fit_weights)
