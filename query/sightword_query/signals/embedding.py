"""The `embedding` signal: cosines with a unit's picture, its page and its passage."""

from collections.abc import Iterator, Sequence
from typing import ClassVar

import numpy as np

from sightword_engine.arrays import Array, unit
from sightword_engine.encoders.base import MEANING, Encoder, PictureEncoding
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.models.bundle import Models
from sightword_query.clauses import Clause, Features, QueryVector
from sightword_query.retrieval.candidates import CENTRED_PRIOR, Candidates, moments, or_zero
from sightword_query.retrieval.scan import Scan
from sightword_query.signals.base import Signal, Terms, by_length

# The mean and spread of cosines between unrelated things, by the kinds of the clause and of the vectors.
ACROSS, PASSAGES = (0.0, 0.035), (0.05, 0.1)
PRIOR = {
    "text": {"pictures": ACROSS, "pages": (0.03, 0.035), "captions": (0.55, 0.1), "passages": PASSAGES},
    "image": {"pictures": (0.5, 0.08), "pages": (0.4, 0.08), "captions": ACROSS, "passages": PASSAGES},
}
NEAR_COPY = 0.92  # the cosine from which two pictures are more than alike

PICTURE, PASSAGE, PAGE = (["picture", "picture_raw"], ["passage", "passage_raw"], ["page", "page_raw"])
BRIEF = ["brief*picture", "brief*picture_raw"]
FOR_TEXT = {
    "has_picture": [*PICTURE, "wordy*picture_rarity", *BRIEF],
    "has_text": [*by_length(*PASSAGE), "brief*short*passage_raw", "wordy*caption"],
    "has_page": ["page_raw", "scan*page"],
}
FOR_IMAGE = {
    "has_picture": [*PICTURE, "copy"],
    "has_text": ["caption", "caption_raw", "caption_rarity", "uncaptioned*passage", "uncaptioned*passage_raw"],
    "has_page": PAGE,
}


class Embedding(Signal):
    """Each cosine is standardised over its kind in the collection, and kept raw as well.

    A picture meets articles through the words that it suggests.
    """

    name, vectors, signed = (
        "embedding",
        ("pictures", "pages", "captions", "passages"),
        [*BRIEF, "brief*short*passage_raw"],
    )
    features = (*PICTURE, *PASSAGE, *PAGE, "caption", "caption_raw", "copy", "feedback")
    together: ClassVar[Terms] = {
        "text": FOR_TEXT | {"has_text": [*FOR_TEXT["has_text"], "long*feedback"]},
        "image": FOR_IMAGE,
    }
    alone: ClassVar[Terms] = {"text": FOR_TEXT, "image": FOR_IMAGE}
    peaks: ClassVar[Terms] = {
        "text": {
            "photo_gate": PICTURE,
            "page_gate": ["page_raw", "brief*page_raw", "picture_raw", "brief*picture_raw"],
            "caption_gate": ["passage_raw", "wordy*passage_raw"],
            "article_gate": ["passage_raw", "wordy*passage_raw"],
        },
        "image": {
            "photo_gate": PICTURE,
            "page_gate": ["page_raw", "picture_raw"],
            "caption_gate": ["caption", "caption_raw"],
            "article_gate": ["caption_raw", "passage_raw"],
        },
    }

    def compute(self, candidates: Candidates) -> Features:
        features, static = {}, candidates.static_features
        for vectors, prior in PRIOR[self.clause.kind].items():
            name, query, plain = vectors.removesuffix("s"), _query(self.clause, vectors), _plain(self.clause, vectors)
            cosines, background = candidates.measured(vectors, query)
            expected = prior if query is plain else CENTRED_PRIOR
            mean, spread = moments(background, candidates.background.weights, *expected)
            raw = cosines if query is plain else candidates.cosines(vectors, plain)
            features[name] = or_zero(cosines - mean) / spread
            features[f"{name}_raw"] = or_zero(raw - prior[0]) / prior[1]
            if f"{name}_hubness" in static:
                features[f"{name}_rarity"] = static[f"{name}_hubness"] / -spread
            if vectors == "pictures":
                features["copy"] = np.fmax(raw - NEAR_COPY, 0) / (1 - NEAR_COPY)
        return features

    def propose(self, scan: Scan) -> Iterator[Array]:
        for name, query in self._searches():
            yield scan.nearest(name, query.direction, is_own_kind=name in self.clause.whitened)

    def anchors(self, scan: Scan) -> Iterator[Array]:
        return (scan.anchors(name, query.direction) for name, query in self._searches())

    def _searches(self) -> list[tuple[str, QueryVector]]:
        """The text model finds the captions for a text."""
        clause = self.clause
        names = (name for name in self.vectors if not (name == "captions" and clause.kind == "text" and clause.passage))
        return [(name, query) for name in names if self.statistics.has(name) and (query := _query(clause, name))]

    @staticmethod
    def propose_jointly(clauses: Sequence[Clause], scan: Scan) -> Iterator[Array]:
        for name in Embedding.vectors if len(clauses) > 1 else ():
            each = ((one, _plain(one, name)) for one in clauses if name in PRIOR.get(one.kind, ()))
            encoded = [(one.weight, plain.direction / PRIOR[one.kind][name][1]) for one, plain in each if plain]
            for avoidance in (0.3, 0.8)[: 1 + any(weight < 0 for weight, _ in encoded)] if len(encoded) > 1 else ():
                blend = [max(weight, avoidance * weight) * direction for weight, direction in encoded]
                yield scan.nearest(name, np.sum(blend, axis=0), times=len(encoded))

    def region_scores(self, picture: PictureEncoding, models: Models, encoder: Encoder) -> list[Array]:
        if not (self.clause.plain and isinstance(encoder, Siglip)):
            return []
        meanings = unit(picture.regions[:, MEANING].astype("f4"))
        return [meanings @ unit(encoder.in_region_space(self.clause.plain.direction))]


def _plain(clause: Clause, vectors: str) -> QueryVector | None:
    return clause.passage if vectors == "passages" else clause.plain


def _query(clause: Clause, vectors: str) -> QueryVector | None:
    return clause.whitened.get(vectors) or _plain(clause, vectors)
