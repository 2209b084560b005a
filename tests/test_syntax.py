"""The query syntax, filters, sorting and paging."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conftest import drawing, fill, ids, names
from sightword import Document, Index, Range, SightwordError

MENU = [
    ("a", "Lentil soup", "Red lentils with smoked bacon.", ["quick"], {"year": 2019, "date": "2019-12-31T23:00:00"}),
    ("b", "Leek soup", "Soup of leeks, no lentil in it.", ["quick", "vegan"], {"year": "2021", "date": "3 May 2021"}),
    ("c", "Apple pie", "Happy baking with apples.", [], {"year": 2022.0, "date": "25/12/2022", "cook": "Ann Lee"}),
    ("d", "Bacon roll", "A baked roll, to go with soup.", [], {"year": -5, "date": "01/02/2022", "cook": "Bo"}),
]


@pytest.fixture(scope="module")
def menu(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("menu") / "index") as index:
        index.add(Document(id, None, *rest) for id, *rest in MENU)
        yield index


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ('"lentil soup"', "a"),
        ("\u201cLeek Soups\u201d", "b"),
        ("soup -bacon", "bc"),
        ('soup -"smoked bacon"', "bcd"),
        ("soup AND bacon", "ad"),
        ("leek OR apple", "bc"),
        ("(leek OR bacon) AND NOT roll", "ab"),
        ("bak*", "cd"),
        ("happy*", "c"),
        ("le?ks", "b"),
        ("title:soup", "ab"),
        ("tag:Vegan", "b"),
        ("food year:2021", "b"),
        ("year:2020..2022 -tag:quick", "c"),
        ("year:<2020", "ad"),
        ("cook:ann", "c"),
        ('cook:"ann lee" OR cook:b*', "cd"),
        ("soup and bacon", "abcd"),
        ("note: is 10:30 a well-known time for soup?", "abcd"),
        ('a 12" pie - (and "more', "abcd"),
        ("soup AND", "abcd"),
    ],
)
def test_syntax(menu, query, expected):
    assert "".join(sorted(ids(menu.search(query, syntax=True)))) == expected
    assert len(menu.search(query)) == 4


@settings(max_examples=150)
@given(
    st.lists(st.sampled_from([*'"()-*?:[]^~ ', " AND ", " OR ", " NOT ", "soup", "title:", "year:", ".."]), max_size=9)
)
def test_stray_punctuation_is_never_an_error(menu, pieces):
    assert set(ids(menu.search("".join(pieces), syntax=True, only="lexical"))) <= set("abcd")


def test_minus_keeps_bare_pictures_of_it_away(sample):
    assert sample.search("Zibble -snow", syntax=True, kind="bare")[0].id == "toy-beach"
    assert sample.search("Zibble -beach", syntax=True, kind="bare")[0].id == "toy-snow"


def test_did_you_mean_and_highlights(menu):
    assert menu.search("smokde lentisl").suggestion == "smoked lentils"
    assert menu.search("smoked beans").suggestion is None
    hit = menu.search("Smoking BACON")[0]
    assert [hit.passage[start:stop] for start, stop in hit.highlights] == ["smoked", "bacon"]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": {"year": Range(2019, 2021)}}, "ab"),
        ({"where": {"year": [Range(below=0), 2022]}}, "cd"),
        ({"where": {"year": Range(above=2021)}}, "c"),
        ({"where": {"date": date(2022, 2, 1)}}, "d"),
        ({"where": {"cook": Range(min="b")}}, "d"),
        ({"until": 2019}, "a"),
        ({"since": "2021-05", "until": date(2022, 2, 1)}, "bd"),
        ({"tags": ["quick", "vegan"]}, "b"),
        ({"kind": "picture"}, ""),
    ],
)
def test_filters(menu, options, expected):
    assert "".join(sorted(ids(menu.search("food", **options)))) == "".join(ids(menu.search(**options))) == expected


def test_dates_that_can_be_read_two_ways_are_refused(index):
    index.add([Document("a", text="oak", fields={"date": "01/02/2024"})])
    assert ids(index.search("oak", where={"date": "01/02/2024"})) == ["a"]
    for options in ({"since": 2024}, {"sort": "date"}):
        with pytest.raises(SightwordError, match="01/02/2024"):
            index.search("oak", **options)
    with pytest.raises(SightwordError, match="not a date"):
        index.search("oak", since="lately")


def test_a_folder_is_not_its_neighbour_of_a_longer_name(index, tmp_path):
    index.sync(fill(tmp_path / "all", {"trip/day/a.png": drawing("14"), "trips/b.png": drawing("15"), "c.txt": "boat"}))
    assert names(index.search("boat", folder=tmp_path / "all/trip")) == ["a.png"]
    assert len(index.search("boat", folder=tmp_path / "all")) == 3


def test_sorting(menu):
    assert "".join(ids(menu.search(sort="date"))) == "abdc"
    assert "".join(ids(menu.search(sort="-year"))) == "cbad"
    assert "".join(ids(menu.search(sort="-cook", offset=1))) == "cab"
    assert "".join(ids(menu.search("soup", sort="-year"))) == "badc"  # the pie matches badly, and comes last


@settings(max_examples=15)
@given(st.lists(st.floats(-1e9, 1e9) | st.integers(-50, 50), min_size=1, max_size=12), st.integers(-50, 50))
def test_numbers_sort_and_filter_as_numbers(tmp_path_factory, numbers, least):
    index = Index(tmp_path_factory.mktemp("numbers") / "index", encoder="classic")
    index.add(Document(str(position), text="x", fields={"n": number}) for position, number in enumerate(numbers))
    listed = index.search(where={"n": Range(min=least)}, sort="n", top=20)
    assert [hit.document.fields["n"] for hit in listed] == sorted(number for number in numbers if number >= least)


@pytest.mark.parametrize("text", ["crane", "a cat asleep in the sun all day", "Zibble beach"])
def test_pages_follow_each_other(sample, text):
    pages = [sample.search(text, top=5, offset=offset) for offset in range(0, 40, 5)]
    found = [id for page in pages for id in ids(page)]
    assert len(found) == len(set(found)) == len(sample.search(text, top=100))
    assert (pages[0].more, pages[-1].more) == (True, False)


@pytest.mark.parametrize("bound", ["2021-13", "2021-02-30", "2021-31-12"])
def test_a_bound_that_no_calendar_has_is_refused(sample, bound):
    for options in ({"since": bound}, {"where": {"date": Range(max=bound)}}):
        with pytest.raises(SightwordError, match=f"no date {bound}"):
            sample.search(**options)


def test_filters_without_words_list_and_cannot_avoid(sample):
    assert ids(sample.search(" ", tags="Zibble")) == ids(sample.search(tags="Zibble")) != []
    for options in ({"avoid": "night"}, {"unlike": ["toy-night"]}):
        with pytest.raises(SightwordError, match="only ranks"):
            sample.search(tags="Zibble", **options)
