"""The recall of candidates, where a query reads only a few of many cells."""

import numpy as np
import pytest

from sightword_engine.arrays import unit
from sightword_engine.store.segments import nearest, vectors
from sightword_engine.store.segments.vectors import Vectors

SIZE, WIDTH, CELLS, READ_CELLS = 4000, 32, 40, 4


@pytest.mark.parametrize("every", [1, 3], ids=["all allowed", "a third allowed"])
def test_a_tenth_of_the_cells_holds_the_true_neighbours(every, monkeypatch):
    monkeypatch.setattr(vectors, "EXHAUSTIVE_LIMIT", 100)
    monkeypatch.setattr(nearest, "VECTORS_PER_CELL", SIZE // CELLS)
    rng = np.random.default_rng(0)
    topics = rng.normal(size=(60, WIDTH))
    drawn = unit(topics[rng.integers(len(topics), size=SIZE + 50)] + rng.normal(0, 0.6, (SIZE + 50, WIDTH)))
    stored, queries = np.split(drawn.astype("f4"), [SIZE])
    indexed = Vectors.of(stored, np.ones(SIZE, int)).indexed(np.arange(SIZE))
    allowed = np.arange(SIZE) % every == 0
    bitmap = np.packbits(allowed, bitorder="little") if every > 1 else None
    assert indexed.searchable.nlist == CELLS

    recalls = []
    for query in queries:
        found = nearest.search(indexed.searchable, query, 50, READ_CELLS * SIZE / CELLS, bitmap)
        assert len(found) <= 50 and allowed[found].all()
        recalls.append(np.isin(np.argsort(np.where(allowed, stored @ query, -1))[-10:], found).mean())
    assert np.mean(recalls) > 0.9
