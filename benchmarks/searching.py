"""Mixed queries, feedback, the cut-off and near-duplicates."""

import io
import itertools
import random
from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cache
from typing import Any

import numpy as np
from PIL import Image

from common import Row, Workbench, report
from sightword import Document, Hit, Index
from sightword_engine import wordnet

PAIRS = 300
MIN_PHOTOS = 3  # test photos that have both words of a pair
MARKED = 10
ON_TEST: dict[str, Any] = {"where": {"split": "test"}, "top": 499}


def _average_precision(hits: Iterable[Hit], relevant: Collection[str]) -> float:
    ranks = [rank for rank, hit in enumerate(hits, 1) if hit.id in relevant]
    return sum(found / rank for found, rank in enumerate(ranks, 1)) / len(relevant)


@cache
def _corels(bench: Workbench) -> list[tuple[str, Index, list[Row], dict[str, set[str]]]]:
    """As it is, and with every tag stripped. Each comes with the training rows, and the test photos of each word."""
    rows, having = bench.rows("corel5k/corpus.jsonl"), dict[str, set[str]]()
    for row in bench.rows("corel5k/gold.jsonl"):
        for tag in row["tags"]:
            having.setdefault(tag, set()).add(row["id"])
    train = [row for row in rows if row["split"] == "train"]
    corpora = {"tagged": rows, "untagged": [row | {"tags": []} for row in rows]}
    return [(name, bench.index(f"corel-{name}", indexed), train, having) for name, indexed in corpora.items()]


def mixed(bench: Workbench) -> None:
    """A training photo that has word A and not B, with the text B. Test photos that have both are relevant."""
    for name, index, train, having in _corels(bench):
        rng, scores = random.Random(0), defaultdict[str, float](float)
        photos = {
            (a, b): own
            for a, b in itertools.permutations(sorted(having), 2)
            if len(having[a] & having[b]) >= MIN_PHOTOS
            if (own := [row["image"] for row in train if a in row["tags"] and b not in row["tags"]])
        }
        for a, b in rng.sample(list(photos), PAIRS):
            photo = rng.choice(photos[a, b])
            for part, text, image in (("the photo", None, photo), ("the text", b, None), ("both", b, photo)):
                hits = index.search(text, image, **ON_TEST)
                scores[part] += _average_precision(hits, having[a] & having[b]) / PAIRS
        for part, score in scores.items():
            report(f"Mixed queries, {name} Corel, {part}, MAP", score)
        gain = scores["both"] / max(scores["the photo"], scores["the text"])
        report(f"Mixed queries, {name} Corel, both over the better part", gain, "at least 1.25")


def feedback(bench: Workbench) -> None:
    """The first ten test photos for a word are marked, and the others are ranked again."""
    for name, index, _, having in _corels(bench):
        pairs = []
        for word, relevant in having.items():
            hits = index.search(word, **ON_TEST)
            seen = {hit.id for hit in hits[:MARKED]}
            if rest := relevant - seen:
                again = index.search(word, like=sorted(seen & relevant), unlike=sorted(seen - relevant), **ON_TEST)
                pairs.append([_average_precision(ranking, rest) for ranking in (hits[MARKED:], again)])
        before, after = np.mean(pairs, axis=0)
        report(f"Feedback, {name} Corel, MAP on the rest", after, f"before {before:.3f}; {len(pairs)} words")


def cutoff(bench: Workbench) -> None:
    """The sense photos of half the words, bare. Every word is asked for by its sense's name and hypernym."""
    rows, lexicon = bench.rows("senses/gold.jsonl"), wordnet.compiled()
    assert lexicon, "WordNet is needed"
    words, flagged = sorted({row["word"] for row in rows}), dict[bool, list[bool]]()
    for seed in range(4):
        half = set(random.Random(seed).sample(words, len(words) // 2))
        index = bench.index("half-of-senses", ({"image": row["image"]} for row in rows if row["word"] in half))
        for word, sense in sorted({(row["word"], row["sense"]) for row in rows}):
            synset = lexicon.synset(sense)
            parent = synset and lexicon.synset(synset.parent)
            assert synset and parent
            hits = index.search(f"{synset.lemmas[0]}, {parent.lemmas[0]}")
            flagged.setdefault(word in half, []).append(not hits.matches_well)
    for name, present, bar in (("absent", False, "at least 0.9"), ("present", True, "at most 0.1")):
        report(f"Cut-off, share of the {name} words flagged", float(np.mean(flagged[present])), bar)


def duplicates(bench: Workbench) -> None:
    """Altered copies of Flickr8k's test photos, among all of them."""
    photos = bench.rows("flickr8k-test/photos.jsonl")
    index = bench.index("copies", photos)
    report("Duplicates, groups among 1,000 different photos", len(index.duplicates()))
    changes = {
        "saved again": lambda photo: photo,
        "at two thirds of the size": lambda photo: photo.resize((150, 150)),
        "cropped by 6%": lambda photo: photo.crop((7, 7, 217, 217)),
    }
    for number, (name, change) in enumerate(changes.items()):
        copies = {row["id"]: io.BytesIO() for row in photos[number::20]}
        for row in photos[number::20]:
            change(Image.open(row["image"])).save(copies[row["id"]], "JPEG", quality=75)  # type: ignore[no-untyped-call]
        index.add(Document(f"{id} copy", image=copy.getvalue()) for id, copy in copies.items())
        groups = index.duplicates()
        report(
            f"Duplicates, copies {name}, share found", float(np.mean([[id, f"{id} copy"] in groups for id in copies]))
        )


QUALITY = mixed, feedback, cutoff, duplicates

if __name__ == "__main__":
    Workbench.run(__doc__, *QUALITY)
