"""A query, from what a user gives to the cues that are searched for."""

from dataclasses import dataclass, replace

from sightword.handle import Handle
from sightword_engine.arrays import Array
from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.errors import SightwordError
from sightword_engine.store.generation import Generation, Place
from sightword_engine.store.records import Record
from sightword_engine.store.segment import id_term
from sightword_query import syntax
from sightword_query.cues import Cue, image_cue, mixed_cues, text_cue
from sightword_query.feedback import new_tag_cues, place_of, with_feedback
from sightword_query.filters import narrowed
from sightword_query.hits import Context, Hits
from sightword_query.options import Options, Query, as_query
from sightword_query.searcher import Searcher
from sightword_query.senses.steering import Steering, may_steer
from sightword_query.sorting import first_allowed

MAX_QUERY_CHARACTERS = 100_000
MAX_QUERY_PARTS = 64  # texts, and pictures
MAX_MARKED = 1000


@dataclass(frozen=True)
class Asked:
    """An encoded query. With `bulk` it is one of many, which are ranked in full."""

    handle: Handle
    searcher: Searcher
    bulk: bool
    text: str  # the main one, whose senses are told apart
    cues: list[Cue]  # that of `text` is the last
    pictures: list[PictureEncoding]  # those that are wanted
    parsed: syntax.Parsed
    own_pictures: list[Place]  # documents that are one of the query's pictures
    marked: list[Place]  # those that were given as like or unlike
    itself: list[Place]  # the document that the query is, if it says so
    is_listing: bool  # whether there are only filters, and nothing to rank by

    def allowed(self, options: Options) -> list[Array]:
        """For each segment, whether each row may be a hit."""
        allowed = narrowed(self.searcher.allowed(options), self.searcher.generation.parts, self.parsed.conditions)
        examples = [] if options.include_examples else [*self.own_pictures, *self.marked]
        for number, row in [*examples, *self.itself]:
            allowed[number] = allowed[number].copy()
            allowed[number][row] = False
        return allowed

    def is_steered(self, options: Options) -> bool:
        """Whether senses can change the ranking."""
        return bool(self.text) and may_steer(self.text, options, pictured=bool(self.pictures), literal=self.bulk)

    def hits(self, options: Options) -> Hits:
        """The best hits, as they are ranked."""
        return self.ranked(self.allowed(options), options, options.top, first_page=options.top)

    def ranked(self, allowed: list[Array], options: Options, depth: int, *, first_page: int = 0) -> Hits:
        """The `depth` best of the allowed documents. Their `more` is false only if no others can be hits.

        Where the hits split among senses, the `first_page` of them shows each.
        """
        deep = replace(options, top=depth)
        if self.is_listing:
            places = first_allowed(self.searcher.generation.parts, allowed, options.sort, depth)
            context = Context(self.searcher, [])
            hits = Hits(context.hit(place, 1.0) for place in places)
        elif self.is_steered(options):
            readers = self.handle.sense_reader(self.searcher)
            steering = Steering(self.searcher, readers, allowed, deep, first_page, literal=self.bulk)
            hits = steering.search(self.text, self.cues[-1], self.cues[:-1], self.pictures)
        else:
            hits = Hits(self.searcher.search(self.cues, allowed, deep))
        hits.more |= len(hits) >= depth
        del hits[depth:]
        return hits


def ask(handle: Handle, searcher: Searcher, query: Query, options: Options, *, bulk: bool) -> Asked:
    """Encode a query with the further parts that `options` give it."""
    generation = searcher.generation
    plus, avoided = ([as_query(part) for part in parts] for parts in (options.plus, options.avoid))
    _check_size([query, *plus, *avoided], options)
    parsed = syntax.Parsed()
    if options.syntax and query.text:
        parsed = syntax.parse(query.text, generation.parts, resolve_folders=options.resolve_folders)
    wanted = [replace(query, text=" ".join(parsed.wanted)) if parsed.conditions else query, *plus]
    parts = [(part, part.weight) for part in wanted] + [(part, -part.weight) for part in avoided]

    texts = [(text, weight) for part, weight in parts if (text := " ".join((part.text or "").split()))]
    cues = list[Cue]()
    if generation.contents.new_tags and not options.only:
        split = [(*new_tag_cues(text, generation), weight) for text, weight in texts]
        cues = [replace(cue, weight=cue.weight * weight) for _, own, weight in split for cue in own]
        texts = [(text, weight) for text, _, weight in split if text]
    text_cues = [replace(_text_cue(text, handle, searcher, options, bulk=bulk), weight=w) for text, w in texts]
    main = texts[0][0] if texts and texts[0][1] > 0 else ""
    if options.sense and not main:
        raise SightwordError(f"A sense needs its word. Add it to the query: {options.sense.partition('.')[0]}")

    liked, unliked = ([place_of(id, generation) for id in ids] for ids in (options.like, options.unlike))
    main_cue, feedback = with_feedback(liked, unliked, text_cues[0] if main else None, generation)
    cues, text_cues = cues + feedback, [main_cue, *text_cues[1:]] if main_cue else text_cues
    pictures, own_pictures = list[PictureEncoding](), list[Place]()
    for image, weight in ((image, weight) for part, weight in parts for image in part.pictures):
        digest, encoding = handle.encode_picture(image, bulk=bulk)
        same = _pictures_with(digest, generation) if weight > 0 else {}
        tags = [tag for record in same.values() for tag in record.document.tags]
        beside_words = bool(main) and weight > 0 and not options.only
        own = (
            mixed_cues(encoding, tags, generation.models) if beside_words else [image_cue(encoding, generation.models)]
        )
        cues += [replace(cue, weight=weight * cue.weight) for cue in own]
        pictures += [encoding] * (weight > 0)
        own_pictures += same
    for text in parsed.avoided[:MAX_QUERY_PARTS]:  # a picture without text has no word to be filtered by
        cues.append(replace(_text_cue(text, handle, searcher, options, bulk=bulk), weight=-1, bare_only=True))
    cues += reversed(text_cues)

    is_filtered = bool(parsed.conditions or options.filters or options.sort)
    is_listing = not any(cue.weight > 0 for cue in cues) and (
        query.text is None or bool(parsed.conditions) or (is_filtered and not bulk)
    )
    if is_listing and not is_filtered:
        raise SightwordError("There is nothing to search for. Give some text, a picture, a document or a filter.")
    if is_listing and (avoided or unliked):
        raise SightwordError("What is to be avoided only ranks hits down. Say what to search for too, or type -word.")
    if is_listing and options.only and query.text is None:
        raise SightwordError(f"There is nothing to rank by '{options.only}'. Say what to search for too.")
    marked, itself = liked + unliked, generation.holding(id_term(query.own_id)) if query.own_id else []
    return Asked(handle, searcher, bulk, main, cues, pictures, parsed, own_pictures, marked, itself, is_listing)


def _pictures_with(digest: str, generation: Generation) -> dict[Place, Record]:
    holders = {(n, row): generation.parts[n].segment.record(row) for n, row in generation.holding(digest)}
    return {place: record for place, record in holders.items() if record.is_a_picture}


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
