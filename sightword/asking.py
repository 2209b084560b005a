"""A query, from what a user gives to the cues that are searched for."""

from dataclasses import dataclass, replace

from sightword.handle import Handle
from sightword_engine.arrays import Array
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.errors import SightwordError
from sightword_engine.store.generation import Place
from sightword_query import syntax
from sightword_query.cues import Cue, image_cue, text_cue
from sightword_query.feedback import feedback_cues, place_of
from sightword_query.filters import Condition, narrowed
from sightword_query.hits import Context, Hits
from sightword_query.options import Options, Query
from sightword_query.searcher import Searcher
from sightword_query.senses.steering import Steering, may_steer
from sightword_query.sorting import first_allowed

MAX_QUERY_CHARACTERS = 100_000
MAX_QUERY_PARTS = 64  # texts, and pictures
MAX_MARKED = 1000
LIKE_WEIGHT, UNLIKE_WEIGHT = 1.0, -0.5


@dataclass(frozen=True)
class Asked:
    """An encoded query. With `bulk` it is one of many, which are ranked in full."""

    handle: Handle
    searcher: Searcher
    bulk: bool
    text: str  # the main one, whose senses are told apart
    cues: list[Cue]  # that of `text` is the last
    pictures: list[PictureEncoding]  # those that are wanted
    conditions: list[Condition]  # from the query syntax
    exact: bool  # whether a hit must have certain words
    own_pictures: list[Place]  # documents that are one of the query's pictures
    marked: list[Place]  # those that were given as like or unlike
    is_listing: bool  # whether there are only filters, and nothing to rank by

    def allowed(self, options: Options) -> list[Array]:
        """For each segment, whether each row may be a hit."""
        allowed = narrowed(self.searcher.allowed(options), self.searcher.generation.parts, self.conditions)
        for number, row in [] if options.include_examples else [*self.own_pictures, *self.marked]:
            allowed[number] = allowed[number].copy()
            allowed[number][row] = False
        return allowed

    def is_steered(self, options: Options) -> bool:
        """Whether senses can change the ranking."""
        return bool(self.text) and may_steer(self.text, options, pictured=bool(self.pictures), literal=self.bulk)

    def hits(self, options: Options) -> Hits:
        """The best hits, as they are ranked."""
        return self.ranked(self.allowed(options), options, options.top)

    def ranked(self, allowed: list[Array], options: Options, depth: int) -> Hits:
        """The `depth` best of the allowed documents."""
        if self.is_listing:
            places = first_allowed(self.searcher.generation.parts, allowed, options.sort, depth)
            return Hits(Context(self.searcher, []).hit(place, 1.0) for place in places)
        deep = replace(options, top=depth)
        if not self.is_steered(options):
            return Hits(self.searcher.search(self.cues, allowed, deep))
        readers = self.handle.sense_reader(self.searcher)
        steering = Steering(self.searcher, readers, allowed, deep, options.top, literal=self.bulk)
        hits = steering.search(self.text, self.cues[-1], self.cues[:-1], self.pictures)
        del hits[depth:]
        return hits


def ask(handle: Handle, searcher: Searcher, query: Query, options: Options, *, bulk: bool) -> Asked:
    """Encode a query with the further parts that `options` give it."""
    generation = searcher.generation
    wanted, avoided = (
        [part if isinstance(part, Query) else Query(part) for part in parts]
        for parts in ([query, *options.plus], options.avoid)
    )
    _check_size(wanted + avoided, options)
    parsed = syntax.parse(query.text, generation.parts) if options.syntax and query.text else None
    if parsed:
        wanted[0] = replace(query, text=" ".join(parsed.wanted))
        avoided += map(Query, parsed.avoided[:MAX_QUERY_PARTS])
    liked, unliked = ([place_of(id, generation) for id in ids] for ids in (options.like, options.unlike))
    cues = feedback_cues(liked, generation, LIKE_WEIGHT) + feedback_cues(unliked, generation, UNLIKE_WEIGHT)
    pictures, own_pictures, text = [], [], ""
    for sign, part in [*((-1, part) for part in avoided), *((1, part) for part in reversed(wanted))]:
        for digest, encoding in (handle.encode_picture(image, bulk=bulk) for image in part.pictures):
            cues.append(replace(image_cue(encoding, generation.models), weight=sign * part.weight))
            pictures += [encoding] * (sign > 0)
            holders = generation.holding(digest) if sign > 0 else []
            own_pictures += [(n, row) for n, row in holders if generation.parts[n].segment.record(row).is_a_picture]
        if words := " ".join((part.text or "").split()):
            cues.append(replace(_text_cue(words, handle, searcher, options, bulk=bulk), weight=sign * part.weight))
            if sign > 0:
                text, main = words, len(cues) - 1
    if text:
        cues.append(cues.pop(main))
    elif options.sense:
        raise SightwordError(f"A sense needs its word. Add it to the query: {options.sense.partition('.')[0]}")
    conditions, exact = (parsed.conditions, parsed.exact) if parsed else ([], False)
    is_listing = not any(cue.weight > 0 for cue in cues) and (query.text is None or bool(conditions))
    if is_listing and not (conditions or options.filters or options.sort):
        raise SightwordError("There is nothing to search for. Give some text, a picture, a document or a filter.")
    marked = liked + unliked
    return Asked(handle, searcher, bulk, text, cues, pictures, conditions, exact, own_pictures, marked, is_listing)


def _text_cue(text: str, handle: Handle, searcher: Searcher, options: Options, *, bulk: bool) -> Cue:
    encoder = handle.encoder(bulk=bulk) if options.only in (None, "embedding") else None
    models = searcher.generation.models
    unlearned = replace(models, words=None) if options.only == "embedding" else models
    return text_cue(text, encoder.text if encoder and encoder.reads_text else None, unlearned)


def _check_size(parts: list[Query], options: Options) -> None:
    if (
        sum(len(part.text or "") for part in parts) > MAX_QUERY_CHARACTERS
        or max(len(parts), sum(len(part.pictures) for part in parts)) > MAX_QUERY_PARTS
        or len(options.like) + len(options.unlike) > MAX_MARKED
    ):
        raise SightwordError(
            f"A query may have {MAX_QUERY_CHARACTERS:,} characters, {MAX_QUERY_PARTS} texts, as many pictures, "
            f"and {MAX_MARKED:,} marked documents. Shorten it."
        )
