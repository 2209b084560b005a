"""From a ranking to the page that a user sees: cut off, folded, sorted.

A deeper search finds other candidates, and so another order. The ranking is therefore built in rounds, each of which
searches the documents that the earlier ones left. The offset only says how many rounds are needed, so the pages fit.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np

from sightword.asking import Asked
from sightword_engine.arrays import Array
from sightword_engine.store.generation import Place
from sightword_query.cutoff import least_good_score
from sightword_query.duplicates import Duplicates
from sightword_query.hits import Hit, Hits
from sightword_query.options import Options
from sightword_query.sorting import first_allowed, rows_at, sorted_hits
from sightword_query.spelling import corrected

SORTED_HITS = 1000
SORTED_SHARE = 0.2  # of the best score. Weaker hits follow the sorted ones, and do not come between them
FOLD_ROOM = 30  # hits beyond the page, among which its duplicates are sought
FEW = 10  # documents: a filter that leaves no more has chosen the hits itself
GROWTH = 2  # of the depth, from one round to the next


def page_of(asked: Asked, options: Options, typed: str | None) -> Hits:
    """The hits that `options` ask for."""
    parts, allowed, end = asked.searcher.generation.parts, asked.allowed(options), options.offset + options.top
    is_judged = _is_judged(asked, allowed, options)
    rounds = _rounds(asked, allowed, options, is_judged=is_judged)
    first, found = next(rounds), list[Hit]()
    least = least_good_score(first) if is_judged else 0
    least_shown = least if options.cutoff else 0
    for further in chain([first], rounds):
        found = _folded(found, further, asked) if options.fold else found + further
        hits = [hit for hit in found if hit.score >= least_shown]
        if len(hits) > end or (further and further[-1].score < least_shown):
            break

    matches_well = any(hit.score >= least for hit in found)
    page = Hits(hits[options.offset : end], first.choices, first.senses if matches_well or not options.cutoff else ())
    page.matches_well, page.more = matches_well, len(hits) > end
    page.hidden = min(len(found) - len(hits), options.top - len(page))
    page.examples = [parts[n].segment.ids.text(row) for n, row in asked.own_pictures if not options.include_examples]
    page.suggest = partial(corrected, typed or "", parts)
    if options.group:
        order = [*dict.fromkeys(hit.sense for hit in page if hit.sense), None]
        page.sort(key=lambda hit: order.index(hit.sense))
    return page


def _rounds(asked: Asked, allowed: list[Array], options: Options, *, is_judged: bool) -> Iterator[Hits]:
    """All the hits, in their order. There is at least one round."""
    if asked.is_listing and not options.fold:  # its order is the same at any depth
        return iter([asked.ranked(allowed, options, options.offset + options.top + 1)])
    if asked.is_listing or not options.sort:
        return _by_rank(asked, allowed, options, options.top + 1 + FOLD_ROOM * options.fold, options.top)
    if _is_exact(asked, options):
        return _by_field(asked, allowed, options, options.sort)
    rounds = _by_rank(asked, allowed, options, SORTED_HITS, 0)
    return chain([_strong_ones_sorted(next(rounds), asked, options.sort, SORTED_SHARE * is_judged)], rounds)


def _by_rank(asked: Asked, allowed: list[Array], options: Options, depth: int, first_page: int) -> Iterator[Hits]:
    yield (hits := asked.ranked(allowed, options, depth, first_page=first_page))
    while hits.more:
        allowed, depth = _without(allowed, [hit.place for hit in hits], asked), depth * GROWTH
        yield (hits := asked.ranked(allowed, options, depth))


def _by_field(asked: Asked, allowed: list[Array], options: Options, sort: str) -> Iterator[Hits]:
    """The field chooses each round among all matching documents. They are ranked only for their scores and senses."""
    parts, depth = asked.searcher.generation.parts, SORTED_HITS
    while True:
        places = first_allowed(parts, allowed, sort, depth)
        hits = asked.ranked(rows_at(parts, places), options, depth)
        hits[:] = sorted_hits(hits, parts, sort)
        yield hits
        if len(places) < depth:
            return
        allowed, depth = _without(allowed, places, asked), depth * GROWTH


def _strong_ones_sorted(best: Hits, asked: Asked, sort: str, share: float) -> Hits:
    least = share * max((hit.score for hit in best), default=0)
    strong, weak = [hit for hit in best if hit.score >= least], [hit for hit in best if hit.score < least]
    if len(strong) == SORTED_HITS:
        asked.handle.reporter.warn(
            f"Only the best {SORTED_HITS:,} hits are sorted. To sort all that have some words, make those a phrase."
        )
    best[:] = sorted_hits(strong, asked.searcher.generation.parts, sort) + weak
    return best


def _without(allowed: list[Array], places: list[Place], asked: Asked) -> list[Array]:
    return [
        rows & ~taken for rows, taken in zip(allowed, rows_at(asked.searcher.generation.parts, places), strict=True)
    ]


def _is_exact(asked: Asked, options: Options) -> bool:
    """Whether the hits have what was asked for by the letter."""
    return bool(asked.parsed.exact or options.phrases or options.annotated)


def _is_judged(asked: Asked, allowed: list[Array], options: Options) -> bool:
    """Not where the hits are exact, nor by one signal, whose scores say less."""
    if asked.is_listing or _is_exact(asked, options) or options.only:
        return False
    is_filtered = options.filters or bool(asked.parsed.conditions)
    return not is_filtered or min(FEW, len(asked.searcher.generation) / 2) < sum(map(np.count_nonzero, allowed))


def _folded(earlier: list[Hit], further: list[Hit], asked: Asked) -> list[Hit]:
    """Both, with each further hit that is a copy in the `duplicates` of another. The earlier ones keep their places."""
    if len(hits := earlier + further) < 2:
        return hits
    with asked.handle.encodings() as encodings:
        finder = Duplicates(asked.searcher.generation.parts, encodings.picture)
        found = finder.groups(np.array([hit.place for hit in hits]))
    groups = {leader: [other for other in group if other >= len(earlier)] for leader, group in found.items()}
    copies = {position for group in groups.values() for position in group}
    return [
        replace(hit, duplicates=[*hit.duplicates, *(hits[other] for other in groups.get(position, ()))])
        for position, hit in enumerate(hits)
        if position not in copies
    ]
