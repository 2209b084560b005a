"""Texts and pictures as clauses."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightword_engine.arrays import Array, find, largest
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.models.bundle import Models
from sightword_engine.models.tagger.vocabulary import Origin
from sightword_engine.models.visual.pictures import Pictures
from sightword_engine.models.westerveld.lsi import Lsi
from sightword_engine.text.analysis import ENGLISH, content_words, stems, term_keys
from sightword_engine.text.codes import codes
from sightword_query.clauses import Clause, QueryVector, Subject
from sightword_query.request.encoders import QueryEncoders
from sightword_query.request.taught import stop_words, taught_words, without, word_count

MAX_QUERY_TERMS = 1024
LOOK_WEIGHT = 0.7  # of a picture beside words
SUBJECT_WORDS, LIKELY = 8, 0.1
FULL_SUBJECT = 2  # sure words, from which the subject counts in full


def text_clause(text: str, encoders: QueryEncoders, models: Models, languages: Sequence[str] = (ENGLISH,)) -> Clause:
    """A text. Where `encoders` give no vector, the `embedding` signal says nothing of it."""
    skipped = stop_words(text, languages)
    words, taught = content_words(text, skipped)[:MAX_QUERY_TERMS], taught_words(text, models.words)
    names, tags = (
        [word for word in taught if word.is_own_name],
        [word for word in taught if word.is_own_name or word.is_tag],
    )
    rest = without(text, names)
    only_names = bool(names) and not word_count(rest, skipped)
    vector, passage = (None, None) if only_names else (encoders.text(rest), encoders.passage(rest))
    latent = _folded(words, languages, models.lsi) if models.lsi else None
    vectors = _plain(vector), _whitened("text", vector, passage, models), _plain(latent)
    words += (typed := codes(text)[:MAX_QUERY_TERMS])
    pieces = sum(word_count(code, skipped) - 1 for code in typed)  # a code counts as one word
    length = max(1, word_count(without(text, tags), skipped) + len(tags) - pieces)
    clause = Clause("text", *vectors, words, taught, length, only_names, passage=_plain(passage), languages=languages)
    return replace(clause, ordinary=set(filter(encoders.is_ordinary, words)))


def image_clause(encoding: PictureEncoding, encoders: QueryEncoders, models: Models) -> Clause:
    """A picture."""
    vector, latent = encoding.vector.astype("f4"), None
    if models.lsi and models.codebook:
        latent = models.lsi.fold_visual_terms(*Pictures.of([encoding], models.codebook).visual_terms())
    return vector_clause("image", vector, encoders.picture_as_passage(encoding), latent, models)


def mixed_clauses(encoding: PictureEncoding, tags: list[str], encoders: QueryEncoders, models: Models) -> list[Clause]:
    """A picture beside words. The better the collection can name its subject, the less its look counts."""
    subject = _subject_of(encoding, tags, models)
    strength = min(1, sum(subject.values()) / FULL_SUBJECT)
    look = replace(image_clause(encoding, encoders, models), weight=LOOK_WEIGHT * (1 - strength / 2))
    return [
        look,
        Clause("subject", None, {}, None, [], [], weight=strength, subject=subject),
    ][: 1 + bool(subject)]


def vector_clause(
    kind: str, vector: Array | None, passage: Array | None, latent: Array | None, models: Models
) -> Clause:
    """A clause without words."""
    return Clause(
        kind, _plain(vector), _whitened(kind, vector, passage, models), _plain(latent), [], [], passage=_plain(passage)
    )


def _folded(words: list[str], languages: Sequence[str], lsi: Lsi) -> Array:
    """A word stands for those of its stems that the space has, or else for one that it lacks."""
    keys = (term_keys(stems(word, languages)) for word in words)
    chosen = (own[known] if (known := find(lsi.words, own) >= 0).any() else own[:1] for own in keys)
    return lsi.fold_words(np.concatenate([term_keys([]), *chosen]))


def _plain(vector: Array | None) -> QueryVector | None:
    return QueryVector(vector) if vector is not None and vector.any() else None


def _whitened(kind: str, vector: Array | None, passage: Array | None, models: Models) -> dict[str, QueryVector]:
    each = {"captions": (vector, models.caption_whitening), "passages": (passage, models.passage_whitening)}
    each = {"pictures": (vector, models.picture_whitening)} if kind == "image" else each
    return {name: QueryVector(by.direction(own), by.mean) for name, (own, by) in each.items() if by and own is not None}


def _subject_of(picture: PictureEncoding, tags: Sequence[str], models: Models) -> Subject:
    """The tags that a picture has, or seems to deserve."""
    if not (models.words and models.codebook):
        return {}
    words = models.words
    seen = words.probabilities(words.scores(Pictures.of([picture], models.codebook), models.codebook))[0]
    seen[[word for tag in tags for word in words.vocabulary.found_in(tag)]] = 1
    seen *= words.facts.reliability * (words.vocabulary.origins <= Origin.NAME)
    return {word: float(seen[word]) for word in largest(seen, SUBJECT_WORDS).tolist() if seen[word] >= LIKELY}
