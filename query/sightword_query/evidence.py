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
    """The blocks that a query scores, end to end."""

    def __init__(self, blocks: list[Block], collection_size: int) -> None:
        self.blocks, self.collection_size = blocks, collection_size
        self.weights = _join(block.weights for block in blocks)
        self.rows = _join(block.rows for block in blocks)
        self.parts = _join(np.full(len(block.rows), block.number) for block in blocks)

    def column(self, name: str) -> Array:
        """One of a segment's values for each candidate."""
        return _join(getattr(block.segment, name)[block.rows] for block in self.blocks)

    def cosines(self, vectors: str, probe: Probe | None) -> Array:
        """Each candidate's best cosine among its `pictures`, `passages` or `latent` vectors, or NaN."""
        return _join(getattr(block, vectors).best(probe) for block in self.blocks)

    @cached_property
    def traits(self) -> dict[str, Array]:
        """What does not depend on the query."""
        lengths = self.column("lengths")
        long = (np.log(np.maximum(lengths, 1) / SHORT_TEXT) / np.log(LONG_TEXT / SHORT_TEXT)).clip(0, 1).astype("f4")
        has_picture, has_text = _join(block.pictures.present for block in self.blocks), lengths > 0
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
    """Named columns, with a value for each candidate or one for all: zero where a signal has nothing to say."""
    evidence = dict(candidates.traits)
    if cue.subject:
        return evidence | {"has_any": np.ones(len(candidates.rows), bool)} | _found(candidates, matches)
    evidence["brief"] = np.array(1 / cue.length, "f4")
    evidence["wordy"] = 1 - evidence["brief"]
    return evidence | _embedding(cue, candidates) | _lsi(cue, candidates) | _words(cue, candidates, matches)


def _embedding(cue: Cue, candidates: Candidates) -> dict[str, Array]:
    evidence = {"has_embedding": np.zeros(len(candidates.rows), bool)}
    for name, vectors in (("picture", "pictures"), ("passage", "passages")):
        cosines, usual = candidates.cosines(vectors, cue.plain), USUAL[cue.kind, vectors]
        evidence["has_embedding"] |= ~np.isnan(cosines)
        evidence[f"{name}_raw"] = _or_zero(cosines - usual[0]) / usual[1]
        if vectors == OWN_KIND[cue.kind]:
            evidence["copy"] = np.maximum(_or_zero(cosines) - NEAR_COPY, 0) / (1 - NEAR_COPY)
        if cue.whitened and vectors == OWN_KIND[cue.kind]:
            cosines, usual = candidates.cosines(vectors, cue.whitened), USUAL_CENTRED
        evidence[name], spread = _standardised(cosines, candidates.weights, *usual)
        evidence[f"{name}_rarity"] = -candidates.traits[f"{name}_hubness"] / spread
    return evidence


def _lsi(cue: Cue, candidates: Candidates) -> dict[str, Array]:
    """A bare picture is placed by its visual terms alone, so it is measured against other bare pictures."""
    cosines = candidates.cosines("latent", cue.latent)
    expressed = float(np.linalg.norm(cue.latent.direction)) if cue.latent else 1
    groups = (np.where(candidates.traits["has_text"] == side, cosines / expressed, np.nan) for side in (False, True))
    bare, worded = (_standardised(group, candidates.weights, *USUAL_CENTRED)[0] for group in groups)
    return {
        "has_lsi": ~np.isnan(cosines),
        "lsi": bare + worded,
        "lsi_raw": 10 * _or_zero(cosines),
        # Where LSI can express a query, it reads articles better than the encoder, which keeps a fifth of its say.
        "beyond_lsi": np.array(1 - 0.8 * min(expressed / WELL_EXPRESSED, 1) if cue.latent else 1, "f4"),
    }


def _found(candidates: Candidates, matches: list[Columns]) -> dict[str, Array]:
    return {name: _join(matches[block.number][name][block.rows] for block in candidates.blocks) for name in matches[0]}


def _words(cue: Cue, candidates: Candidates, matches: list[Columns]) -> dict[str, Array]:
    found = _found(candidates, matches)
    return found | {
        "has_lexical": (found["bm25"] > 0) | (found["name_share"] > 0),
        "has_taught": candidates.traits["has_picture"] & bool(cue.taught),
        "bm25": np.sqrt(found["bm25"]),
        "bm25_of_best": found["bm25"] / max(1e-9, *(columns["bm25"].max() for columns in matches)),
        "all_words": np.square(np.square(found["text_share"])),
        "all_names": np.square(np.square(found["name_share"])),
        # How much of the query the collection has taught, and how much of it means nothing to the encoder.
        "taught_share": np.array(min(1, sum(word.reliability for word in cue.taught) / cue.length), "f4"),
        "tag_share": np.array(cue.tag_share, "f4"),
        "only_names": np.array(cue.only_names, "f4"),
        "names": np.array(min(2, sum(word.novelty for word in cue.taught if word.is_own_name)), "f4"),
    }


def _standardised(cosines: Array, weights: Array, usual_mean: float, usual_spread: float) -> tuple[Array, float]:
    """Z-scores over the documents that have a value, and the spread."""
    weights = np.where(np.isnan(cosines), 0, weights)
    offsets = _or_zero(cosines - usual_mean)
    total = weights.sum() + USUAL_WEIGHT
    shift = np.vecdot(weights, offsets) / total
    spread = float(np.sqrt((np.vecdot(weights, np.square(offsets - shift)) + USUAL_WEIGHT * usual_spread**2) / total))
    spread = max(spread, usual_spread / 4)
    return _or_zero(cosines - (usual_mean + shift)) / spread, spread


def _or_zero(values: Array) -> Array:
    return np.where(np.isnan(values), 0, values)


def _join(parts: Iterable[Array]) -> Array:
    return np.concatenate(list(parts))
