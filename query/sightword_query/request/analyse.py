"""From a query and its options to the clauses that are searched for."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from sightword_engine.encoders.base import PictureEncoding
from sightword_engine.errors import SightwordError
from sightword_engine.store.snapshot import Address, Snapshot
from sightword_query.clauses import Clause, Formula
from sightword_query.request.encode import image_clause, mixed_clauses, text_clause
from sightword_query.request.encoders import QueryEncoders
from sightword_query.request.feedback import address_of, new_tag_clauses, with_feedback
from sightword_query.request.filters import of_kind
from sightword_query.request.formula import joined
from sightword_query.request.negation import split_negation
from sightword_query.request.options import Options, has_filters
from sightword_query.request.query import Query, as_list, as_query
from sightword_query.request.syntax import Parsed

MAX_QUERY_CHARACTERS = 100_000
MAX_QUERY_PARTS = 64  # texts, and pictures
MAX_MARKED = 1000


@dataclass(frozen=True)
class Analysed:
    """A query's clauses, and what they were made of."""

    text: str  # the main one, whose senses are told apart
    clauses: list[Clause]  # that of `text` is the last
    pictures: list[PictureEncoding]  # those that are wanted
    own_pictures: list[Address]  # documents that are one of those
    marked: list[Address]  # those that were given as like or unlike


def check_size(query: Query, options: Options) -> None:
    """Before any work is done on it."""
    parts = [query, *map(as_query, as_list(options["plus"]) + as_list(options["avoid"]))]
    if (
        sum(len(part.text or "") for part in parts) > MAX_QUERY_CHARACTERS
        or max(len(parts), sum(len(part.pictures) for part in parts)) > MAX_QUERY_PARTS
        or len(options["like"]) + len(options["unlike"]) > MAX_MARKED
    ):
        raise SightwordError(
            f"A query may have {MAX_QUERY_CHARACTERS:,} characters, {MAX_QUERY_PARTS} texts, as many pictures, "
            f"and {MAX_MARKED:,} marked documents. Shorten it."
        )


def analyse(query: Query, parsed: Parsed, options: Options, snapshot: Snapshot, encoders: QueryEncoders) -> Analysed:
    """Encode a query with the further parts that `options` give it."""
    only, query = options["only"], replace(query, text=" ".join(parsed.wanted)) if parsed.conditions else query
    models = replace(snapshot.models, words=None) if only == "embedding" else snapshot.models
    parts = [(part, part.weight) for part in (query, *map(as_query, as_list(options["plus"])))]
    parts += [(part, -part.weight) for part in map(as_query, as_list(options["avoid"]))]
    texts = [(words, weight) for part, weight in parts if (words := " ".join((part.text or "").split()))]
    clauses = list[Clause]()
    if snapshot.contents.new_tags and not (only or parsed.formulas):
        split = [(*new_tag_clauses(words, snapshot), weight) for words, weight in texts]
        clauses = [replace(clause, weight=clause.weight * weight) for _, own, weight in split for clause in own]
        texts = [(words, weight) for words, _, weight in split if words]
    encode = partial(text_clause, encoders=encoders, models=models, languages=snapshot.languages)
    text_clauses = [replace(encode(words), weight=weight) for words, weight in texts]
    main = texts[0][0] if texts and texts[0][1] > 0 else ""
    if options["sense"] and not main:
        raise SightwordError(f"A sense needs its word. Add it to the query: {options['sense'].partition('.')[0]}")
    if main:
        loose = " ".join(parsed.loose) if parsed.conditions else main
        text_clauses[0], absent = _for_pictures(text_clauses[0], loose, parsed.formulas, snapshot, encode)
        clauses += absent
    liked, unliked = ([address_of(id, snapshot) for id in ids] for ids in (options["like"], options["unlike"]))
    main_clause, feedback = with_feedback(liked, unliked, text_clauses[0] if main else None, snapshot)
    clauses, text_clauses = clauses + feedback, [main_clause, *text_clauses[1:]] if main_clause else text_clauses
    pictures, own_pictures = list[PictureEncoding](), list[Address]()
    for image, weight in ((image, weight) for part, weight in parts for image in part.pictures):
        digest, encoding = encoders.picture(image)
        same = [one for one in snapshot.holding(digest) if weight > 0 and snapshot.record(one).is_a_picture]
        tags = [tag for address in same for tag in snapshot.record(address).document.tags]
        beside_words = bool(main) and weight > 0 and not only
        own = (
            mixed_clauses(encoding, tags, encoders, models)
            if beside_words
            else [image_clause(encoding, encoders, models)]
        )
        clauses += [replace(clause, weight=weight * clause.weight) for clause in own]
        pictures += [encoding] * (weight > 0)
        own_pictures += same
    for words in parsed.avoided[:MAX_QUERY_PARTS]:  # a picture without text has no word to be filtered by
        clauses.append(replace(encode(words), weight=-1, bare_only=True))
    return Analysed(main, [*clauses, *reversed(text_clauses)], pictures, own_pictures, liked + unliked)


def _for_pictures(
    clause: Clause, loose: str, formulas: list[Formula], snapshot: Snapshot, encode: Callable[[str], Clause]
) -> tuple[Clause, list[Clause]]:
    """The main clause with the parts that pictures are judged by, and the clauses of what they should be without."""
    affirmed, absent = split_negation(loose)
    if not (formulas or absent) or not any(of_kind("picture")(part.segment).any() for part in snapshot.parts):
        return clause, []
    formula = joined("AND", formulas) if formulas else None
    things = [words for words, _ in formula.things()] if formula else []
    parts = {words: encode(words) for words in dict.fromkeys([affirmed, *things]) if words}
    avoided = [replace(encode(words), weight=-clause.weight, pictures_only=True) for words in absent[:MAX_QUERY_PARTS]]
    return replace(clause, affirmed=affirmed, formula=formula, parts=parts), avoided


def is_listing(query: Query, parsed: Parsed, clauses: list[Clause], options: Options, *, in_full: bool) -> bool:
    """Whether there are only filters, and nothing to rank by. What cannot be listed either is refused."""
    is_filtered = bool(parsed.conditions or has_filters(options) or options["sort"])
    if any(clause.weight > 0 for clause in clauses):
        return False
    if not (query.text is None or parsed.conditions or (is_filtered and not in_full)):
        return False
    if not is_filtered:
        raise SightwordError("There is nothing to search for. Give some text, a picture, a document or a filter.")
    if options["avoid"] or options["unlike"]:
        raise SightwordError("What is to be avoided only ranks hits down. Say what to search for too, or type -word.")
    if options["only"] and query.text is None:
        raise SightwordError(f"There is nothing to rank by '{options['only']}'. Say what to search for too.")
    return True
