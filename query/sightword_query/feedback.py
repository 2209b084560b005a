"""Relevance feedback: indexed documents as cues."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightword_engine import wordnet
from sightword_engine.analysis import content_words, stem, units
from sightword_engine.arrays import Array, unit
from sightword_engine.errors import SightwordError
from sightword_engine.store.generation import Generation, Place
from sightword_engine.store.segment import Segment, id_term
from sightword_query.cues import Cue, Probe, vector_cue
from sightword_query.filters import has_value
from sightword_query.learned import taught_words

LIKE_WEIGHT, UNLIKE_WEIGHT = 1.0, -0.4
MANY = 10  # tagged pictures
LIFT, NEAREST = 4.5, 32  # log-odds for a unit of cosine to the nearest of so many right pictures
MAX_EXAMPLES = 200  # of a new tag, in a segment
# Where examples are the whole query, their like is wanted, and not the texts that would describe them.
LOOK_ALIKE = {"has_picture": {"1": -7, "size": -0.8, "picture": 1.5}}
NEW_TAG = LOOK_ALIKE | {"has_lexical": {"1": -8, "all_words": 20, "all_names": 14}}
TELLING_WORDS = 30  # of the marked texts
READ_CHARACTERS = 20_000  # of each


def place_of(id: str, generation: Generation) -> Place:
    """Where a document is, by its id or the path of its file."""
    if not (places := generation.holding(id_term(str(id))) or generation.holding(id_term(os.path.abspath(str(id))))):
        raise SightwordError(f"There is no document '{id}'. Give an id that a search has shown.")
    return places[0]


def with_feedback(
    liked: Sequence[Place], unliked: Sequence[Place], text: Cue | None, generation: Generation
) -> tuple[Cue | None, list[Cue]]:
    """The query's text, and further cues.

    Where many tagged pictures have taught the text, a few more cannot outweigh them. Right ones then only lift
    their nearest neighbours, and wrong ones say nothing new.
    """
    taught = _taught_share(text, generation) if text and (liked or unliked) else 0
    wanted = _centres(liked, generation, LIKE_WEIGHT * (1 - taught))
    if text is None and [cue.kind for cue in wanted] == ["image"]:
        wanted = [replace(wanted[0], experts=LOOK_ALIKE)]
    if text and taught:
        pictures = (generation.parts[number].segment.pictures.of_document(row)[:1] for number, row in liked[:NEAREST])
        text = replace(text, liked=[Probe(LIFT * taught * vector) for own in pictures for vector in own])
    cues = wanted + _centres(unliked, generation, UNLIKE_WEIGHT * (1 - taught))
    return text, [cue for cue in cues if cue.weight]


def _taught_share(text: Cue, generation: Generation) -> float:
    words = generation.models.words
    if not (words and text.taught) or text.only_names:
        return 0
    return text.tag_share * min(1, max(int(words.vocabulary.counts[word.number]) for word in text.taught) / MANY)


def new_tag_cues(text: str, generation: Generation) -> tuple[str, list[Cue]]:
    """Until a tag is learned, it stands for its words or the look of its pictures. A name then leaves the text."""
    cues, parts, lexicon = list[Cue](), generation.parts, wordnet.compiled()
    for tag in generation.contents.new_tags:
        own, wanted = units(text), [stem(unit.word) for unit in units(tag)]
        spans = (own[at : at + len(wanted)] for at in range(len(own)))
        typed = next((span for span in spans if [stem(unit.word) for unit in span] == wanted), None)
        if not typed or any(word.is_tag for word in taught_words(tag, generation.models.words)):
            continue
        has_tag, segments = has_value("tags", tag, parts), [part.segment for part in parts]
        shown = (np.flatnonzero(has_tag(part.segment) & part.alive & (part.segment.kinds == 3)) for part in parts)
        examples = [
            (one, row) for one, rows in zip(segments, shown, strict=True) for row in rows[:MAX_EXAMPLES].tolist()
        ]
        if examples:
            cues.append(replace(_centre("image", examples, generation), words=content_words(tag), experts=NEW_TAG))
            if not (lexicon and tag.islower() and all(map(lexicon.is_ordinary, tag.split()))):
                text = f"{text[: typed[0].start]} {text[typed[-1].stop :]}"
    return " ".join(text.split()), cues


def _centres(places: Sequence[Place], generation: Generation, weight: float) -> list[Cue]:
    """One cue for the centre of the pictures among these documents, and one for that of the texts."""
    groups: dict[str, list[tuple[Segment, int]]] = {}
    for number, row in places:
        segment = generation.parts[number].segment
        record = segment.record(row)
        groups.setdefault("image" if record.is_a_picture or not record.text else "text", []).append((segment, row))
    return [
        replace(_centre(kind, members, generation), weight=weight * len(members) / len(places))
        for kind, members in groups.items()
    ]


def _centre(kind: str, members: list[tuple[Segment, int]], generation: Generation) -> Cue:
    vector = _mean(members, "pictures" if kind == "image" else "passages")
    cue = vector_cue(kind, vector, _mean(members, "latent"), generation.models)
    if kind == "image":
        return cue
    said = Counter(
        word for segment, row in members for word in content_words(segment.record(row).text[:READ_CHARACTERS])
    )
    words = [word for word, _ in said.most_common(TELLING_WORDS)]
    return replace(cue, words=words, length=max(len(words), 1))


def _mean(members: list[tuple[Segment, int]], vectors: str) -> Array | None:
    each = [own.mean(axis=0) for segment, row in members if len(own := getattr(segment, vectors).of_document(row))]
    return unit(np.mean(each, axis=0)) if each else None
