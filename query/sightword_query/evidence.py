"""What each signal says of each document, standardised so that fusion can weigh it."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array
from sightword_query.blocks import Block
from sightword_query.cues import Cue, Probe
from sightword_query.lexical import Columns

# Mean and spread of cosines between unrelated things. They steady the statistics of a small collection.
USUAL = {
    ("text", "pictures"): (0.0, 0.035),
    ("text", "passages"): (0.55, 0.1),
    ("image", "pictures"): (0.5, 0.08),
    ("image", "passages"): (0.0, 0.035),
}
USUAL_CENTRED = (0.0, 0.1)
WELL_EXPRESSED = 0.6  # the length of a query in the LSI space
NEAR_COPY = 0.92  # the cosine from which two pictures are more than alike
OWN_KIND = {"text": "passages", "image": "pictures"}
USUAL_WEIGHT = 4  # in documents
SHORT_TEXT, LONG_TEXT = 20, 80  # terms: a caption, and an article


class Candidates:
    """The blocks that a query scores, end to end. Statistics are those of the `standing` ones, by default these."""

    def __init__(self, blocks: list[Block], collection_size: int, standing: "Candidates | None" = None) -> None:
        self.blocks, self.collection_size, self._standing = blocks, collection_size, standing
        self.weights = _join(block.weights for block in blocks)
        self.rows = _join(block.rows for block in blocks)
        self.parts = _join(np.full(len(block.rows), block.number) for block in blocks)

    def column(self, name: str) -> Array:
        """One of a segment's values for each candidate."""
        return _join(getattr(block.segment, name)[block.rows] for block in self.blocks)

    def cosines(self, vectors: str, probe: Probe | None) -> Array:
        """Each candidate's best cosine among its `pictures`, `passages` or `latent` vectors, or NaN."""
        return _join(getattr(block, vectors).best(probe) for block in self.blocks)

    def measured(self, vectors: str, probe: Probe | None) -> tuple[Array, Array]:
        """Those, and the same for the standing blocks."""
        blocks = dict.fromkeys([*self.blocks, *self.standing.blocks])
        best = {block: getattr(block, vectors).best(probe) for block in blocks}
        return _join(best[block] for block in self.blocks), _join(best[block] for block in self.standing.blocks)

    @property
    def standing(self) -> "Candidates":
        """The documents that stand for the collection."""
        return self._standing or self

    @cached_property
    def traits(self) -> dict[str, Array]:
        """What does not depend on the query."""
        lengths = self.column("lengths")
        long = (np.log(np.maximum(lengths, 1) / SHORT_TEXT) / np.log(LONG_TEXT / SHORT_TEXT)).clip(0, 1).astype("f4")
        has_picture, has_text = (self.column("kinds") & 1).astype(bool), lengths > 0
        return {
            "has_picture": has_picture,
            "has_text": has_text,
            "has_both": has_picture & has_text,
            "bare": ~has_text,
            "long": long,
            "short": 1 - long,
            "size": np.log(np.array(self.collection_size / 1000, "f4")),
            "picture_hubness": self.column("picture_hubness"),
            "passage_hubness": self.column("passage_hubness"),
        }


def gather(cue: Cue, candidates: Candidates, matches: list[Columns]) -> dict[str, Array]:
    """Named columns, with a value for each candidate or one for all: zero where a signal has nothing to say.

    `matches` are what the postings say of each block.
    """
    evidence = candidates.traits | {name: _join(columns[name] for columns in matches) for name in matches[0]}
    if cue.subject:
        return evidence | {"has_any": np.ones(len(candidates.rows), bool)}
    evidence["brief"] = np.array(1 / cue.length, "f4")
    evidence["wordy"] = 1 - evidence["brief"]
    if cue.liked:
        nearest = [
            np.max(own, axis=0)
            for own in zip(*(candidates.measured("pictures", one) for one in cue.liked), strict=True)
        ]
        evidence["lift"] = _or_zero(nearest[0] - np.nanmean(nearest[1]))
    return evidence | _embedding(cue, candidates) | _lsi(cue, candidates) | _words(cue, evidence)


def _embedding(cue: Cue, candidates: Candidates) -> dict[str, Array]:
    evidence = {"has_embedding": np.zeros(len(candidates.rows), bool)}
    for name, vectors in (("picture", "pictures"), ("passage", "passages")):
        is_own_kind, usual = vectors == OWN_KIND[cue.kind], USUAL[cue.kind, vectors]
        whitened = cue.whitened if is_own_kind else None
        cosines, standing = candidates.measured(vectors, whitened or cue.plain)
        mean, spread = _statistics(standing, candidates.standing.weights, *(USUAL_CENTRED if whitened else usual))
        plain = candidates.cosines(vectors, cue.plain) if whitened else cosines
        evidence["has_embedding"] |= ~np.isnan(plain)
        evidence[name] = _or_zero(cosines - mean) / spread
        evidence[f"{name}_raw"] = _or_zero(plain - usual[0]) / usual[1]
        evidence[f"{name}_rarity"] = candidates.traits[f"{name}_hubness"] / -spread
        if is_own_kind:
            evidence["copy"] = np.fmax(plain - NEAR_COPY, 0) / (1 - NEAR_COPY)
    return evidence


def _lsi(cue: Cue, candidates: Candidates) -> dict[str, Array]:
    """A bare picture is placed by its visual terms alone, so it is measured against other bare pictures."""
    (cosines, standing), weights = candidates.measured("latent", cue.latent), candidates.standing.weights
    expressed = float(np.linalg.norm(cue.latent.direction)) if cue.latent else 1
    sides = (weights * candidates.standing.traits[side] for side in ("has_text", "bare"))
    statistics = (_statistics(standing / expressed, own, *USUAL_CENTRED) for own in sides)
    scores = [(cosines / expressed - mean) / spread for mean, spread in statistics]
    return {
        "has_lsi": ~np.isnan(cosines),
        "lsi": _or_zero(np.where(candidates.traits["has_text"], *scores)),
        "lsi_raw": 10 * _or_zero(cosines),
        # Where LSI can express a query, it reads articles better than the encoder, which keeps a fifth of its say.
        "beyond_lsi": np.array(1 - 0.8 * min(expressed / WELL_EXPRESSED, 1) if cue.latent else 1, "f4"),
    }


def _words(cue: Cue, found: Columns) -> dict[str, Array]:
    return {
        "has_lexical": (found["bm25"] > 0) | (found["name_share"] > 0),
        "has_taught": found["has_picture"] & bool(cue.taught),
        "bm25": np.sqrt(found["bm25"]),
        "bm25_of_best": found["bm25"] / found["bm25"].max(initial=1e-9),
        "all_words": np.square(np.square(found["text_share"])),
        "all_names": np.square(np.square(found["name_share"])),
        # How much of the query the collection has taught, and how much of it means nothing to the encoder.
        "taught_share": np.array(min(1, sum(word.reliability for word in cue.taught) / cue.length), "f4"),
        "tag_share": np.array(cue.tag_share, "f4"),
        "only_names": np.array(cue.only_names, "f4"),
        "names": np.array(min(2, sum(word.novelty for word in cue.taught if word.is_own_name)), "f4"),
    }


def _statistics(cosines: Array, weights: Array, usual_mean: float, usual_spread: float) -> tuple[float, float]:
    """The mean and the spread, over the documents that have a value."""
    known = ~np.isnan(cosines)
    weights, offsets = weights[known], cosines[known] - usual_mean
    total = float(weights.sum()) + USUAL_WEIGHT
    shift = float(np.vecdot(weights, offsets)) / total
    variance = (float(np.vecdot(weights, np.square(offsets - shift))) + USUAL_WEIGHT * usual_spread**2) / total
    return usual_mean + shift, max(variance**0.5, usual_spread / 4)


def _or_zero(values: Array) -> Array:
    return np.where(np.isnan(values), 0, values)


def _join(parts: Iterable[Array]) -> Array:
    first, *rest = parts
    return np.concatenate([first, *rest]) if rest else first
