"""Warm search beside LanceDB's hybrid search, with the encoder left out of both. Needs: pip install lancedb

LanceDB gets the library's texts, and one vector for each document: its picture's, or else its text's. Each side's
recall is against its own exhaustive search. Each of LanceDB's indexes is searched harder until it matches Sightword's.
Set LANCEDB_LOG=error, or its time includes a warning for each query.
"""

from collections.abc import Iterator
from functools import partial
from statistics import mean, median
from typing import Any
from unittest import mock

import lancedb
import numpy as np
import pyarrow

import library
from common import Workbench, report
from scale import recall
from sightword import Index
from sightword_engine.arrays import Array, chunks
from sightword_engine.encoders.siglip.runtime import Siglip
from timing import calls_in_turn

QUERIES, CHECKED = 200, 50
SETTINGS = {  # its default, IVF_PQ, is several times slower than these at such a recall
    "IVF_RQ": [{"nprobes": probes, "refine_factor": 5} for probes in (5, 10, 20, 40, 80, 160)],
    "IVF_HNSW_SQ": [{"ef": ef, "refine_factor": 2} for ef in (40, 100, 300, 1000)],
}


def beside_lancedb(bench: Workbench) -> None:
    """The two take turns."""
    texts = list(dict.fromkeys(library.queries(bench)))[::9][:QUERIES]
    vectors = dict(zip((" ".join(text.split()) for text in texts), bench.text_vectors(texts), strict=True))
    for size in bench.sizes:
        index, real = library.built(bench, size), Siglip.text
        table = lancedb.connect(bench.folder / "lancedb").create_table(str(size), _rows(index), mode="overwrite")
        table.create_fts_index("text")
        theirs = partial(_search, table, vectors)
        exact = [theirs({}, text) for text in list(vectors)[:CHECKED]]
        with mock.patch.object(
            Siglip, "text", lambda self, text, real=real: vectors[text] if text in vectors else real(self, text)
        ):
            ours = recall(index, list(vectors)[:CHECKED], {})
            calls_in_turn({"warm": index.search}, vectors)
            for kind, choices in SETTINGS.items():
                table.create_index(metric="dot", index_type=kind, replace=True)
                for setting in choices:
                    found = mean(
                        len(theirs(setting, text) & best) / 10 for text, best in zip(vectors, exact, strict=False)
                    )
                    times = calls_in_turn({"ours": index.search, "theirs": partial(theirs, setting)}, vectors)
                    own, other = median(times["ours"]), median(times["theirs"])
                    detail = f"{own:.1f} ms at recall {ours:.3f}; LanceDB {other:.1f} ms at {found:.3f}"
                    report(f"{size:,}: {kind} {setting}, ratio", other / own, detail)
                    if found >= ours:
                        break


def _rows(index: Index) -> Iterator[Any]:
    for segment in (part.segment for part in index.resources.context().snapshot.parts):
        for span in chunks(len(segment), 50_000):
            rows = range(len(segment))[span]
            own = [
                (segment.pictures if segment.kinds[row] & 1 else segment.captions).of_document(row)[0] for row in rows
            ]
            columns = {"id": list(map(segment.ids.text, rows)), "text": [segment.record(row).text for row in rows]}
            yield pyarrow.record_batch(
                columns | {"vector": pyarrow.FixedSizeListArray.from_arrays(np.ravel(own), len(own[0]))}
            )


def _search(table: Any, vectors: dict[str, Array], setting: dict[str, int], text: str) -> set[str]:
    query = table.search(query_type="hybrid").vector(vectors[text]).text(text).distance_type("dot")
    for name, value in setting.items():
        query = getattr(query, name)(value)
    return set(query.select(["id"]).limit(10).to_arrow()["id"].to_pylist())


if __name__ == "__main__":
    Workbench.run(__doc__, beside_lancedb)
