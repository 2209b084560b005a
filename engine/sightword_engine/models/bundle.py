"""Everything that is fitted on a collection."""

from dataclasses import dataclass, replace

from sightword_engine.models.tagger.word_models import WordModels
from sightword_engine.models.vectors.hubness import Hubness
from sightword_engine.models.vectors.whitening import Whitening
from sightword_engine.models.visual.codebook import Codebook
from sightword_engine.models.westerveld.lsi import Lsi


@dataclass(frozen=True)
class Models:
    """A model is None until the collection has what it needs."""

    codebook: Codebook | None = None
    lsi: Lsi | None = None
    picture_hubness: Hubness | None = None
    caption_hubness: Hubness | None = None
    picture_whitening: Whitening | None = None
    caption_whitening: Whitening | None = None
    passage_whitening: Whitening | None = None
    words: WordModels | None = None

    def without(self, words: list[int]) -> "Models":
        """With these words of the vocabulary pruned."""
        if not (words and self.words):
            return self
        kept = self.words.facts.kept.copy()
        kept[words] = False
        facts = replace(self.words.facts, kept=kept, reliability=self.words.facts.reliability * kept)
        return replace(self, words=replace(self.words, facts=facts) if kept.any() else None)
