"""BM25 against that of SQLite's FTS5, which has the same k1 and b."""

import math
import random
import sqlite3
from collections import Counter
from contextlib import closing

import numpy as np
import pytest

from sightword import Document, Index
from sightword_engine.store import snapshot
from sightword_query.clauses import Clause
from sightword_query.retrieval.statistics import Statistics
from sightword_query.signals.lexical import Lexical

WORDS = [f"{first}o{last}" for first in "bdfgkl" for last in "bkmpz"]  # which stemming leaves alone


def fts5_scores(texts, query):
    """Only the inverse document frequency is defined otherwise, so that factor is exchanged for ours."""
    scores = Counter()
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute("CREATE VIRTUAL TABLE texts USING fts5(text)")
        database.executemany("INSERT INTO texts (rowid, text) VALUES (?, ?)", texts.items())
        for word in query:
            found = dict(database.execute("SELECT rowid, -bm25(texts) FROM texts(?)", [word]))
            theirs = max(math.log((len(texts) - len(found) + 0.5) / (len(found) + 0.5)), 1e-6)
            ours = math.log((len(texts) + 10) / (len(found) + 0.5))
            scores.update({id: score * ours / theirs for id, score in found.items()})
    return scores


def test_bm25_agrees_with_sqlite_across_segments_and_removals(tmp_path, monkeypatch):
    monkeypatch.setattr("sightword_indexer.train.refit_policy.QUICK_REFIT", 0)  # as in a large index
    rng, texts, index = random.Random(0), {}, Index(tmp_path / "index", encoder="classic")
    zipf = [1 / rank for rank in range(1, len(WORDS) + 1)]
    for numbers in range(200), range(198, 203):
        new = {number: " ".join(rng.choices(WORDS, zipf, k=rng.randint(1, 60))) for number in numbers}
        index.add(Document(str(number), text=text) for number, text in new.items())
        texts |= new
    index.remove(["3", "4"])
    del texts[3], texts[4]
    parts = snapshot.load(index.path).parts
    assert len(parts) > 1 and parts[0].deleted
    statistics = Statistics(parts)
    everything = statistics.background
    ids = everything.per_block(lambda block: {"id": np.array([int(block.segment.ids.text(n)) for n in block.rows])})
    assert sorted(ids["id"]) == sorted(texts)
    for query in [WORDS[:1], WORDS[-1:], rng.sample(WORDS, 2), rng.sample(WORDS, 6)]:
        roots = Lexical(Clause("text", None, None, None, query, []), statistics, None).compute(everything)["bm25"]
        expected = fts5_scores(texts, query)
        assert roots**2 == pytest.approx([expected[id] for id in ids["id"]], rel=1e-4)
