"""The query syntax, filters, sorting and paging."""

from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from starlette.testclient import TestClient

from conftest import drawing, fill, ids, names
from sightword import Document, Index, Range, SightwordError
from sightword.server import create_app

MENU = [
    ("a", "Lentil soup", "Red lentils with smoked bacon.", ["quick"], {"year": 2019, "date": "2019-12-31T23:00:00"}),
    ("b", "Leek soup", "Soup of leeks, no lentil in it.", ["quick", "vegan"], {"year": "2021", "date": "3 May 2021"}),
    ("c", "Apple pie", "Happy baking with apples.", [], {"year": 2022.0, "date": "25/12/2022", "cook": "Ann Lee"}),
    ("d", "Bacon roll", "A baked roll, to go with soup.", [], {"year": -5, "date": "01/02/2022", "cook": "Bo"}),
]
PIECES = [" AND ", " OR ", " NOT ", "soup", "title:", "year:", "kind:", "date:", "folder:", "..", "2021-13"]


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
        ("kind:always", "abcd"),
        ("kind:always -bacon", "bc"),
        ("date:2021-13", ""),
        ("date:>2021-13", ""),
        ("folder:a\0b", ""),
        ("date:2019-12-31", "a"),
        ("date:2021-05", "b"),
        ("date:2022", "cd"),
        ("date:2022-02", "d"),
        ("year:202*", "bc"),
        ('"quick vegan"', ""),
        ('"soup quick"', ""),
        pytest.param("soup " * 300 + "-bacon", "bc", id="long"),
    ],
)
def test_syntax(menu, query, expected):
    assert "".join(sorted(ids(menu.search(query, syntax=True)))) == expected
    assert len(menu.search(query)) == 4


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*'"()-*?:[]^~ <0\0\ud800', *PIECES]), max_size=9))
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
        ({"where": {"year": {"max": 2019}}}, "ad"),
        ({"where": {"date": 2022}}, "cd"),
        ({"where": {"colour": "red"}}, ""),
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
    assert "".join(ids(menu.search(sort="title"))) == "cdba"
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


COLUMNS = {
    "us": ["1,250.00", "9.50", "1,000", "(12.50)"],
    "german": ["1.250,00", "9,50", "1.000", "-12,5"],
    "shown": ["1\u202f250,00 €", "9,50 €", "1 000 €", "\u221212,50 €"],
    "dollars": ["$1,250.00", "$9.50", "US$ 1'000", "-$12.50"],
    "grams": ["1250.000", "9.500", 1000, "-12.500"],
    "doubtful": ["1,250", "950"],
    "weight": ["12 kg", "9 kg"],
    "version": ["1.10", "1.1", "1.20"],
    "size": [{"w": 1, "h": 2}, {"w": 1, "h": 3}, {"max": 3}],
}


@pytest.fixture(scope="module")
def sheet(tmp_path_factory):
    tags = [["private"], ["not private", "sea lion"], ["sea", "2021-05"], ["2021"]]
    rows = [{name: cells[n] for name, cells in COLUMNS.items() if n < len(cells)} for n in range(4)]
    with Index(tmp_path_factory.mktemp("sheet") / "index", encoder="classic") as index:
        index.add(Document(id, tags=own, fields=row) for id, own, row in zip("abcd", tags, rows, strict=True))
        yield index


@pytest.mark.parametrize("name", list(COLUMNS)[:5])
def test_numbers_are_read_as_their_column_writes_them(sheet, name):
    assert "".join(ids(sheet.search(sort=name))) == "dbca"
    assert "".join(ids(sheet.search(where={name: Range(min=10)}))) == "ac"
    assert "".join(ids(sheet.search(where={name: [1000, "9.5", -12.5]}))) == "bcd"


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"where": {"version": "1.10"}}, "a"),
        ({"where": {"version": "1.1"}}, "b"),
        ({"where": {"version": "1.200"}}, ""),
        ({"where": {"version": 1.1}}, "ab"),
        ({"where": {"german": "1250.00"}}, "a"),
        ({"where": {"doubtful": "1,250"}}, "a"),
        ({"where": {"size": {"w": 1, "h": 3}}}, "b"),
        ({"where": {"size": {"max": 3}}}, "c"),
        ({"text": "german:9,50..1.000"}, "bc"),
        ({"text": "version:7,500"}, ""),
        ({"text": "tag:private"}, "a"),
        ({"text": "tag:sea"}, "c"),
        ({"text": "tag:sea*"}, "bc"),
        ({"text": "tag:2021"}, "d"),
    ],
)
def test_a_value_matches_itself_and_no_more(sheet, options, expected):
    assert "".join(ids(sheet.search(syntax=True, **options))) == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sort": "doubtful"}, "numbers such as 1,250"),
        ({"where": {"doubtful": Range(min=10)}}, "numbers such as 1,250"),
        ({"where": {"weight": Range(min=10)}}, "only text such as '12 kg'"),
        ({"where": {"verison": 1}}, "Did you mean: version"),
        ({"where": {"version": {"most": 3}}}, "Did you mean: version"),
        ({"sort": "-dolars"}, "Did you mean: dollars"),
        ({"phrases": ["!!!"]}, "no word"),
        ({"text": "-a " * 257, "syntax": True}, "256"),
        ({"text": "(" * 33 + "-a", "syntax": True}, "32 deep"),
        ({"text": "bat", "sense": "bat.n.01", "senses": False}, "turned off"),
        ({"tags": "sea", "only": "lexical"}, "nothing to rank"),
    ],
)
def test_what_cannot_be_done_exactly_is_refused(sheet, options, message):
    with pytest.raises(SightwordError, match=message):
        sheet.search(**options)


def test_a_query_may_reach_the_limits_of_the_syntax(sheet):
    assert ids(sheet.search("(" * 32 + " ".join(["tag:sea"] * 256), syntax=True)) == ["c"]


@pytest.mark.parametrize("option", [{"cutoff": True}, {"offset": 5}, {"sort": "us"}, {"fold": True}])
def test_a_run_has_no_pages(sheet, option):
    with pytest.raises(SightwordError, match=f"takes no {next(iter(option))}"):
        sheet.search_many(["sea"], **option)


def test_removed_documents_have_no_say_in_a_field(tmp_path):
    index = Index(tmp_path, encoder="classic")
    index.add(Document(str(n), text="oak", fields={"size": n}) for n in range(40))
    index.add(Document("odd", fields={"size": "1,250", "colour": 1}))
    index.remove("odd")
    assert ids(index.search(sort="-size", top=1)) == ["39"]
    assert index.search(where={"colour": 1}) == []


def test_a_phrase_lies_within_one_name_and_an_id_is_no_folder(tmp_path):
    index = Index(tmp_path / "index", encoder="classic")
    index.sync(fill(tmp_path / "all", {"new/york.txt": "a", "york/NewYork.txt": "b"}))
    index.add(Document("/products/x", text="c"))
    assert names(index.search(phrases="new york")) == ["NewYork.txt"]
    assert index.search(folder="/products") == []


def test_the_server_answers_alike(sheet):
    with TestClient(create_app(sheet, "t"), "http://localhost", headers={"authorization": "Bearer t"}) as client:

        def search(**asked):
            return client.get("/api/search", params=asked)

        assert [hit["id"] for hit in search(where="german>=10", sort="us").json()["hits"]] == ["c", "a"]
        assert search(q="kind:always date:>2021-13", syntax=True).status_code == 200
        refused = search(where="verison=1")
        assert (refused.status_code, "Did you mean: version" in refused.text) == (400, True)
