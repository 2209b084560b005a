"""The parts of a query, in the forms that the signals compare."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from sightword_engine.analysis import content_words, stem, term_keys
from sightword_engine.arrays import Array
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.models.bundle import Models
from sightword_engine.models.pictures import Pictures
from sightword_engine.models.whitening import Whitening
from sightword_query.fusion import Experts
from sightword_query.learned import TaughtWord, taught_words, without, word_count
from sightword_query.subject import Subject, strength_of, subject_of

MAX_QUERY_TERMS = 1024
LOOK_WEIGHT = 0.7  # of a picture beside words
DEPENDABLE = 0.8  # the reliability from which a tag counts as fully taught


@dataclass(frozen=True)
class Probe:
    """Scores a stored vector `x` as `x @ direction`; or, with a `centre`, by its whitened cosine."""

    direction: Array
    centre: Array | None = None


@dataclass(frozen=True)
class Cue:
    """One text or one picture of a query. A probe is None where it has nothing to compare."""

    kind: str  # "text", "image", or the "subject" of a picture
    plain: Probe | None  # in the encoder's space
    whitened: Probe | None  # for vectors of its own kind
    latent: Probe | None  # in the LSI space
    words: list[str]  # those that carry meaning
    taught: list[TaughtWord]
    length: float = 1  # in words, a taught name or a whole tag counting as one
    only_names: bool = False
    weight: float = 1  # beside the query's other cues; below zero for something to avoid
    subject: Subject | None = None
    liked: Sequence[Probe] = ()  # pictures, whose neighbours gain log-odds
    experts: Experts | None = None  # in the place of the fitted ones
    bare_only: bool = False  # whether it judges only the pictures without text

    @property
    def tag_share(self) -> float:
        """How much of it the collection has taught by tags."""
        return min(1, sum(min(1, word.reliability / DEPENDABLE) for word in self.taught if word.is_tag) / self.length)

    @cached_property
    def terms(self) -> list[str]:
        """The stems of `words`."""
        return [stem(word) for word in self.words]


def text_cue(text: str, encode: Callable[[str], Array] | None, models: Models) -> Cue:
    """A text. Without `encode`, the `embedding` signal says nothing of it."""
    words, taught = content_words(text)[:MAX_QUERY_TERMS], taught_words(text, models.words)
    names, tags = (
        [word for word in taught if word.is_own_name],
        [word for word in taught if word.is_own_name or word.is_tag],
    )
    rest = without(text, names)
    only_names = bool(names) and not word_count(rest)
    vector = encode(rest) if encode and not only_names else None
    latent = models.lsi.fold_words(term_keys(map(stem, words))) if models.lsi else None
    probes = _probe(vector), _whitened(vector, models.passage_whitening), _probe(latent)
    return Cue("text", *probes, words, taught, max(1, word_count(without(text, tags)) + len(tags)), only_names)


def with_vector(cue: Cue, vector: Array, models: Models) -> Cue:
    """The same text, as another vector."""
    return replace(cue, plain=_probe(vector), whitened=_whitened(vector, models.passage_whitening))


def image_cue(encoding: PictureEncoding, models: Models) -> Cue:
    """A picture."""
    vector, latent = encoding.vector.astype("f4"), None
    if models.lsi and models.codebook:
        latent = models.lsi.fold_visual_terms(*Pictures.of([encoding], models.codebook).visual_terms())
    return vector_cue("image", vector, latent, models)


def mixed_cues(encoding: PictureEncoding, tags: list[str], models: Models) -> list[Cue]:
    """A picture beside words. The better the collection can name its subject, the less its look counts."""
    subject = subject_of(encoding, tags, models)
    strength = strength_of(subject)
    look = replace(image_cue(encoding, models), weight=LOOK_WEIGHT * (1 - strength / 2))
    return [look, Cue("subject", None, None, None, [], [], weight=strength, subject=subject)][: 1 + bool(subject)]


def vector_cue(kind: str, vector: Array | None, latent: Array | None, models: Models) -> Cue:
    """A cue without words."""
    whitening = models.picture_whitening if kind == "image" else models.passage_whitening
    return Cue(kind, _probe(vector), _whitened(vector, whitening), _probe(latent), [], [])


def _probe(vector: Array | None) -> Probe | None:
    return Probe(vector) if vector is not None and vector.any() else None


def _whitened(vector: Array | None, whitening: Whitening | None) -> Probe | None:
    return Probe(whitening.direction(vector), whitening.mean) if whitening and vector is not None else None
