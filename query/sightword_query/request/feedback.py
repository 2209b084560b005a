"""Relevance feedback: indexed documents as clauses."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightword_engine import wordnet
from sightword_engine.arrays import Array, unit
from sightword_engine.errors import SightwordError
from sightword_engine.store.segments.segment import Segment, id_term
from sightword_engine.store.snapshot import Address, Snapshot
from sightword_engine.text.analysis import content_words, stem, units
from sightword_query.clauses import Clause, QueryVector
from sightword_query.fusion.structure import UNREAD
from sightword_query.request.encode import vector_clause
from sightword_query.request.filters import has_value
from sightword_query.request.taught import taught_words

LIKE_WEIGHT, UNLIKE_WEIGHT = 1.0, -0.4
MANY = 10  # tagged pictures
LIFT, NEAREST = 4.5, 32  # log-odds for a unit of cosine to the nearest of so many right pictures
MAX_EXAMPLES = 200  # of a new tag, in a segment
# Where examples are the whole query, their like is wanted, and not the texts that would describe them.
LOOK_ALIKE = [("image", "embedding", "has_picture")]
NEW_TAG = [*LOOK_ALIKE, ("text", UNREAD, "has_text")]
TELLING_WORDS = 30  # of the marked texts
READ_CHARACTERS = 20_000  # of each


def address_of(id: str, snapshot: Snapshot) -> Address:
    """Where a document is, by its id or the path of its file."""
    if not (addresses := snapshot.holding(id_term(str(id))) or snapshot.holding(id_term(os.path.abspath(str(id))))):
        raise SightwordError(f"There is no document '{id}'. Give an id that a search has shown.")
    return addresses[0]


def with_feedback(
    liked: Sequence[Address], unliked: Sequence[Address], text: Clause | None, snapshot: Snapshot
) -> tuple[Clause | None, list[Clause]]:
    """The query's text, and further clauses.

    Where many tagged pictures have taught the text, a few more cannot outweigh them. Right ones then only lift
    their nearest neighbours, and wrong ones say nothing new.
    """
    taught = _taught_share(text, snapshot) if text and (liked or unliked) else 0
    wanted = _centres(liked, snapshot, LIKE_WEIGHT * (1 - taught))
    if text is None and [clause.kind for clause in wanted] == ["image"]:
        wanted = [replace(wanted[0], rankers=LOOK_ALIKE)]
    if text and taught:
        pictures = (snapshot.parts[number].segment.pictures.of_document(row)[:1] for number, row in liked[:NEAREST])
        text = replace(text, liked=[QueryVector(LIFT * taught * vector) for own in pictures for vector in own])
    clauses = wanted + _centres(unliked, snapshot, UNLIKE_WEIGHT * (1 - taught))
    return text, [clause for clause in clauses if clause.weight]


def _taught_share(text: Clause, snapshot: Snapshot) -> float:
    words = snapshot.models.words
    if not (words and text.taught) or text.only_names:
        return 0
    return text.tag_share * min(1, max(int(words.vocabulary.counts[word.number]) for word in text.taught) / MANY)


def new_tag_clauses(text: str, snapshot: Snapshot) -> tuple[str, list[Clause]]:
    """Until a tag is learned, it stands for its words or the look of its pictures. A name then leaves the text."""
    clauses, parts, lexicon = list[Clause](), snapshot.parts, wordnet.compiled()
    for tag in snapshot.contents.new_tags:
        own, wanted = units(text), [stem(unit.word) for unit in units(tag)]
        spans = (own[at : at + len(wanted)] for at in range(len(own)))
        typed = next((span for span in spans if [stem(unit.word) for unit in span] == wanted), None)
        if not typed or any(word.is_tag for word in taught_words(tag, snapshot.models.words)):
            continue
        has_tag, segments = has_value("tags", tag, parts), [part.segment for part in parts]
        shown = (np.flatnonzero(has_tag(part.segment) & part.live & (part.segment.kinds == 3)) for part in parts)
        examples = [
            (one, row) for one, rows in zip(segments, shown, strict=True) for row in rows[:MAX_EXAMPLES].tolist()
        ]
        if examples:
            centre = _centre("image", examples, snapshot)
            clauses.append(replace(centre, words=content_words(tag), rankers=NEW_TAG, languages=snapshot.languages))
            if not (lexicon and tag.islower() and all(map(lexicon.is_ordinary, tag.split()))):
                text = f"{text[: typed[0].start]} {text[typed[-1].stop :]}"
    return " ".join(text.split()), clauses


def _centres(addresses: Sequence[Address], snapshot: Snapshot, weight: float) -> list[Clause]:
    """One clause for the centre of the pictures among these documents, and one for that of the texts."""
    groups: dict[str, list[tuple[Segment, int]]] = {}
    for number, row in addresses:
        segment = snapshot.parts[number].segment
        record = segment.record(row)
        groups.setdefault("image" if record.is_a_picture or not record.text else "text", []).append((segment, row))
    return [
        replace(_centre(kind, members, snapshot), weight=weight * len(members) / len(addresses))
        for kind, members in groups.items()
    ]


def _centre(kind: str, members: list[tuple[Segment, int]], snapshot: Snapshot) -> Clause:
    vector, passage = _mean(members, "pictures" if kind == "image" else "captions"), _mean(members, "passages")
    clause = vector_clause(kind, vector, passage, _mean(members, "latent"), snapshot.models)
    if kind == "image":
        return clause
    said = Counter(
        word for segment, row in members for word in content_words(segment.record(row).text[:READ_CHARACTERS])
    )
    words = [word for word, _ in said.most_common(TELLING_WORDS)]
    return replace(clause, words=words, length=max(len(words), 1), languages=snapshot.languages)


def _mean(members: list[tuple[Segment, int]], vectors: str) -> Array | None:
    each = [own.mean(axis=0) for segment, row in members if len(own := getattr(segment, vectors).of_document(row))]
    return unit(np.mean(each, axis=0)) if each else None
