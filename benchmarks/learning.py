"""What the collection's own words are worth, on Corel-5K, MSRC and Flickr8k."""

import itertools
import random
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from unittest import mock

import numpy as np
from PIL import Image

from common import Row, Workbench, made_up_word, report
from sightword import Index, Query
from sightword.evaluation import (
    evaluate,
    evaluate_annotations,
    evaluate_regions,
    read_gold_masks,
    read_gold_tags,
    read_words,
)
from sightword_engine.models.tagger.vocabulary import Vocabulary
from sightword_engine.text.analysis import content_terms, terms
from sightword_indexer.train import word_models

COLOURS = "red blue green yellow white black orange pink brown purple"
OBJECTS = "dog snow water ball grass bike beach horse boat rock pool car trees"
ABSTRACT = "one next near looking front together area around large over behind something back taking open"


def _corel_f1(bench: Workbench, index: Index, only: str | None) -> float:
    gold, words = read_gold_tags(bench.data / "corel5k/gold.jsonl"), read_words(bench.data / "corel5k/words.txt")
    return 100 * evaluate_annotations(index, gold, only=only, vocabulary=words)["F1"]


def _corel_map(bench: Workbench, index: Index, only: str | None, names: Mapping[str, str]) -> float:
    queries, qrels = bench.judged("corel5k")
    queries = {id: Query(names.get(str(query.text), query.text)) for id, query in queries.items()}
    return evaluate(index, queries, qrels, ["AP"], top=499, where={"split": "test"}, only=only)["AP"]


def corel(bench: Workbench) -> None:
    """Annotation and one-word queries, and the time that learning takes."""
    index = bench.index("corel", bench.rows("corel5k/corpus.jsonl"))
    started = time.perf_counter()
    index.learn()
    report("Corel, seconds to learn", time.perf_counter() - started)
    for only in (None, "learned", "dictionary", "translation"):
        report(f"Corel annotation, {only or 'all signals'}, F1", _corel_f1(bench, index, only))
    for only in (None, "learned", "dictionary", "translation", "lsi", "embedding"):
        report(f"Corel one-word queries, {only or 'all signals'}, MAP", _corel_map(bench, index, only, {}))


def made_up(bench: Workbench) -> None:
    """Every tag is replaced by a word that the encoder cannot know."""
    rng, rows = random.Random(1), bench.rows("corel5k/corpus.jsonl")
    names = {word: made_up_word(rng) for word in (bench.data / "corel5k/words.txt").read_text().split()}
    index = bench.index("made-up", (row | {"tags": [names[tag] for tag in row.get("tags", [])]} for row in rows))
    report("Corel one-word queries, made-up tags, MAP", _corel_map(bench, index, None, names))


def classic(bench: Workbench) -> None:
    """The papers' own features."""
    index = bench.index("classic", bench.rows("corel5k/corpus.jsonl"), "classic")
    for only in (None, "dictionary", "translation"):
        report(f"Corel annotation, classic encoder, {only or 'all signals'}, F1", _corel_f1(bench, index, only))


def taught(bench: Workbench) -> None:
    """All tags are stripped, and one made-up word goes on a few photos of a word that has 40 to 200."""
    rng, rows = random.Random(1), bench.rows("corel5k/corpus.jsonl")
    tags = {row["id"]: row["tags"] for row in rows + bench.rows("corel5k/gold.jsonl") if "tags" in row}
    counts = Counter(tag for own in tags.values() for tag in own)
    words = sorted(word for word, count in counts.items() if 40 <= count <= 200)
    index = bench.empty_index("taught")
    scores: dict[str, list[float]] = {}

    def average_precision(text: str, relevant: set[str]) -> float:
        qrels = {"q": dict.fromkeys(relevant, 1)}
        return evaluate(index, {"q": Query(text)}, qrels, ["AP"], top=len(rows), where={"example": False})["AP"]

    for word in words:
        for size in (15, 3):
            name, members = made_up_word(rng), [id for id in tags if word in tags[id]]
            examples = set(rng.sample(members, size))
            rest = set(members) - examples
            marked = ({"id": row["id"], "image": row["image"], "example": row["id"] in examples} for row in rows)
            index.sync(bench.manifest("taught", (row | {"tags": [name] * row["example"]} for row in marked)))
            scores.setdefault(f"on {size} photos", []).append(average_precision(name, rest))
            others = Counter(tag for id in sorted(rest) for tag in tags[id] if tag != word)
            for other in [other for other, count in others.most_common() if 5 <= count <= len(rest) / 2][: size // 15]:
                both = {id for id in rest if other in tags[id]}
                for label, text in (
                    ("with a word", f"{name} {other}"),
                    ("the name alone", name),
                    ("the word alone", other),
                ):
                    scores.setdefault(f"for photos of both, {label}", []).append(average_precision(text, both))
    for label, values in scores.items():
        report(f"A taught name, {label}, MAP", float(np.mean(values)), f"{len(values)} words")


def msrc(bench: Workbench) -> None:
    """Region labels from each photo's tags, against the masks of the odd rows."""
    index, gold = (
        bench.index("msrc", bench.rows("msrc/corpus.jsonl")),
        read_gold_masks(bench.data / "msrc/corpus.jsonl"),
    )
    for half, some in (("even (fit)", gold[::2]), ("odd", gold[1::2])):
        scores = evaluate_regions(index, some, read_words(bench.data / "msrc/classes.txt"))
        report(
            f"MSRC region labels, {half} rows, pixel accuracy",
            scores["pixel_accuracy"],
            f"mean IoU {scores['mean_IoU']:.3f}",
        )


def captions(bench: Workbench) -> None:
    """What pruning and adjectives change. The captioned dev photos teach, and the test photos are bare."""
    test: list[Row] = bench.rows("flickr8k-test/captioned.jsonl")
    rows = bench.rows("flickr8k-dev/captioned.jsonl") + [
        {"id": row["id"], "image": row["image"], "split": "test"} for row in test
    ]
    gold = {row["id"]: set(content_terms(row["text"])) for row in test}
    for query in bench.rows("flickr8k-test/queries.jsonl"):
        gold[query["id"].rpartition("-")[0]].update(content_terms(query["text"]))
    queries, qrels = bench.judged("flickr8k-test")
    queries = dict(list(queries.items())[::2])
    variants: dict[str, AbstractContextManager[object]] = {
        "default": nullcontext(),
        "no pruning": mock.patch.object(word_models, "PREDICTABLE", 0),
        "no adjectives": mock.patch.object(Vocabulary, "bindings", lambda *_: []),
    }
    for name, variant in variants.items():
        with variant:
            index = bench.index("captions", rows)
            report(f"Flickr8k, {name}, words kept", sum(not entry.pruned for entry in index.dictionary()))
            for only in (None, "translation"):
                fits = [
                    terms(word.word)[0] in gold[id] for id, words in index.annotate_all(only=only) for word in words
                ]
                report(f"Flickr8k, {name}, {only or 'all signals'}, annotation precision at 5", float(np.mean(fits)))
            ranking = evaluate(index, queries, qrels, ["nDCG@10"], top=10, where={"split": "test"})
            report(f"Flickr8k, {name}, nDCG@10 on the bare photos", ranking["nDCG@10"])
            report(f"Flickr8k, {name}, share of the stated colour in a noun's region", _colour_agreement(index, rows))
        if name == "default":
            visualness = {terms(entry.word)[0]: entry.visualness for entry in index.dictionary()}
            for kind, words in (("object", OBJECTS), ("colour", COLOURS), ("abstract", ABSTRACT)):
                report(f"Visualness of {kind} words, bits", float(np.mean([visualness[term] for term in terms(words)])))


def _colour_agreement(index: Index, rows: list[Row]) -> float:
    """For "a red ball": how red the region is that is likeliest to be the ball. Hue is read from the pixels."""
    hues = {"red": 0, "orange": 28, "yellow": 55, "green": 120, "blue": 220, "pink": 325}
    shares = []
    for row in rows:
        words = row.get("text", "").lower().split()
        for colour, noun in (pair for pair in itertools.pairwise(words) if pair[0] in hues):
            fits = [
                (word.probability, number, region)
                for number, region in enumerate(index.annotate_regions(row["image"], 1000))
                for word in region.words
                if terms(word.word) == terms(noun)
            ]
            if fits:
                hue, saturation, _ = np.moveaxis(
                    np.asarray(Image.open(row["image"]).resize((56, 56)).convert("HSV"), int), -1, 0
                )
                matching = (np.abs((hue * 360 / 255 - hues[colour] + 180) % 360 - 180) < 25) & (saturation > 100)
                shares.append(matching[max(fits)[2].mask.repeat(4, axis=0).repeat(4, axis=1)].mean())
    return float(np.mean(shares))


QUALITY = corel, made_up, classic, taught, msrc, captions

if __name__ == "__main__":
    Workbench.run(__doc__, *QUALITY)
