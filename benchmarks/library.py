"""Large indexes, made of real encodings and real captions, perturbed so that no two documents are the same.

A document's vector is a real one plus half the difference of two others. Its caption is a real one with one more
word. A third of the documents are bare pictures, a third texts, and a third both.
"""

import hashlib
import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from common import Workbench
from sightword import Document, EncodedPicture, Index
from sightword_engine.arrays import Array, chunks, unit
from sightword_engine.store.encodings import pack_picture, pack_text, text_digest
from sightword_engine.store.records import Record
from sightword_engine.store.sources import ADDED

FURTHER_CAPTIONS = 2000
PULL = 0.5


def queries(bench: Workbench) -> list[str]:
    """Sentences that no document of a library has."""
    return [row["text"] for row in bench.rows("flickr8k-test/queries.jsonl")]


def filled(bench: Workbench, size: int) -> Index:
    """An index with its documents and their encodings. It is searchable after `learn`."""
    index = Index(bench.folder / f"library-{size}")
    if len(index) < size:
        with index.resources.writer() as writer:
            for records, packed in _documents(bench, size):
                writer.publisher.encodings.put(packed)
                for record in records:
                    writer.catalog.put(ADDED, record.document.id, "", record)
            writer.catalog.commit()
    return index


def built(bench: Workbench, size: int) -> Index:
    """The same, searchable. It is kept for later runs."""
    index = filled(bench, size)
    if index.status().searchable < size:
        index.learn()
    return index


def _documents(bench: Workbench, size: int) -> Iterator[tuple[list[Record], dict[str, bytes]]]:
    paired = [row for part in ("dev", "test") for row in bench.rows(f"flickr8k-{part}/captioned.jsonl")]
    photos = [row["image"] for row in paired + bench.rows("corel5k/corpus.jsonl")]
    further = (bench.data / "flickr8k-dev/train-captions.txt").read_text().splitlines()
    captions, words = (
        [row["text"] for row in paired] + further[::15][:FURTHER_CAPTIONS],
        re.findall(r"[a-z]{4,}", " ".join(further)),
    )
    resources = bench.index("originals", ({"image": photo} for photo in photos)).resources
    pictures = [resources.encode_picture(photo)[1] for photo in photos]
    real_pictures, real_texts = np.array([one.vector for one in pictures], "f4"), np.array(bench.text_vectors(captions))
    rng = np.random.default_rng(size)

    def perturbed(real: Array, chosen: Array) -> Array:
        towards, away = real[rng.integers(len(real), size=(2, len(chosen)))]
        return unit(real[chosen] + PULL * (towards - away))

    for rows in chunks(size, 10_000):
        numbers = np.arange(size)[rows]
        kinds = numbers % 3 + 1
        chosen = rng.integers(np.array([0, len(photos), len(captions), len(paired)])[kinds], size=len(kinds))
        picture_vectors, text_vectors = perturbed(real_pictures, chosen), perturbed(real_texts, chosen % len(captions))
        records, packed = [], dict[str, bytes]()
        for at, (number, kind, original) in enumerate(zip(numbers.tolist(), kinds.tolist(), chosen, strict=True)):
            digests = [hashlib.sha256(b"%d" % number).hexdigest()[:32]] * (kind != 2)
            text = f"{captions[original]} {words[rng.integers(len(words))]}" if kind != 1 else ""
            packed |= {one: pack_picture(replace(pictures[original], vector=picture_vectors[at])) for one in digests}
            packed |= {text_digest(text): pack_text(text_vectors[at])} if text else {}
            fields = {"year": 2000 + int(rng.integers(20)), "album": int(rng.integers(1000))}
            image = EncodedPicture(digests[0]) if digests else None
            records.append(Record(Document(f"document-{number:07}", image, text=text, fields=fields), digests))
        yield records, packed
