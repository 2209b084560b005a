"""From a ranking to the page that a user sees: cut off, folded, sorted.

A deeper search finds other candidates, and so another order. The ranking is therefore built in rounds, each of which
searches the documents that the earlier ones left. The offset only says how many rounds are needed, so the pages fit.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.store.snapshot import Address, Snapshot
from sightword_query.request.options import Options
from sightword_query.request.spelling import corrected
from sightword_query.request.syntax import Parsed
from sightword_query.resources import Resources
from sightword_query.results.cutoff import least_good_score
from sightword_query.results.duplicates import Duplicates
from sightword_query.results.hits import Hit, Hits
from sightword_query.results.sorting import first_allowed, rows_at, sorted_hits

SORTED_HITS = 1000
SORTED_SHARE = 0.2  # of the best score. Weaker hits follow the sorted ones, and do not come between them
FOLD_ROOM = 30  # hits beyond the page, among which its duplicates are sought
GROWTH = 2  # of the depth, from one round to the next

Rank = Callable[[list[Array], int, int], Hits]  # from the allowed rows, a depth, and the size of the first page


@dataclass(frozen=True)
class Pager:
    """For one search."""

    snapshot: Snapshot
    options: Options
    parsed: Parsed
    is_listing: bool
    resources: Resources

    def page(self, rank: Rank, allowed: list[Array], own_pictures: list[Address], typed: str | None) -> Hits:
        """The hits that the options ask for."""
        options, is_judged = self.options, self._is_judged
        rounds, end = self._rounds(rank, allowed, is_judged=is_judged), options["offset"] + options["top"]
        first, found = next(rounds), list[Hit]()
        least = least_good_score(first) if is_judged else 0
        least_shown = least if options["cutoff"] else 0
        for further in chain([first], rounds):
            found = self._collapsed(found, further) if options["fold"] and not options["passages"] else found + further
            hits = [hit for hit in found if hit.score >= least_shown]
            if len(hits) > end or (further and further[-1].score < least_shown):
                break
        matches_well = any(hit.score >= least for hit in found)
        senses = first.senses if matches_well or not options["cutoff"] else ()
        page = Hits(hits[options["offset"] : end], first.choices, senses)
        page.matches_well, page.more = matches_well, len(hits) > end
        page.hidden = min(len(found) - len(hits), options["top"] - len(page))
        page.examples = [
            self.snapshot.record(one).document.id for one in own_pictures if not options["include_examples"]
        ]
        page.suggest = partial(corrected, typed or "", self.snapshot.parts)
        if options["group"]:
            order = [*dict.fromkeys(hit.sense for hit in page if hit.sense), None]
            page.sort(key=lambda hit: order.index(hit.sense))
        return page

    def _rounds(self, rank: Rank, allowed: list[Array], *, is_judged: bool) -> Iterator[Hits]:
        """All the hits, in their order. There is at least one round."""
        top, fold, sort = self.options["top"], self.options["fold"], self.options["sort"]
        if self.is_listing and not fold:  # its order is the same at any depth
            return iter([rank(allowed, self.options["offset"] + top + 1, 0)])
        if self.is_listing or not sort:
            return self._by_rank(rank, allowed, top + 1 + FOLD_ROOM * fold, top)
        if self._is_exact:
            return self._by_field(rank, allowed, sort)
        rounds = self._by_rank(rank, allowed, SORTED_HITS, 0)
        return chain([self._strong_ones_sorted(next(rounds), sort, SORTED_SHARE * is_judged)], rounds)

    def _by_rank(self, rank: Rank, allowed: list[Array], depth: int, first_page: int) -> Iterator[Hits]:
        yield (hits := rank(allowed, depth, first_page))
        seen: set[tuple[Address, int]] = set()
        while hits.more:
            if self.options["passages"] and not self.is_listing:  # a document may have more of them
                seen.update((hit.address, hit.unit) for hit in hits)
            else:
                allowed = self._without(allowed, [hit.address for hit in hits])
            hits = rank(allowed, (depth := depth * GROWTH) + len(seen), 0)
            hits[:] = (hit for hit in hits if (hit.address, hit.unit) not in seen)
            yield hits

    def _by_field(self, rank: Rank, allowed: list[Array], sort: str) -> Iterator[Hits]:
        """The field chooses each round among all matches. They are ranked only for their scores and senses."""
        parts, depth = self.snapshot.parts, SORTED_HITS
        while True:
            addresses = first_allowed(parts, allowed, sort, depth)
            hits = rank(rows_at(parts, addresses), depth, 0)
            hits[:] = sorted_hits(hits, parts, sort)
            yield hits
            if len(addresses) < depth:
                return
            allowed, depth = self._without(allowed, addresses), depth * GROWTH

    def _strong_ones_sorted(self, best: Hits, sort: str, share: float) -> Hits:
        least = share * max((hit.score for hit in best), default=0)
        strong, weak = [hit for hit in best if hit.score >= least], [hit for hit in best if hit.score < least]
        if len(strong) == SORTED_HITS:
            self.resources.reporter.warn(
                f"Only the best {SORTED_HITS:,} hits are sorted. To sort all that have some words, make those a phrase."
            )
        best[:] = sorted_hits(strong, self.snapshot.parts, sort) + weak
        return best

    def _without(self, allowed: list[Array], addresses: list[Address]) -> list[Array]:
        return [rows & ~taken for rows, taken in zip(allowed, rows_at(self.snapshot.parts, addresses), strict=True)]

    @property
    def _is_exact(self) -> bool:
        """Whether the hits have what was asked for by the letter."""
        return bool(self.parsed.exact or self.options["phrases"] or self.options["annotated"])

    @property
    def _is_judged(self) -> bool:
        """Not where the hits are exact, nor by one signal, whose scores say less."""
        return not (self.is_listing or self._is_exact or self.options["only"])

    def _collapsed(self, earlier: list[Hit], further: list[Hit]) -> list[Hit]:
        """Both, with each further copy in the `duplicates` of another hit. The earlier ones keep their ranks."""
        if len(hits := earlier + further) < 2:
            return hits
        with self.resources.encodings() as encodings:
            finder = Duplicates(self.snapshot.parts, encodings.picture)
            found = finder.groups(np.array([hit.address for hit in hits]))
        groups = {leader: [other for other in group if other >= len(earlier)] for leader, group in found.items()}
        copies = {position for group in groups.values() for position in group}
        return [
            replace(hit, duplicates=[*hit.duplicates, *(hits[other] for other in groups.get(position, ()))])
            for position, hit in enumerate(hits)
            if position not in copies
        ]
