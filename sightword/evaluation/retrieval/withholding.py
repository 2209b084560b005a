"""Choosing the words to hide from a collection, and the queries that they make."""

import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sightword_engine.arrays import Array, chunks, unit
from sightword_engine.documents import Document
from sightword_engine.store.records import Record
from sightword_engine.text.analysis import content_words, fold, words

SHARE = 0.2
MAX_PICTURES, MAX_TEXTS, MAX_TAGS = 500, 200, 200
QUERY_CHARACTERS = 300
SENTENCE_WORDS = 4  # that carry meaning, for a sentence to serve as a query
BOILERPLATE = 5  # words that more documents share, such as a camera's default caption, describe none of them
COPY = 0.95  # the cosine from which a picture is taken for an edited or resized copy of another
SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[\u3002\uff01\uff1f])|\n")
JUDGED_FOR_TAGS = "held out with tags"  # a field


@dataclass(frozen=True)
class Question:
    """Hidden words, and the ids of the documents that they should find."""

    kind: str  # "caption", "tag" or "passage"
    text: str
    answers: list[str]


@dataclass(frozen=True)
class Split:
    """A collection with some of its words taken out."""

    records: list[Record]
    questions: list[Question]
    pictures: int  # documents with pictures that lost all their words
    texts: int  # other documents that lost a title or a sentence
    copies: int  # documents that were left out, since they would give an answer away


def withhold(records: Sequence[Record], vectors: Sequence[Array]) -> Split:
    """Take the words from a fifth of the documents. `vectors` has those of each record's pictures."""
    descriptions = [_description(record.document) for record in records]
    keys = [" ".join(words(description)) for description in descriptions]
    uses = Counter(keys)
    keys = [key if uses[key] <= BOILERPLATE else "" for key in keys]
    worded = [n for n, record in enumerate(records) if record.digests and (keys[n] or record.document.tags)]
    rest = {n: _without(record, descriptions[n]) for n, record in enumerate(records) if keys[n] and not record.digests}
    pictures, texts = _some(worded, MAX_PICTURES), _some([n for n in rest if words(rest[n].text)], MAX_TEXTS)
    held = {n: _bare(records[n]) for n in pictures} | {n: rest[n] for n in texts}

    answers: dict[str, list[int]] = defaultdict(list)
    for n in filter(keys.__getitem__, held):
        answers[keys[n]].append(n)
    questions = [
        Question("caption" if records[n].digests else "passage", descriptions[n], [records[m].document.id for m in own])
        for own in answers.values()
        for n in own[:1]
    ]
    copies = (_copies(vectors, pictures) | {n for n, key in enumerate(keys) if key in answers}) - held.keys()
    kept = [held.get(n, record) for n, record in enumerate(records) if n not in copies]
    return Split(
        kept, [*questions, *_tag_questions([records[n] for n in pictures])], len(pictures), len(texts), len(copies)
    )


def _some(numbers: list[int], limit: int) -> list[int]:
    return sorted(random.Random(0).sample(numbers, min(limit, math.ceil(SHARE * len(numbers)))))


def _description(document: Document) -> str:
    """A picture's caption; otherwise a title or the first real sentence. Text read from a picture is none of these."""
    text = document.captions[0].strip() if document.captions else document.text
    if document.image is not None and 0 < len(text) <= QUERY_CHARACTERS:
        return text
    sentences = (one.strip() for one in SENTENCE_END.split(text) if len(content_words(one)) >= SENTENCE_WORDS)
    return document.title or next(sentences, "")


def _bare(record: Record) -> Record:
    """The pictures alone. The names go too, since a file is often named after its caption."""
    document = record.document
    fields = {JUDGED_FOR_TAGS: True} if document.tags else {}
    return Record(Document(document.id, document.image, images=document.images, fields=fields), record.digests)


def _without(record: Record, description: str) -> Record:
    """A text less its title and its names, and less the query wherever that is repeated."""
    repeats = re.compile(r"\s+".join(map(re.escape, description.split())), re.IGNORECASE)
    document = record.document
    tags = [tag for tag in document.tags if not repeats.search(tag)]
    return Record(Document(document.id, text=repeats.sub("", document.text).strip(), tags=tags), [])


def _copies(vectors: Sequence[Array], held: list[int]) -> set[int]:
    """The documents with a picture that is the same as a held one's, or nearly."""
    if not held:
        return set()
    owners = np.repeat(np.arange(len(vectors)), list(map(len, vectors)))
    every = unit(np.concatenate([own for own in vectors if len(own)]))
    hidden = every[np.isin(owners, held)]
    nearest = np.concatenate([(every[rows] @ hidden.T).max(axis=1) for rows in chunks(len(every))])
    return set(owners[nearest >= COPY].tolist())


def _tag_questions(held: list[Record]) -> Iterator[Question]:
    """The commonest tags. One that every tagged picture has would be no test."""
    holders: dict[str, list[str]] = defaultdict(list)
    spellings: dict[str, str] = {}
    for document in (record.document for record in held):
        for tag in document.tags:
            holders[spellings.setdefault(fold(tag), tag)].append(document.id)
    tagged = sum(bool(record.document.tags) for record in held)
    telling = [tag for tag, own in holders.items() if len(set(own)) < tagged]
    commonest = sorted(telling, key=lambda tag: -len(holders[tag]))[:MAX_TAGS]
    return (Question("tag", tag, holders[tag]) for tag in commonest)
