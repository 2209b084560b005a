"""The `embedding` signal: the encoder's cosine with a document's best picture, and with its best passage."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from sightword_engine.arrays import Array, unit
from sightword_engine.encoders.base import MEANING, Encoder, PictureEncoding
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.models.bundle import Models
from sightword_query.clauses import Clause, Features
from sightword_query.retrieval.candidates import CENTRED_PRIOR, Candidates, moments, or_zero
from sightword_query.retrieval.scan import Scan
from sightword_query.signals.base import Signal, Terms, by_length

# The mean and spread of cosines between unrelated things, by the kinds of the clause and of the vectors.
PRIOR = {
    ("text", "pictures"): (0.0, 0.035),
    ("text", "passages"): (0.55, 0.1),
    ("image", "pictures"): (0.5, 0.08),
    ("image", "passages"): (0.0, 0.035),
}
OWN_KIND = {"text": "passages", "image": "pictures"}
NEAR_COPY = 0.92  # the cosine from which two pictures are more than alike

PICTURE = ["picture", "picture_raw", "wordy*picture_rarity", "brief*picture"]
PASSAGE = ["short*passage", "short*passage_raw", "long*beyond_lsi*passage", "long*beyond_lsi*passage_raw"]
FOR_IMAGE = {
    "has_picture": ["picture", "picture_raw", "copy"],
    "has_text": ["passage", "passage_raw", "passage_rarity"],
}


class Embedding(Signal):
    """Each cosine is standardised over the collection, and kept raw as well."""

    name, vectors = "embedding", ("pictures", "passages")
    features, signed = (
        ("picture", "picture_raw", "passage", "passage_raw", "copy"),
        ("brief*picture", "brief*short*passage"),
    )
    together: ClassVar[Terms] = {
        "text": {"has_picture": PICTURE, "has_text": [*PASSAGE, "brief*short*passage"]},
        "image": FOR_IMAGE,
    }
    alone: ClassVar[Terms] = {
        "text": {"has_picture": PICTURE, "has_text": by_length("passage", "passage_raw")},
        "image": FOR_IMAGE,
    }

    def compute(self, candidates: Candidates) -> Features:
        clause, features = self.clause, {}
        for name, vectors in (("picture", "pictures"), ("passage", "passages")):
            is_own_kind, prior = vectors == OWN_KIND[clause.kind], PRIOR[clause.kind, vectors]
            whitened = clause.whitened if is_own_kind else None
            cosines, background = candidates.measured(vectors, whitened or clause.plain)
            mean, spread = moments(background, candidates.background.weights, *(CENTRED_PRIOR if whitened else prior))
            plain = candidates.cosines(vectors, clause.plain) if whitened else cosines
            features[name] = or_zero(cosines - mean) / spread
            features[f"{name}_raw"] = or_zero(plain - prior[0]) / prior[1]
            features[f"{name}_rarity"] = candidates.static_features[f"{name}_hubness"] / -spread
            if is_own_kind:
                features["copy"] = np.fmax(plain - NEAR_COPY, 0) / (1 - NEAR_COPY)
        return features

    def propose(self, scan: Scan) -> Iterator[Array]:
        for name in self.vectors:
            is_own_kind = name == OWN_KIND[self.clause.kind]
            if query := (is_own_kind and self.clause.whitened) or self.clause.plain:
                yield scan.nearest(name, query.direction, is_own_kind=is_own_kind)

    @staticmethod
    def propose_jointly(clauses: Sequence[Clause], scan: Scan) -> Iterator[Array]:
        encoded = [(clause, clause.plain) for clause in clauses if clause.plain]
        for name in Embedding.vectors if len(encoded) > 1 else ():
            for avoidance in (0.3, 0.8)[: 1 + any(clause.weight < 0 for clause in clauses)]:
                blend = [
                    max(clause.weight, avoidance * clause.weight) / PRIOR[clause.kind, name][1] * plain.direction
                    for clause, plain in encoded
                ]
                yield scan.nearest(name, np.sum(blend, axis=0), times=len(encoded))

    def region_scores(self, picture: PictureEncoding, models: Models, encoder: Encoder) -> list[Array]:
        if not (self.clause.plain and isinstance(encoder, Siglip)):
            return []
        meanings = unit(picture.regions[:, MEANING].astype("f4"))
        return [meanings @ unit(encoder.in_region_space(self.clause.plain.direction))]
