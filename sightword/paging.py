"""From a ranking to the page that a user sees: cut off, folded, sorted."""

from dataclasses import replace
from functools import partial

import numpy as np

from sightword.asking import Asked
from sightword_engine.arrays import Array
from sightword_query.cutoff import good_hits
from sightword_query.duplicates import Duplicates
from sightword_query.hits import Hit, Hits
from sightword_query.options import Options
from sightword_query.sorting import sorted_hits
from sightword_query.spelling import corrected

SORTED_HITS = 1000
SORTED_SHARE = 0.2  # of the best score. Weaker hits follow the sorted ones, and do not come between them
FOLD_ROOM = 30  # hits beyond the page, among which its duplicates are sought
FEW = 10  # documents: a filter that leaves no more has chosen the hits itself


def page_of(asked: Asked, options: Options, typed: str | None) -> Hits:
    """The hits that `options` ask for."""
    parts, allowed, end = asked.searcher.generation.parts, asked.allowed(options), options.offset + options.top
    by_field = bool(options.sort) and not asked.is_listing
    depth, is_judged = (
        max(end + 1 + FOLD_ROOM * options.fold, SORTED_HITS * by_field),
        _is_judged(asked, allowed, options),
    )
    while True:
        ranking = asked.ranked(allowed, options, depth)
        good = good_hits(ranking) if is_judged else list(ranking)
        chosen = {hit.place for hit in good}
        hits = _folded(ranking, asked) if options.fold else list(ranking)
        if len(hits) > end or len(ranking) < depth or (options.cutoff and len(good) < len(ranking)):
            break
        depth *= 4
    weak = [hit for hit in hits if hit.place not in chosen]
    if options.cutoff:
        hits = [hit for hit in hits if hit.place in chosen]
    if options.sort and by_field:
        least = SORTED_SHARE * max((hit.score for hit in hits), default=0) * is_judged
        strong = [hit for hit in hits if hit.score >= least]
        hits = sorted_hits(strong, parts, options.sort) + [hit for hit in hits if hit.score < least]

    page = Hits(hits[options.offset : end], ranking.choices, ranking.senses if good or not options.cutoff else ())
    page.matches_well, page.more = bool(good), len(hits) > end
    page.hidden = min(len(weak), options.top - len(page)) if options.cutoff else 0
    page.examples = [parts[n].segment.ids.text(row) for n, row in asked.own_pictures if not options.include_examples]
    page.suggest = partial(corrected, typed or "", parts)
    if options.group:
        order = [*dict.fromkeys(hit.sense for hit in page if hit.sense), None]
        page.sort(key=lambda hit: order.index(hit.sense))
    return page


def _is_judged(asked: Asked, allowed: list[Array], options: Options) -> bool:
    """Not where the hits have what was asked for by the letter, nor by one signal, whose scores say less."""
    if asked.is_listing or asked.parsed.exact or options.phrases or options.annotated or options.only:
        return False
    is_filtered = options.filters or bool(asked.parsed.conditions)
    return not is_filtered or min(FEW, len(asked.searcher.generation) / 2) < sum(map(np.count_nonzero, allowed))


def _folded(hits: list[Hit], asked: Asked) -> list[Hit]:
    if len(hits) < 2:
        return list(hits)
    with asked.handle.encodings() as encodings:
        finder = Duplicates(asked.searcher.generation.parts, encodings.picture)
        groups = finder.groups(np.array([hit.place for hit in hits]))
    copies = {position for group in groups.values() for position in group}
    return [
        replace(hit, duplicates=[hits[other] for other in groups.get(position, ())])
        for position, hit in enumerate(hits)
        if position not in copies
    ]
