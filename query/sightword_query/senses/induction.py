"""Senses that WordNet lacks, found by clustering the documents that have the word."""

from collections import Counter
from dataclasses import replace

import numpy as np

from sightword_engine.arrays import Array, unit
from sightword_engine.text.analysis import STOP_WORDS, stem, terms, words
from sightword_query.senses.documents import Documents
from sightword_query.senses.inventory import Candidate, Encode, Inventory, without

# Likeness is in units of the spread between unrelated things: 0 for those, about 3 within one sense.
PICTURE_USUAL, PICTURE_UNIT, TEXT_UNIT, CROSS_UNIT = 0.5, 0.08, 0.1, 0.035
LATENT_UNIT = 0.25
MIN_GAP = 1.6  # between the likeness within two clusters and across them
MAX_ACROSS = 3
MIN_DOCUMENTS, MIN_SHARE = 2, 0.1
MAX_SENSES = 4
MISFIT = 0.03  # by how much the bare word must fit a cluster's pictures better than any known sense does
RECOGNISED = 0.07  # the cosine from which the encoder sees the bare word in a picture at all
TEXT_MISFIT = 0.15  # by how much a known sense must fit another cluster's texts better
TELLING_WORDS = 4
LOOK_WEIGHT = 0.3  # of a cluster's own pictures, beside its description


def likeness(documents: Documents, inventory: Inventory) -> Array:
    """Between each two documents: by their pictures, by a picture and a short text, or else by their passages."""
    pictures, passages = documents.vectors("pictures"), documents.vectors("passages")
    pictured, result = np.count_nonzero(pictures, axis=1) > 0, np.zeros((len(documents),) * 2, "f4")
    if passages.size and inventory.vector is not None:
        passages = _beyond(inventory.vector, passages)
        result = passages @ passages.T / TEXT_UNIT
    elif (latent := documents.vectors("latent")).size:
        result = latent @ latent.T / LATENT_UNIT
    crossed = np.zeros(result.shape, bool)
    if pictured.any() and inventory.look is not None and (captions := documents.vectors("captions")).size:
        across = pictures @ _beyond(inventory.look, captions).T / CROSS_UNIT
        crossed = pictured[:, None] & ~pictured & captions.any(axis=1)
        result = np.where(crossed, across, np.where(crossed.T, across.T, result))
    both = pictured[:, None] & pictured
    result = np.where(both, (pictures @ pictures.T - PICTURE_USUAL) / PICTURE_UNIT, result)
    # The three measures differ in level, which alone would part the pictures from the texts.
    measures, apart = 2 * both + (crossed | crossed.T), ~np.eye(len(documents), dtype=bool)
    overall = result[apart].mean() if apart.any() else 0
    for measure in np.flatnonzero(np.bincount(measures[apart])):
        result[measures == measure] += overall - result[apart & (measures == measure)].mean()
    return result


def _beyond(word: Array, texts: Array) -> Array:
    """What texts say besides a word. Zero for one that is the bare word."""
    beyond: Array = without(word, texts) * (np.abs(texts @ word) < 0.98)[:, None]
    return beyond


def _lie_apart(likenesses: Array, first: Array, second: Array) -> bool:
    """Whether two sets of documents are about different things."""
    across = likenesses[np.ix_(first, second)].mean()
    within = [
        likenesses[np.ix_(side, side)][~np.eye(len(side), dtype=bool)].mean()
        for side in (first, second)
        if len(side) > 1
    ]
    return bool(across <= MAX_ACROSS and (not within or np.mean(within) - across >= MIN_GAP))


def with_induced_senses(inventory: Inventory, documents: Documents, encode: Encode, *, is_own_name: bool) -> Inventory:
    """Add a sense for each cluster that no known sense fits. A name that the collection taught fits none."""
    clusters = _clusters(likeness(documents, inventory), np.arange(len(documents)), MAX_SENSES)
    novel = _misfits(inventory, documents, clusters, is_own_name) if len(inventory) else clusters
    if not novel:
        return inventory
    telling = [_telling_words(inventory.word, documents, members) for members in novel]
    described = encode([f"{inventory.word}: {', '.join(own)}" if own else inventory.word for own in telling])
    pictures = documents.vectors("pictures")
    induced = []
    for number, (members, own, (vector, look)) in enumerate(zip(novel, telling, described, strict=True)):
        name = f"{'_'.join(words(inventory.word))}.{'-'.join(own[:2]) or number + 1}"
        gloss = (
            f"in this collection, with {', '.join(own)}"
            if own
            else f"in this collection, like {documents.records[members[0]].document.id}"
        )
        candidate = Candidate(name, gloss, frozenset(map(stem, own)), len(members), 0, None, vector)
        induced.append(replace(candidate, look=_look(look, pictures, members)))
    return replace(inventory, candidates=inventory.candidates + induced)


def _clusters(likenesses: Array, members: Array, limit: int) -> list[Array]:
    """Halve along the strongest contrast, for as long as the halves lie apart."""
    smallest = max(MIN_DOCUMENTS, MIN_SHARE * len(likenesses))
    if limit < 2 or len(members) < 2 * smallest:
        return [members]
    own = likenesses[np.ix_(members, members)]
    np.fill_diagonal(own, np.sort(own, axis=1)[:, -2])  # a document is as like itself as like its nearest
    centred = own - own.mean(axis=0) - own.mean(axis=1, keepdims=True) + own.mean()
    side = np.linalg.eigh(centred)[1][:, -1] > 0
    halves = sorted([members[side], members[~side]], key=lambda half: (-len(half), half[:1].tolist()))
    if len(halves[1]) < smallest or not _lie_apart(likenesses, *halves):
        return [members]
    return [cluster for half in halves for cluster in _clusters(likenesses, half, limit // 2)]


def _misfits(inventory: Inventory, documents: Documents, clusters: list[Array], is_own_name: bool) -> list[Array]:
    looks = documents.cosines("pictures", [inventory.look, *(one.look for one in inventory.candidates)])
    reads, novel = _text_fits(inventory, documents, clusters), []
    for members, own in zip(clusters, reads, strict=True):
        seen = looks[members][~np.isnan(looks[members, 0])]
        if len(seen) >= max(MIN_DOCUMENTS, len(members) / 2):
            word, *senses = seen.mean(axis=0)
            misfit = is_own_name or word >= max(np.nanmax(senses) + MISFIT, RECOGNISED)
        else:
            misfit = reads[:, own.argmax()].max() - own.max() >= TEXT_MISFIT
        if misfit:
            novel.append(members)
    return novel


def _text_fits(inventory: Inventory, documents: Documents, clusters: list[Array]) -> Array:
    """The mean cosine of each cluster's passages to each sense that the text model has read."""
    passages, directions = documents.vectors("passages"), [one for one in inventory.text_directions if one is not None]
    if not (passages.size and directions):
        return np.zeros((len(clusters), 1))
    cosines = without(inventory.vector, passages) @ np.stack(directions).T
    return np.stack([cosines[members].mean(axis=0) for members in clusters])


def _telling_words(word: str, documents: Documents, members: Array) -> list[str]:
    """Those that most documents of the cluster have, and few of the others."""
    skipped = set(terms(word))
    spellings: dict[str, str] = {}
    inside, outside = Counter[str](), Counter[str]()
    for is_member, text in zip(np.isin(np.arange(len(documents)), members), documents.texts, strict=True):
        own = {stem(part): part for part in words(text) if part not in STOP_WORDS and part.isalpha()}
        (inside if is_member else outside).update(term for term in own if term not in skipped)
        spellings |= own
    lead = {
        term: count / len(members) - outside[term] / max(len(documents) - len(members), 1)
        for term, count in inside.items()
    }
    return [spellings[term] for term in sorted(lead, key=lambda term: -lead[term])[:TELLING_WORDS] if lead[term] > 0]


def _look(description: Array | None, pictures: Array, members: Array) -> Array | None:
    """The description, turned toward the cluster's pictures and away from the others'."""
    pictured, inside = pictures.any(axis=1), np.isin(np.arange(len(pictures)), members)
    if not (pictured & inside).any():
        return description
    own, others = pictures[pictured & inside].mean(axis=0), pictures[pictured & ~inside]
    if len(others):
        middle = unit(own + others.mean(axis=0))  # left out, so that a picture between the two scores zero
        contrast = own - others.mean(axis=0)
        contrast -= (contrast @ middle) * middle
    else:
        contrast = own / 4
    look: Array = LOOK_WEIGHT * contrast + (0 if description is None else description)
    return look
