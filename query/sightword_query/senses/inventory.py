"""The senses that a word may have."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

from sightword_engine.arrays import Array, unit
from sightword_engine.text.analysis import content_terms, stem, terms, words
from sightword_engine.wordnet import Synset, WordNet

MAX_ENCODED = 8  # senses of one word that the models are asked about, which bounds the cost of its first use
MAX_HYPONYMS = 40
SAME_LOOK, RELATED_LOOK = 0.93, 0.88  # cosines between two senses' descriptions, in the space of the pictures
SAME_TEXT, RELATED_TEXT = 0.6, 0.45  # and in that of the passages, less the word itself
THINGS = ("animal", "artifact", "food", "object", "body", "substance", "location", "plant")


class Encoded(NamedTuple):
    """A text's unit vectors. Each is None where its model is not at hand."""

    vector: Array | None = None  # in the space of the passages
    look: Array | None = None  # in that of the pictures


Encode = Callable[[list[str]], list[Encoded]]


@dataclass(frozen=True)
class Candidate:
    """One sense, from WordNet or induced from the collection."""

    name: str
    gloss: str
    signature: frozenset[str]  # terms that speak for it
    count: float  # how often it was seen
    rank: int
    synset: Synset | None = None
    vector: Array | None = field(default=None, compare=False)  # of its description, to score passages
    look: Array | None = field(default=None, compare=False)  # and to score pictures

    @property
    def traits(self) -> dict[str, float]:
        """What is known of it before any features."""
        synset = self.synset
        is_thing = not synset or (synset.physical and synset.category in THINGS)
        return {
            "log_count": float(np.log1p(self.count)),
            "log_rank": float(np.log1p(self.rank)),
            "instance": bool(synset and synset.instance),
            "thing": is_thing,
            "subject": not synset or synset.category in THINGS[:3],  # what people take pictures of
        }


@dataclass(frozen=True)
class Inventory:
    """A word, its own `Encoded` vectors, and its candidates."""

    word: str
    vector: Array | None
    look: Array | None
    candidates: list[Candidate]

    def __len__(self) -> int:
        return len(self.candidates)

    @cached_property
    def names(self) -> list[str]:
        """Of the candidates."""
        return [candidate.name for candidate in self.candidates]

    @cached_property
    def traits(self) -> dict[str, Array]:
        """Each trait, for every candidate."""
        each = [candidate.traits for candidate in self.candidates]
        return {name: np.array([traits[name] for traits in each], "f4") for name in each[0]}

    @cached_property
    def text_directions(self) -> list[Array | None]:
        """Each description less the word itself, so that the bare word speaks for no sense."""
        return [None if one.vector is None else without(self.vector, one.vector) for one in self.candidates]

    @cached_property
    def telling_terms(self) -> list[dict[str, float]]:
        """Each signature, with a term that several senses share counting for less."""
        shared = Counter(term for candidate in self.candidates for term in candidate.signature)
        own = set(terms(self.word))
        return [{term: 1 / shared[term] for term in candidate.signature - own} for candidate in self.candidates]

    @cached_property
    def groups(self) -> Array:
        """A label for each candidate. Senses that no picture could tell apart share one."""
        labels = np.arange(len(self))
        for later in range(len(self)):
            twin = next((n for n in np.unique(labels[:later]) if self._are_twins(n, later)), later)
            labels[later] = twin
        return labels

    @cached_property
    def close(self) -> Array:
        """Whether each two senses are so near that a user would not want one without the other."""
        numbers = range(len(self))
        near = [[self._resemble(first, second, loosely=True) for second in numbers] for first in numbers]
        close: Array = np.array(near) | (self.groups[:, None] == self.groups)
        return close

    def _are_twins(self, first: int, second: int) -> bool:
        one, other = self.candidates[first].synset, self.candidates[second].synset
        if not (one and other):
            return False
        related = one.name == other.parent or other.name == one.parent
        unseen = not (one.physical or other.physical)
        return self._resemble(first, second, loosely=related or unseen)

    def _resemble(self, first: int, second: int, *, loosely: bool) -> bool:
        """Whether two of WordNet's senses are described alike: by their looks, or failing those by their texts."""
        one, other = self.candidates[first], self.candidates[second]
        if not (one.synset and other.synset):
            return False
        if one.look is not None and other.look is not None:
            return bool(one.look @ other.look >= (RELATED_LOOK if loosely else SAME_LOOK))
        a, b = self.text_directions[first], self.text_directions[second]
        return a is not None and b is not None and bool(a @ b >= (RELATED_TEXT if loosely else SAME_TEXT))


def without(word: Array | None, vectors: Array) -> Array:
    """Unit vectors, once the direction of a word is taken out."""
    assert word is not None
    return unit(vectors - (vectors @ word)[..., None] * word)


def noun_senses(word: str, wordnet: WordNet | None) -> list[tuple[Synset, int]]:
    """WordNet's senses of a noun in any form: "bats", "mice", "baseball bats". Each comes with its count."""
    if wordnet is None:
        return []
    parts = words(word)
    joints = product(" -", repeat=len(parts) - 1) if 0 < len(parts) <= 4 else ()  # "hot-air balloon"
    joined = ("".join(part + joint for part, joint in zip(parts, (*own, ""), strict=True)) for own in joints)
    spellings = dict.fromkeys([word.strip().lower().replace("_", " "), *joined, "".join(parts)])
    for spelling in spellings:
        lemmas = wordnet.base_forms(spelling, "n")
        found = {
            synset.name: (synset, count)
            for lemma in sorted(lemmas, key=lambda lemma: -lemmas[lemma])
            for synset, count in wordnet.senses(lemma)
        }
        if found:
            return list(found.values())
    return []


def wordnet_inventory(word: str, wordnet: WordNet | None, encode: Encode, wanted: str | None = None) -> Inventory:
    """The models read the likeliest senses, things first, and the `wanted` one in any case."""
    senses = noun_senses(word, wordnet)
    order = sorted(
        range(len(senses)),
        key=lambda n: (senses[n][0].name != wanted, n > 0, senses[n][0].instance, senses[n][0].category not in THINGS),
    )
    read = order[:MAX_ENCODED]
    own, *described = encode([word, *(f"{senses[n][0].lemmas[0]}: {senses[n][0].gloss}" for n in read)])
    by_rank = defaultdict(Encoded, zip(read, described, strict=True))
    candidates = [
        Candidate(synset.name, synset.gloss, _signature(synset, wordnet), count, rank, synset, *by_rank[rank])
        for rank, (synset, count) in enumerate(senses)
        if wordnet
    ]
    return Inventory(word, *own, candidates)


def named_by_compound(inventory: Inventory, context: Sequence[str], wordnet: WordNet | None) -> Array:
    """Which senses a compound in `context`, like "baseball bat", is a kind of, or else is in a category with."""
    head, named = terms(inventory.word), np.zeros(len(inventory), bool)
    for pair in pairwise(context):
        for synset, _ in noun_senses(" ".join(pair), wordnet)[:1] if [stem(pair[1])] == head else ():
            parent = wordnet.synset(synset.parent) if wordnet else None
            kin = np.isin(inventory.names, [synset.name, synset.parent, parent.parent if parent else ""])
            alike = [  # but a "cricket bat" is not a baseball bat
                bool(
                    one.synset
                    and one.synset.category == synset.category
                    and not any(" " in lemma for lemma in one.synset.lemmas)
                )
                for one in inventory.candidates
            ]
            named |= kin if kin.any() else np.array(alike)
    return named.astype("f4")


def _signature(synset: Synset, wordnet: WordNet) -> frozenset[str]:
    """The words of its gloss, and the names of itself, its hypernym and its hyponyms."""
    parent = wordnet.synset(synset.parent)
    relatives = [synset, *([parent] if parent else []), *wordnet.children(synset.name)[:MAX_HYPONYMS]]
    return frozenset(content_terms(" ".join([synset.gloss, *(lemma for one in relatives for lemma in one.lemmas[:3])])))
