"""Filters, sorting and paging against a plain implementation, in a segment that is too large to be scored in full.

The limits are lowered to make it so. With SIGHTWORD_FULL_SIZE=1 they stay as they are, and the collection grows.
"""

import os
import random
from datetime import date, timedelta
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conftest import ids
from sightword import Document, Index, Range

FULL_SIZE = bool(os.getenv("SIGHTWORD_FULL_SIZE"))
SIZE, EXAMPLES, PAGE_SIZES = (9000, 150, (400, 3000)) if FULL_SIZE else (240, 40, (11, 90))
LOWERED = {
    "sightword_engine.store.segments.vectors.EXHAUSTIVE_LIMIT": 50,
    "sightword_query.retrieval.scan.CANDIDATES": dict.fromkeys(
        ("pictures", "passages", "latent", "words", "predictions"), 2
    ),
    "sightword_query.retrieval.scan.FEW_ALLOWED": 8,
    "sightword_query.signals.lexical.READ_POSTINGS": 20,
    "sightword_query.results.paging.SORTED_HITS": 25,
    "sightword_query.results.paging.FOLD_ROOM": 3,
}
WORDS = ["report", "new", "york", "oak", "elm", "river", "stone", "bat", "cave", "lamp"]
TAGS = ["new", "york", "sea", "sea lion", "not private", "private"]
SORTS = [sign + name for name in ("n", "price", "date", "title") for sign in ("", "-")]


def row(number, rng):
    """What a document means."""
    values = {
        "n": rng.randrange(-20, 60),
        "price": rng.randrange(300_000) / 100,
        "date": date(2020, 1, 1) + timedelta(rng.randrange(800)),
        "title": f"t{rng.randrange(SIZE)}",
    }
    words = rng.choices(WORDS, range(len(WORDS), 0, -1), k=rng.randint(2, 7))
    return {"id": f"{number:05}", "words": words, "tags": rng.sample(TAGS, rng.randrange(3))} | {
        name: value for name, value in values.items() if rng.random() < 0.9
    }


def document(row):
    """As a German spreadsheet would write it."""
    writers = {
        "n": int,
        "price": lambda price: f"{price:,.2f}".translate(str.maketrans(",.", ".,")),
        "date": lambda day: f"{day:%d/%m/%Y}",
    }
    fields = {name: write(row[name]) for name, write in writers.items() if name in row}
    return Document(row["id"], None, row.get("title", ""), " ".join(row["words"]), row["tags"], fields)


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    """A large segment, some of whose documents are gone or changed, and a small one."""
    rng = random.Random(0)
    rows = [row(number, rng) for number in range(SIZE)]
    with pytest.MonkeyPatch.context() as patch, Index(tmp_path_factory.mktemp("exact"), encoder="classic") as index:
        for name, value in () if FULL_SIZE else LOWERED.items():
            patch.setattr(name, value)
        index.add(map(document, rows))
        index.remove([rows.pop()["id"] for _ in range(5)])
        rows[:8] = [row(number, rng) for number in range(8)]
        index.add(map(document, rows[:8]))
        yield index, {row["id"]: row for row in rows}


def runs(row):
    return [row["words"], *map(str.split, row["tags"])]


def has_word(word):
    return lambda row: any(word in run for run in runs(row))


def has_pair(pair):
    return lambda row: any(pair in pairwise(run) for run in runs(row))


def between(name, low, high):
    return lambda row: name in row and low <= row[name] <= high


def dated(start):
    return lambda row: "date" in row and row["date"].isoformat().startswith(start)


words, numbers = st.sampled_from(WORDS[:6]), st.integers(-25, 65)
# Each is what is typed, with what that means.
exact = st.one_of(
    words.map(lambda word: (f'"{word}"', has_word(word))),
    st.tuples(words, words).map(lambda pair: ('"{} {}"'.format(*pair), has_pair(pair))),
    st.tuples(words, words).map(lambda two: (" AND ".join(two), lambda row: all(has_word(one)(row) for one in two))),
)
filters = st.one_of(
    words.map(lambda word: (f"-{word}", lambda row: not has_word(word)(row))),
    st.sampled_from(TAGS).map(lambda tag: (f'tag:"{tag}"', lambda row: tag in row["tags"])),
    st.tuples(numbers, numbers).map(lambda ends: ("n:{}..{}".format(*ends), between("n", *ends))),
    st.integers(0, 3000).map(lambda least: (f"price:>={least}", between("price", least, 3000))),
    st.sampled_from(["2020", "2021", "2021-02", "2020-02-01"]).map(lambda start: (f"date:{start}", dated(start))),
)


def paged(index, text, top, **options):
    """Every page in turn. `more` must say just whether the next has hits."""
    found, more = [], True
    while more:
        page = index.search(text, top=top, offset=len(found), syntax=True, **options)
        assert len(page) == top if page.more else page or not found
        found, more = found + page, page.more
    assert not index.search(text, top=top, offset=len(found), syntax=True, **options)
    assert len(set(ids(found))) == len(found)
    return found


@settings(max_examples=EXAMPLES)
@given(
    st.lists(exact, max_size=1),
    st.lists(filters, max_size=2),
    st.none() | numbers,
    st.none() | st.sampled_from(SORTS),
    st.integers(*PAGE_SIZES),
)
def test_pages_hold_every_matching_document_in_order(collection, exacts, others, least, sort, top):
    index, rows = collection
    conditions, where = [*exacts, *others], {} if least is None else {"n": Range(min=least)}
    tests = [meant for _, meant in conditions] + [between("n", least, 99)] * bool(where)
    text = " ".join(typed for typed, _ in conditions) or (None if where or sort else "report")
    found = [rows[hit.id] for hit in paged(index, text, top, where=where, sort=sort)]
    expected = [row for row in rows.values() if all(test(row) for test in tests)]
    assert sorted(found, key=lambda row: row["id"]) == expected
    if sort:
        name = sort.removeprefix("-")
        values = sorted((row[name] for row in expected if name in row), reverse=sort != name)
        assert [row.get(name) for row in found] == values + [None] * (len(expected) - len(values))


@settings(max_examples=EXAMPLES // 4)
@given(
    st.sampled_from(["report", "lamp report", "bat", "bat cave"]),
    st.none() | st.sampled_from(SORTS),
    st.integers(*PAGE_SIZES),
    st.booleans(),
)
def test_pages_of_a_ranking_neither_repeat_nor_skip(collection, text, sort, top, cutoff):
    index, rows = collection
    found = paged(index, text, top, sort=sort, cutoff=cutoff, senses=False)
    assert set(ids(found)) <= rows.keys() if cutoff else set(ids(found)) == rows.keys()
    if sort:
        assert ids(found) == ids(paged(index, text, PAGE_SIZES[1], sort=sort, cutoff=cutoff, senses=False))


def test_one_signal_finds_all_that_it_can(collection):
    index, rows = collection
    expected = {id for id, row in rows.items() if has_word("lamp")(row) or has_word("report")(row)}
    assert set(ids(paged(index, "lamp report", PAGE_SIZES[0], only="lexical"))) == expected


@pytest.mark.parametrize("options", [{}, {"sense": "bat.n.01"}, {"fold": True}, {"fold": True, "sort": "n"}])
def test_senses_and_folding_leave_the_pages_whole(collection, options):
    index, _ = collection
    found, whole = paged(index, "bat", PAGE_SIZES[0] * 3, **options), index.search("bat", top=SIZE, **options)
    if "fold" in options:  # a copy is the same words, and is left out only for a hit that is shown
        assert len(found) == pytest.approx(len(whole), rel=0.05)
        assert not set(ids(found)) & {copy.id for hit in found for copy in hit.duplicates}
    else:
        assert set(ids(found)) == set(ids(whole))
