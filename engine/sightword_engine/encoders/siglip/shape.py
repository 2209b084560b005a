"""The sizes of SigLIP base, patch 16, at 224 pixels."""

from pathlib import Path

SIDE = 224
PATCH = 16
GRID = SIDE // PATCH
WIDTH = 768
HEADS = 12
LAYERS = 12
TOKENS = 64

# Principal axes of regions, which reduce each to 176 bytes. Fitted by benchmarks/fit_region_basis.py.
REGION_BASIS = Path(__file__).with_name("region_basis.npz")
