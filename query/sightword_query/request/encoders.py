"""The models that encode a query. Each is loaded only if the collection has something for it to find."""

from dataclasses import dataclass

from sightword_engine import wordnet
from sightword_engine.arrays import Array
from sightword_engine.documents import ImageInput
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.encoders.sentence import TextModelChoice
from sightword_query.annotation.zero_shot import suggested_nouns
from sightword_query.resources import Resources
from sightword_query.retrieval.statistics import Statistics


@dataclass(frozen=True)
class QueryEncoders:
    """With `only`, a signal that compares no embeddings is spared them."""

    resources: Resources
    statistics: Statistics
    reader: TextModelChoice | None
    only: str | None
    single_threaded: bool

    def picture(self, image: ImageInput) -> tuple[str, PictureEncoding]:
        """Its digest and its encoding."""
        return self.resources.encode_picture(image, single_threaded=self.single_threaded)

    def text(self, text: str) -> Array | None:
        """In the space of the pictures."""
        if not self._compares("pictures", "pages"):
            return None
        encoder = self.resources.encoder(single_threaded=self.single_threaded)
        return encoder.text(text) if encoder.reads_text else None

    def passage(self, text: str) -> Array | None:
        """In the space of the passages."""
        return (
            self.resources.text_model(self.reader).query(text) if self.reader and self._compares("passages") else None
        )

    def picture_as_passage(self, picture: PictureEncoding) -> Array | None:
        """A picture meets articles through the words that it suggests, as in Westerveld's dictionary."""
        if not (self.statistics.has_articles and self._compares("passages")):
            return None
        nouns = suggested_nouns(picture, self.resources)
        return self.passage(", ".join(nouns)) if nouns else None

    def is_ordinary(self, word: str) -> bool:
        """One text that has "sunset" says little about sunsets; one that has "Marek" says much about Marek.

        Until WordNet has been fetched, the ordinary words are those that are one token to the text model.
        """
        if lexicon := wordnet.compiled():
            return lexicon.is_ordinary(word)
        if not (self.reader and self.statistics.has("passages")):
            return False
        token_ids = self.resources.text_model(self.reader).token_ids
        return word.isalpha() and len(token_ids(word)) == len(token_ids("")) + 1

    def _compares(self, *vectors: str) -> bool:
        return self.only in (None, "embedding") and self.statistics.has(*vectors)
