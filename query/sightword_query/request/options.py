"""The options of a search. Python, the command line and HTTP all take them from here."""

import os
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, TypedDict, cast

import numpy as np

from sightword_engine.errors import SightwordError
from sightword_query.request.query import Query, as_list
from sightword_query.signals import SIGNALS

KINDS = {"picture": (1, 3), "text": (2, 3), "bare": (1,), "text-only": (2,), "both": (3,)}  # as `Segment.kinds`
EXTENTS = ("snippet", "passage", "page", "document")
Parts = Query | str | Sequence[Query | str]
Folder = str | os.PathLike[str]
Day = str | int | date | None


@dataclass(frozen=True)
class Option:
    """Its default gives its form: a switch, a number, one text (None), or a list for which one item will do."""

    default: Any
    help: str
    flags: str = ""  # on the command line, which has its own way to set an option without any
    metavar: str = ""
    choices: Collection[str] = ()
    least: int = 0
    most: int = 64  # that a server takes: of a number, or of the items of a list


class Ranking(TypedDict, total=False):
    """The options that choose and rank documents."""

    plus: Annotated[Parts, Option((), "A further text or picture that hits must fit.", "--and", "PART")]
    avoid: Annotated[Parts, Option((), "A text or picture to keep away from.", "--not", "PART")]
    like: Annotated[Sequence[str], Option((), "Find more like this document.", "--like", "ID", most=1000)]
    unlike: Annotated[Sequence[str], Option((), "Find less like this document.", "--unlike", "ID", most=1000)]
    include_examples: Annotated[
        bool, Option(False, "Let those documents, and the query's own pictures, be hits.", "--self/--no-self")
    ]
    passages: Annotated[bool, Option(False, "Find passages and pictures, several of one document.", "--passages")]
    within: Annotated[str | None, Option(None, "Search only this document.", "--within", "ID")]
    extent: Annotated[str | None, Option(None, "How much of a hit's text comes back.", "--extent", "EXTENT", EXTENTS)]
    syntax: Annotated[bool, Option(False, 'Read "phrases", -word, field:value, AND, OR, NOT and wildcards.')]
    tags: Annotated[Sequence[str], Option((), "Keep documents with this tag.", "--tag", "TAG")]
    folder: Annotated[Folder | Sequence[Folder], Option((), "Keep documents below this folder.", "--folder", "DIR")]
    resolve_folders: Annotated[bool, Option(True, "Follow the links in a folder's path, by looking at the disk.")]
    kind: Annotated[str | None, Option(None, "Keep one kind of document.", "--kind", "KIND", KINDS)]
    since: Annotated[Day, Option(None, "Keep documents dated from this year, month or day on.", "--since", "DATE")]
    until: Annotated[Day, Option(None, "Keep documents dated up to this year, month or day.", "--until", "DATE")]
    phrases: Annotated[Sequence[str], Option((), "Keep documents with these words in a row.", "--phrase", "TEXT")]
    annotated: Annotated[Sequence[str], Option((), "Keep pictures annotated with this word.", "--annotated", "WORD")]
    only: Annotated[str | None, Option(None, "Rank by one signal alone.", "--only", "SIGNAL", SIGNALS)]
    sense: Annotated[str | None, Option(None, "Take a word in this sense, such as bat.n.01.", "--sense", "NAME")]
    senses: Annotated[bool, Option(True, "Tell the senses of ambiguous words apart.", "--senses/--no-senses")]


class Paging(Ranking, total=False):
    """Those, and the options that make a page of the ranking."""

    offset: Annotated[int, Option(0, "How many hits to pass over.", most=10_000)]
    sort: Annotated[str | None, Option(None, "Order by a field or by title; -FIELD for descending.", "--sort", "FIELD")]
    cutoff: Annotated[bool, Option(False, "Leave out the hits that match badly.")]
    fold: Annotated[bool, Option(False, "Put near-duplicates into the `duplicates` of one hit.")]
    group: Annotated[bool, Option(False, "Group the hits by sense.", "--group")]


class Options(Paging, total=False):
    """Those, and the two that Python also takes by position."""

    top: Annotated[int, Option(10, "How many hits.", "--top -n", "N", least=1, most=1000)]
    where: Annotated[
        Mapping[str, Any],
        Option({}, "Keep documents by a field; also FIELD>=VALUE, or FIELD=LOW..HIGH.", "--where", "FIELD=VALUE"),
    ]


OPTIONS: dict[str, Option] = {name: hint.__metadata__[0] for name, hint in Options.__annotations__.items()}
PAGING = [name for name in Paging.__annotations__ if name not in Ranking.__annotations__]
FILTERS = ("where", "within", "phrases", "annotated", "tags", "folder", "kind", "since", "until")


def completed(given: Mapping[str, Any]) -> Options:
    """Every option, checked. One that is not given, or is None, has its default."""
    if unknown := given.keys() - OPTIONS.keys():
        raise TypeError(f"A search has no option '{min(unknown)}'.")
    options = {name: option.default if given.get(name) is None else given[name] for name, option in OPTIONS.items()}
    for name, option in OPTIONS.items():
        value = options[name] = as_list(options[name]) if option.default == () else options[name]
        if type(option.default) is int and (not isinstance(value, int | np.integer) or value < option.least):
            raise SightwordError(f"{name} must be a whole number of {option.least} or more, not {value!r}.")
        if option.choices and value not in (None, *option.choices):
            raise SightwordError(
                f"There is no {option.metavar.lower()} '{value}'. Choose from: {', '.join(option.choices)}."
            )
    if not isinstance(options["where"], Mapping) or not all(isinstance(name, str) for name in options["where"]):
        raise SightwordError('where must map fields to values, as in {"year": 2021}.')
    if not isinstance(options["sort"], str | None):
        raise SightwordError(f"sort must name one field, as in 'date' or '-date', not {options['sort']!r}.")
    if not options["senses"] and (options["sense"] or options["group"]):
        raise SightwordError("Senses are turned off, so none can be chosen or grouped by. Leave out one option.")
    return cast(Options, options)


def completed_for_run(given: Mapping[str, Any]) -> Options:
    """For many queries, each of which is ranked in full."""
    if paging := [name for name in PAGING if given.get(name)]:
        raise SightwordError(f"A run ranks each query in full, so it takes no {paging[0]}. Use search for that.")
    return completed({"include_examples": True, **given})


def has_filters(options: Options) -> bool:
    """Whether any is set."""
    return any(map(options.get, FILTERS))
