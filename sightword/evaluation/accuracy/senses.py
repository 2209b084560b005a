"""The accuracy of telling word senses apart."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sightword.evaluation.io.inputs import input_rows
from sightword.index import Index
from sightword_engine.documents import ImageInput
from sightword_engine.errors import SightwordError


@dataclass(frozen=True)
class GoldSense:
    """The sense, such as `bat.n.01`, that a word has in a picture, a context or both."""

    word: str
    sense: str
    image: ImageInput | None = None
    context: str | None = None


def read_gold_senses(path: str | os.PathLike[str]) -> list[GoldSense]:
    """From rows with `word`, `sense`, and any of `image` and `context`."""
    gold, example = [], '{"word": "bat", "sense": "bat.n.01", "image": "cave.jpg"}'
    for row in input_rows(path, ("word", "sense", "image", "context"), example):
        word, sense = row.text("word"), row.text("sense")
        if not (word and sense):
            raise row.error(f'a row needs a "word" and its "sense"; write it as {example}')
        gold.append(GoldSense(word.replace("_", " "), sense, row.picture(), row.text("context") or None))
    return gold


def evaluate_senses(index: Index, gold: Sequence[GoldSense]) -> dict[str, float]:
    """How often the likeliest sense is right, beside the `baseline` of seeing no picture and no context.

    `group_accuracy` also accepts the senses that no picture could tell from the likeliest, and
    `confidence`, the mean probability claimed for that group, should be close to it.
    """
    if not gold:
        raise SightwordError("There are no senses to score. Give at least one word with its sense.")
    priors = {word: index.disambiguate(word) for word in dict.fromkeys(case.word for case in gold)}
    known = {word: {name for one in senses for name in (one.name, *one.also)} for word, senses in priors.items()}
    reporter, rows = index.resources.reporter, []
    if unknown := [case for case in gold if case.sense.lower() not in known[case.word]]:
        reporter.warn(
            f"Gold senses that are not among their word's, and count as missed: {len(unknown):,}, such as "
            f"'{unknown[0].sense}' for '{unknown[0].word}'. List a word's senses with: sightword senses WORD"
        )
    for case in reporter.track(gold, "Disambiguating", len(gold), "words"):
        top, sense = index.disambiguate(case.word, case.image, case.context)[0], case.sense.lower()
        rows.append(
            (top.name == sense, sense in (top.name, *top.also), top.probability, priors[case.word][0].name == sense)
        )
    means = np.mean(rows, axis=0).tolist()
    return {
        "cases": len(gold),
        **dict(zip(("accuracy", "group_accuracy", "confidence", "baseline"), means, strict=True)),
    }
