"""The accuracy of annotation, by the protocol of Duygulu, Barnard, de Freitas and Forsyth (2002)."""

import os
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from sightword.evaluation.accuracy.subjects import picture_of
from sightword.evaluation.io.inputs import input_rows
from sightword.index import Index
from sightword_engine.documents import ImageInput
from sightword_engine.errors import SightwordError
from sightword_engine.system.parallel import in_parallel
from sightword_engine.text.analysis import fold


@dataclass(frozen=True)
class GoldTags:
    """The right words for a picture, or for the indexed document `id`."""

    tags: Sequence[str]
    image: ImageInput | None = None
    id: str | None = None


def read_gold_tags(path: str | os.PathLike[str]) -> list[GoldTags]:
    """From rows with `tags`, and `image` or `id`."""
    from sightword_indexer.validation import split_list

    gold = []
    for row in input_rows(path, ("id", "image", "tags"), example := '{"image": "a.jpg", "tags": ["sky", "sea"]}'):
        tags = row.values.get("tags")
        tags = split_list(tags) if isinstance(tags, str) else tags
        if not isinstance(tags, list) or not all(isinstance(tag, str | int) for tag in tags):
            raise row.error(f'a row needs a list of "tags"; write it as {example}')
        gold.append(GoldTags(list(map(str, tags)), *row.subject()))
    return gold


def evaluate_annotations(
    index: Index,
    gold: Sequence[GoldTags],
    words: int = 5,
    *,
    only: str | None = None,
    vocabulary: Iterable[str] | None = None,
) -> dict[str, float]:
    """Give each picture `words` words, and average precision and recall over the `vocabulary`.

    That is by default every word of `gold`. `F1` is the harmonic mean of the two averages, and `N+`
    counts the words that were given rightly at least once. Case and accents do not matter.
    """
    truths = [_folded(case.tags) for case in gold]
    scored = _folded(vocabulary) if vocabulary is not None else set[str]().union(*truths)
    if not (gold and scored):
        raise SightwordError("There are no words to score. Give each picture of the gold file its tags.")
    if seen := sum(bool(case.id and (own := index.get(case.id)) and (own.tags or own.text)) for case in gold):
        index.resources.reporter.warn(
            f"{seen:,} of these pictures have words in the index, which the models have learned, so the scores "
            "are too high. Index them without their words."
        )

    def annotate(case: GoldTags) -> set[str]:
        return _folded(word.word for word in index.annotate(picture_of(index, case.image, case.id), words, only=only))

    given = list(index.resources.reporter.track(in_parallel(annotate, gold), "Annotating", len(gold), "pictures"))
    said, true = (Counter(word for own in side for word in own) for side in (given, truths))
    right = Counter(word for own, truth in zip(given, truths, strict=True) for word in own & truth)
    precision, recall = (
        float(np.mean([right[word] / max(total[word], 1) for word in sorted(scored)])) for total in (said, true)
    )
    return {
        "pictures": len(gold),
        "words": len(scored),
        "precision": precision,
        "recall": recall,
        "F1": 2 * precision * recall / (precision + recall or 1),
        "N+": len(scored & right.keys()),
        "picture_precision": right.total() / max(said.total(), 1),
    }


def _folded(tags: Iterable[str]) -> set[str]:
    return {" ".join(fold(tag).split()) for tag in tags} - {""}
