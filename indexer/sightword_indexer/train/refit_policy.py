"""When the models are fitted again. Until then, changes are searched with the present ones.

A sync, `check` and `learn --if-needed` fit models that are out of date. A small write does so only where that is quick,
and otherwise leaves it to `Index.close`, or to the server's next pause or start.
"""

from collections import Counter
from collections.abc import Iterable
from functools import reduce

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.models.tagger.vocabulary import Origin, Vocabulary
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.records import Record
from sightword_engine.store.snapshot import Contents, Part
from sightword_engine.text.analysis import term_key, terms, units
from sightword_indexer.train.labels import MIN_PICTURES, Label, labels_of

REFIT_SHARE = 0.1  # of the collection must change
NEWS_SHARE = 0.25  # or so much of a word's pictures
LARGE_COLLECTION = 10000  # documents; beyond this, one picture with a new tag is not worth a refit
QUICK_REFIT = 200  # documents: so few are refitted in about the time that one takes to encode


def affordable(changes: int) -> float:
    """The largest collection that a write of so many documents may refit before it returns."""
    return max(QUICK_REFIT, changes / REFIT_SHARE)


def is_out_of_date(contents: Contents, vocabulary: Vocabulary | None, catalog: Catalog, revisions: Array) -> bool:
    """Much has changed, or a little that teaches a word or takes one back."""
    if not contents.changes or contents.unlearn or contents.changes > REFIT_SHARE * contents.fitted_on:
        return bool(contents.changes)
    unseen = tally(catalog.records(revisions[revisions > contents.fitted_up_to]))
    return _teaches_something(unseen, vocabulary, fewest=1 if len(revisions) <= LARGE_COLLECTION else 3)


def tally(records: Iterable[Record]) -> Counter[Label]:
    """How many pictures have each tag and each caption word."""
    met: Counter[Label] = Counter()
    for record in records:
        for picture in range(len(record.digests)) if record.text else ():
            met.update(label for label in labels_of(record, picture) if label[0] != Origin.FOLDER)
    return met


def _teaches_something(met: Counter[Label], known: Vocabulary | None, fewest: int) -> bool:
    """Whether at least `fewest` new pictures bring a new word, or add much to an old one."""
    wanted = {
        key: count
        for (origin, key), count in met.items()
        if count >= max(fewest, MIN_PICTURES[min(origin, Origin.NAME)])
    }
    return any(count >= NEWS_SHARE * _known_count(key, known, Origin.FOLDER) for key, count in wanted.items())


def takes_something_back(lost: Counter[Label], known: Vocabulary | None) -> bool:
    """Whether a tag or a name has lost much of what taught it."""
    return any(0 < NEWS_SHARE * _known_count(key, known, Origin.NAME) <= count for (_, key), count in lost.items())


def withdrawn_words(lost: Iterable[Label], known: Vocabulary | None, parts: list[Part]) -> list[int]:
    """The tags and names among these that no document with a picture has any more."""

    def is_left(key: str, part: Part) -> bool:
        each = ([part.segment.words.lookup(term_key(term))[0] for term in terms(key, code)] for code in part.languages)
        rows = np.concatenate([reduce(np.intersect1d, runs) for runs in each])
        return bool((part.live[rows] & (part.segment.kinds[rows] == 3)).any())

    named = ((word, known.spellings.text(word)) for _, key in lost if known for word in _named(key, known, Origin.NAME))
    return [word for word, spelling in named if not any(is_left(spelling, part) for part in parts)]


def _named(key: str, known: Vocabulary, up_to: Origin) -> list[int]:
    """The words that it names whole, unless their origin comes after `up_to`."""
    found = [word for word, typed in known.found_in(key).items() if len(typed) == len(units(key))]
    return [word for word in found if known.origins[word] <= up_to]


def _known_count(key: str, known: Vocabulary | None, up_to: Origin) -> int:
    """The pictures that those were learned from."""
    return sum(int(known.counts[word]) for word in _named(key, known, up_to)) if known else 0
