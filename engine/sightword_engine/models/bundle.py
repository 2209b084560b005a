"""Everything that is fitted on a collection."""

from dataclasses import dataclass

from sightword_engine.models.codebook import Codebook
from sightword_engine.models.hubness import Hubness
from sightword_engine.models.lsi import Lsi
from sightword_engine.models.whitening import Whitening
from sightword_engine.models.words import WordModels


@dataclass(frozen=True)
class Models:
    """A model is None until the collection has what it needs."""

    codebook: Codebook | None = None
    lsi: Lsi | None = None
    picture_hubness: Hubness | None = None
    passage_hubness: Hubness | None = None
    picture_whitening: Whitening | None = None
    passage_whitening: Whitening | None = None
    words: WordModels | None = None
