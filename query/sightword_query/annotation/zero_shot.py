"""Annotation without learning: WordNet's common physical nouns, as the encoder sees them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from sightword_engine import wordnet
from sightword_engine.arrays import Array, largest, sigmoid, softmax, unit
from sightword_engine.encoders import FAST
from sightword_engine.encoders.base import MEANING, PictureEncoding
from sightword_engine.encoders.siglip import cache
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.io.files import cache_folder
from sightword_engine.store import packing
from sightword_engine.store.packing import Blobs
from sightword_engine.store.segments.vectors import Vectors
from sightword_engine.system.parallel import in_parallel
from sightword_engine.system.reporting import Reporter
from sightword_query.annotation.annotate import Region, Word, likeliest, regions_of
from sightword_query.resources import Resources

NOUNS = 1500
WELL_ATTESTED = 3  # times in WordNet's counts
# Log-odds that a word fits, from its standard score among a picture's words. Fitted on Corel-5K's training tags.
SLOPE, INTERCEPT = 1.57, -5.9
REGION_SHARPNESS = 2
SUGGESTED = 6
NOUNS_FILE = Path(__file__).with_name("nouns.safetensors")


@dataclass(frozen=True)
class NounAnnotator:
    """Annotates with a fixed list of words."""

    spellings: Blobs
    vectors: Array
    region_vectors: Array  # the same, in the space of regions' meanings

    @classmethod
    def of(cls, spellings: list[str], encoder: Siglip, reporter: Reporter) -> "NounAnnotator":
        """Encode the words."""
        vectors = np.stack(
            list(reporter.track(in_parallel(encoder.text, spellings), "Encoding words", len(spellings), "words"))
        )
        return cls(Blobs.of(spellings), vectors.astype("f2"), encoder.in_region_space(vectors - vectors.mean(axis=0)))

    @classmethod
    def common(cls, encoder: Siglip, model_key: str, reporter: Reporter) -> "NounAnnotator":
        """The commonest nouns, encoded once and cached."""
        path = cache_folder() / f"nouns-{NOUNS}-{model_key}.safetensors"
        if not path.exists():
            from filelock import FileLock

            if (lexicon := wordnet.prepared(reporter, download=True)) is None:
                raise SightwordError(
                    f"No picture has text to learn words from, and WordNet is missing. {wordnet.MISSING}"
                )
            with storage_errors(path.parent), FileLock(f"{path}.lock"):
                if not path.exists():
                    packing.save(path, cls.of(_commonest(lexicon, encoder), encoder, reporter))
        return packing.load(path, cls)

    def words(self, encodings: Sequence[PictureEncoding], count: int, only: str | None) -> list[list[Word]]:
        """For each picture."""
        cosines = np.stack([encoding.vector for encoding in encodings]).astype("f4") @ self.vectors.astype("f4").T
        spellings = self.spellings.texts()
        return [likeliest(spellings, row, count) for row in sigmoid(SLOPE * _standardised(cosines) + INTERCEPT)]

    def regions(self, encoding: PictureEncoding, count: int, caption: str) -> list[Region]:
        """A word must fit both the region and the whole picture."""
        own = _standardised(unit(encoding.regions[:, MEANING].astype("f4")) @ self.region_vectors.T)
        whole = _standardised(self.vectors.astype("f4") @ encoding.vector.astype("f4"))
        return regions_of(encoding, self.spellings.texts(), softmax(REGION_SHARPNESS * (own + whole / 2)), count)


def suggested_nouns(picture: PictureEncoding, resources: Resources) -> list[str]:
    """The few that fit a picture best. Those of the default encoder ship with it, and others are encoded once."""
    if resources.encoder_key.removesuffix(FAST) == cache.model_key(None):
        spellings, vectors = _shipped()
    elif isinstance(encoder := resources.encoder(single_threaded=True), Siglip) and wordnet.compiled():
        nouns = NounAnnotator.common(encoder, resources.encoder_key, resources.reporter)
        spellings, vectors = nouns.spellings, nouns.vectors
    else:
        return []
    return list(map(spellings.text, largest(np.vecdot(vectors, picture.vector.astype("f4")), SUGGESTED).tolist()))


@dataclass(frozen=True)
class Nouns:
    """As they ship. benchmarks/fit_nouns.py writes them."""

    spellings: Blobs
    vectors: Vectors


@lru_cache(1)
def _shipped() -> tuple[Blobs, Array]:
    nouns = packing.load(NOUNS_FILE, Nouns)
    return nouns.spellings, nouns.vectors.take(slice(None))


def _commonest(lexicon: wordnet.WordNet, encoder: Siglip) -> list[str]:
    """The tokenizer orders words by frequency. Asking for the plural too keeps out fragments and foreign words."""

    def rank(noun: str) -> float:
        if lexicon.base_forms(noun, "n")[noun] >= WELL_ATTESTED:
            return encoder.word_rank(noun)
        plurals = noun + "s", noun + "es", noun.removesuffix("y") + "ies"
        return max(encoder.word_rank(noun), min(map(encoder.word_rank, plurals)) / 2, 30000 * (len(noun) < 4))

    singulars = [noun for noun in lexicon.physical_nouns() if len(lexicon.base_forms(noun, "n")) == 1]
    common = sorted(singulars, key=rank)[:NOUNS]
    return [noun for noun in common if np.isfinite(rank(noun))] or common  # a small tokenizer knows fewer


def _standardised(cosines: Array) -> Array:
    scores: Array = (cosines - cosines.mean(axis=-1, keepdims=True)) / (cosines.std(axis=-1, keepdims=True) + 1e-6)
    return scores
