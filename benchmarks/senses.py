"""Telling senses apart: from a picture, from a caption, and in search."""

import csv
import os
import random
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import numpy as np

from common import Row, Workbench, report
from sightword import Index
from sightword.evaluation import GoldSense, evaluate_senses
from sightword_engine import wordnet
from sightword_engine.io.files import cache_folder
from sightword_query.senses.inventory import noun_senses

# The nouns have 2 to 9 senses, two or more of them physical; up to three captions each were drawn at random.
# They are model-labelled, from the caption alone, and were labelled before the sense model was written.
CAPTION_LABELS = Path(__file__).with_name("caption_senses.tsv")
TEMPLATES = (  # for documents about a sense. Three draw on its gloss, which the sense model reads too
    "Our {word} is {gloss}.",
    "Notes on the {word}, a kind of {parent}.",
    "By {word} she meant {ending}.",
    "The {word}, or {synonym}, came up again in our talk about {parent}.",
    "Ask about the {word}: {opening}, more or less.",
)


@dataclass(frozen=True)
class Case:
    """A word whose sense is known."""

    word: str
    sense: str
    image: str
    context: str = ""


def photo_cases(bench: Workbench) -> list[Case]:
    """The sense photos."""
    return [Case(row["word"].replace("_", " "), row["sense"], row["image"]) for row in bench.rows("senses/gold.jsonl")]


def caption_cases(bench: Workbench, split: str) -> list[Case]:
    """The labelled nouns of Flickr8k's `dev` or `test` captions."""
    captions = {row["id"]: row["text"] for row in bench.rows(f"flickr8k-{split}/queries.jsonl")}
    photos = {row["id"]: row["image"] for row in bench.rows(f"flickr8k-{split}/photos.jsonl")}
    rows = csv.DictReader(CAPTION_LABELS.read_text().splitlines(), delimiter="\t")
    return [
        Case(row["word"], row["sense"], photos[row["query"].rpartition("-")[0]], captions[row["query"]])
        for row in rows
        if row["split"] == split
    ]


def _report_accuracy(
    name: str, index: Index, cases: list[Case], images: list[str | None], contexts: list[str | None]
) -> None:
    gold = [GoldSense(case.word, case.sense, *sides) for case, *sides in zip(cases, images, contexts, strict=True)]
    scores = evaluate_senses(index, gold)
    detail = f"{len(cases)} cases; top group right {scores['group_accuracy']:.3f}, claimed {scores['confidence']:.3f}"
    report(name, scores["accuracy"], detail)


def sense_photos(bench: Workbench) -> None:
    """From the picture alone, on the words from m to z."""
    cases, index = [case for case in photo_cases(bench) if case.word >= "m"], bench.empty_index("senses")
    images: list[str | None] = [case.image for case in cases]
    for name, shown in (
        ("no picture", [None] * len(cases)),
        ("picture", images),
        ("shuffled", random.Random(0).sample(images, len(images))),
    ):
        _report_accuracy(f"Sense photos, {name}, accuracy", index, cases, list(shown), [None] * len(cases))


def caption_nouns(bench: Workbench) -> None:
    """Barnard's Table 4. The collection is the captioned dev photos."""
    cases, index = caption_cases(bench, "test"), bench.index("senses", bench.rows("flickr8k-dev/captioned.jsonl"))
    for name, sees, reads in (
        ("baseline", False, False),
        ("text only", False, True),
        ("picture only", True, False),
        ("combined", True, True),
    ):
        images, contexts = (
            [case.image if sees else None for case in cases],
            [case.context if reads else None for case in cases],
        )
        _report_accuracy(f"Caption nouns, {name}, accuracy", index, cases, images, contexts)


def sense_search(bench: Workbench) -> None:
    """The photos captioned with their bare word, among five texts for each other sense of each word."""
    cases, lexicon = photo_cases(bench), wordnet.compiled()
    assert lexicon, "WordNet is needed"
    rows: list[Row] = [
        {"id": f"{case.word}/{case.sense}/{n}", "image": case.image, "text": case.word} for n, case in enumerate(cases)
    ]
    pictured = sorted({(case.word, case.sense) for case in cases})
    written = [
        (word, synset)
        for word in sorted({case.word for case in cases})
        for synset, _ in noun_senses(word, lexicon)
        if (word, synset.name) not in pictured
    ]
    for word, synset in written:
        gloss, parent = synset.gloss.partition(";")[0].split(), lexicon.synset(synset.parent)
        parts = {
            "gloss": " ".join(gloss),
            "opening": " ".join(gloss[: len(gloss) // 2 + 1]),
            "ending": " ".join(gloss[len(gloss) // 2 :]),
        }
        parts |= {"word": word, "parent": parent.lemmas[0] if parent else "thing", "synonym": synset.lemmas[-1]}
        rows += [
            {"id": f"{word}/{synset.name}/{n}", "text": template.format(**parts)}
            for n, template in enumerate(TEMPLATES)
        ]
    index = bench.index("sense-search", rows)
    groups = {
        "photos' senses, a to l (fit)": [pair for pair in pictured if pair[0] < "m"],
        "photos' senses, m to z": [pair for pair in pictured if pair[0] >= "m"],
        "texts' senses, m to z": [(word, synset.name) for word, synset in written if word >= "m"],
    }
    for name, pairs in groups.items():
        for label, given in (("sense given", True), ("senses off", False)):
            found = [
                (sense, index.search(word, top=5, sense=sense if given else None, senses=given))
                for word, sense in pairs
            ]
            precision = np.mean([sum(hit.id.split("/")[1] == sense for hit in hits) / 5 for sense, hits in found])
            report(f"Search, {name}, {label}, P@5", float(precision), f"{len(pairs)} queries")


def cost(bench: Workbench) -> None:
    """What senses add to a search for one word, starting from an empty cache of descriptions."""
    index = bench.index("senses", bench.rows("flickr8k-dev/captioned.jsonl"))
    added: list[list[float]] = [[], []]
    with tempfile.TemporaryDirectory() as folder:
        for path in cache_folder().iterdir():
            if path.name != "encodings.sqlite":
                (Path(folder) / path.name).symlink_to(path)
        with mock.patch.dict(os.environ, SIGHTWORD_CACHE=folder):
            index.search("dog")
            for word in sorted({case.word for case in caption_cases(bench, "test")})[::4]:
                plain = min(_seconds(index, word, senses=False) for _ in range(3))
                added[0].append(_seconds(index, word, senses=True) - plain)
                added[1].append(min(_seconds(index, word, senses=True) for _ in range(3)) - plain)
    for name, times in zip(("first use", "later uses"), added, strict=True):
        report(f"A word's {name}, ms added, median", 1000 * statistics.median(times), f"most {1000 * max(times):.1f}")


def _seconds(index: Index, word: str, *, senses: bool) -> float:
    started = time.perf_counter()
    index.search(word, senses=senses)
    return time.perf_counter() - started


QUALITY = sense_photos, caption_nouns, sense_search

if __name__ == "__main__":
    Workbench.run(__doc__, *QUALITY, cost)
