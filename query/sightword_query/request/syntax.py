"""The query syntax: phrases, exclusions, fields, operators and wildcards, parsed and matched by Whoosh."""

import fnmatch
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from itertools import accumulate
from typing import Any

from sightword_engine.arrays import Array
from sightword_engine.errors import SightwordError
from sightword_engine.store.segments.phrases import ANNOTATIONS, OWN_FIELDS
from sightword_engine.store.segments.segment import Segment
from sightword_engine.store.snapshot import Part
from sightword_engine.text.analysis import words
from sightword_engine.text.fields import DATE, NUMBER, POINT, TEXT, field_prefix, spelling, spelling_in
from sightword_query.clauses import Formula, Operator
from sightword_query.request import filters
from sightword_query.request.columns import Column
from sightword_query.request.filters import Condition
from sightword_query.request.formula import joined, may_hold
from sightword_query.request.options import KINDS
from sightword_query.request.query import Range
from sightword_query.request.spans import BoundError
from sightword_query.request.spelling import expansions

OPENS = r"(?<![^\s(])"  # at the start of a word
PHRASE = r'(?<![^\s(:-])"(?P<text>[^"]*)"(?P<slop>)(?!\w)'
MINUS = rf'{OPENS}-(?=[^\W\d_]|["(])'
FIELD = r"(?<![^\s(-])(?P<text>\w[\w.]*):(?=[^\s)])"
WILDCARD = r"\w\*|\*\w|\w\?+\w"  # a closing question mark is only punctuation
ANY_SYNTAX = re.compile(rf"{PHRASE}|{MINUS}|\w:\S|{WILDCARD}|\b(AND|OR|NOT)\b")
QUOTES = str.maketrans("\u201c\u201d\u201e", '"""')
WORD_FIELDS = {"title": ["title"], "text": ["text"], "name": ["names"], "annotated": [ANNOTATIONS]}
OTHER_FIELDS = ("tag", "tags", "kind", "type", "folder")
COMPARISONS = {">=": "min", "<=": "max", ">": "above", "<": "below"}
MAX_SYNTAX, MAX_NESTING = 256, 32  # pieces of syntax in a query, and brackets within brackets
RANKED_EXPANSIONS = 8
OPERATORS: dict[str, Operator] = {"OrGroup": "OR", "NotGroup": "NOT"}  # any other group is an AND


@dataclass
class Parsed:
    """What to rank by, what to keep away from, and what a hit must meet."""

    wanted: list[str] = field(default_factory=list)
    avoided: list[str] = field(default_factory=list)
    conditions: list[Condition] = field(default_factory=list)
    exact: bool = False  # whether it names words that a hit must have
    loose: list[str] = field(default_factory=list)  # those of `wanted` that only rank
    formulas: list[Formula] = field(default_factory=list)  # the conditions that a picture can meet by what it shows


def parse(text: str, parts: Sequence[Part], *, resolve_folders: bool = True) -> Parsed:
    """Loose words only rank; everything else filters too. What is not valid syntax is plain words."""
    typed = text.translate(QUOTES)
    if not (pieces := len(ANY_SYNTAX.findall(typed))):
        return Parsed([text])
    if pieces > MAX_SYNTAX or _nesting(typed) > MAX_NESTING:
        raise SightwordError(
            f"A query may have {MAX_SYNTAX} phrases, fields, operators and wildcards, in brackets {MAX_NESTING} deep. "
            "Shorten it, or search for it literally: --literal, or syntax=False."
        )
    reader = _Reader(parts, resolve_folders)
    reader.read_loose(_tree(typed, parts))
    return reader.parsed if reader.parsed.conditions else Parsed([text])


def typed_value(text: str) -> Any:
    """A value as people type it: `>=2019`, `<5` and `2019..2021` are ranges."""
    if match := re.fullmatch(r"([<>]=?)\s*(.+)", text.strip()):
        return Range(**{COMPARISONS[match[1]]: match[2]})
    bound = r"(-?\d[\d/:T-]*(?:[.,]\d+)*)?"
    if (match := re.fullmatch(rf"{bound}\.\.{bound}", text.strip())) and any(match.groups()):
        return Range(match[1], match[2])
    return text


def _nesting(text: str) -> int:
    depths = accumulate(re.findall(r"[()]", text), lambda depth, one: max(depth + (one == "(") * 2 - 1, 0), initial=0)
    return max(depths)


def parse_where(conditions: Iterable[str]) -> dict[str, list[Any]]:
    """A filter from FIELD=VALUE, FIELD>=VALUE and FIELD=LOW..HIGH. A field's comparisons make one range."""
    where: dict[str, list[Any]] = {}
    ranges: dict[str, Range] = {}
    for condition in conditions:
        if compared := re.fullmatch(r"([^=<>]+)([<>]=?\s*[^=\s].*)", condition):
            name, bounds = compared[1].strip().casefold(), asdict(typed_value(compared[2]))
            given, earlier = {end: at for end, at in bounds.items() if at}, ranges.get(name, Range())
            if any(getattr(earlier, end) for end in given):
                raise SightwordError(f"The field '{name}' has that bound twice. Keep one.")
            ranges[name] = replace(earlier, **given)
        else:
            name, equals, value = condition.partition("=")
            if not (name.strip() and equals):
                raise SightwordError(f"Write a condition as in year=2021, not {condition!r}.")
            values = {value, value if value[:1] in "<>" else typed_value(value)}
            where.setdefault(name.strip().casefold(), []).extend(values)
    return where | {name: [*where.get(name, []), within] for name, within in ranges.items()}


def _tree(text: str, parts: Sequence[Part]) -> Any:
    from whoosh.qparser import QueryParser, plugins, syntax

    class Loose(syntax.GroupNode):  # type: ignore[misc]
        """Words side by side."""

    names = {name for name in re.findall(FIELD, text) if _is_field(name.lower(), parts)}
    operators = [
        (syntax.PrefixOperator, rf"{OPENS}NOT(?=[\s(])|{MINUS}", syntax.NotGroup),
        (syntax.InfixOperator, r"(?<=\s)AND(?=\s)", syntax.AndGroup),
        (syntax.InfixOperator, r"(?<=\s)OR(?=\s)", syntax.OrGroup),
    ]
    taggers = [(plugins.OperatorsPlugin.OpTagger(sign, group, kind), 0) for kind, sign, group in operators]
    own = [plugins.PhrasePlugin(PHRASE), plugins.GroupPlugin(), plugins.OperatorsPlugin(taggers, clean=True)]
    if names:
        own.append(plugins.FieldsPlugin(rf"(?<![^\s(-])(?P<text>{'|'.join(map(re.escape, names))}):(?=[^\s)])"))
    try:
        return QueryParser("", None, plugins=own, group=Loose).process(text)
    except (AssertionError, AttributeError, IndexError, NotImplementedError, RecursionError):  # dangling operators
        return Loose()


def _is_field(name: str, parts: Sequence[Part]) -> bool:
    return name in WORD_FIELDS or name in OTHER_FIELDS or Column(name, parts).has()


def _is_plain(node: Any) -> bool:
    return type(node).__name__ == "WordNode" and not node.fieldname and not re.search(WILDCARD, node.text)


class _Reader:
    """Walks Whoosh's tree."""

    def __init__(self, parts: Sequence[Part], resolve_folders: bool) -> None:
        self._parts, self._resolve_folders, self.parsed = parts, resolve_folders, Parsed()

    def read_loose(self, group: Any) -> None:
        for node in group:
            kind = type(node).__name__
            self._drop_false_field(node)
            if kind == "Loose":
                self.read_loose(node)
            elif _is_plain(node):
                self.parsed.wanted.append(node.text)
                self.parsed.loose.append(node.text)
            elif formula := self._formula(node, negated=False):
                can_be_shown = not all(negated for _, negated in formula.things())
                self.parsed.conditions.append(partial(may_hold, formula) if can_be_shown else formula.written)
                self.parsed.formulas += [formula] * can_be_shown

    def _drop_false_field(self, node: Any) -> None:
        """There is no such kind as in `kind:always`, so that is two words."""
        if node.has_text and self._is_own(node.fieldname or "", "kind") and node.text.lower() not in KINDS:
            node.text, node.fieldname = f"{node.fieldname}:{node.text}", None

    def _is_own(self, name: str, *own: str) -> bool:
        """Whether it is one of these names of the syntax, and not a field of the documents."""
        return name.lower() in own and not Column(name, self._parts).has()

    def _formula(self, node: Any, *, negated: bool) -> Formula | None:
        """None for a node that says nothing, such as a lone punctuation mark."""
        if node.has_text:
            written = self._leaf(node, negated=negated)
            return Formula(written, node.text if _is_plain(node) else "") if written else None
        kind = type(node).__name__
        children = node.nodes if hasattr(node, "nodes") else []
        inner = [own for child in children if (own := self._formula(child, negated=negated != (kind == "NotGroup")))]
        if kind == "Loose" and (plain := [one for one in inner if one.words]):  # (red car) is one thing to show
            thing = Formula(joined("AND", plain).written, " ".join(one.words for one in plain))
            inner = [thing, *(one for one in inner if not one.words)]
        return joined(OPERATORS.get(kind, "AND"), inner) if inner else None

    def _leaf(self, node: Any, *, negated: bool) -> Condition | None:
        self._drop_false_field(node)
        text, name = node.text, (node.fieldname or "").lower()
        is_pattern = type(node).__name__ == "WordNode" and bool(re.search(WILDCARD, text))
        if name and not self._is_own(name, *WORD_FIELDS):
            return self._field("tags" if name == "tag" else name, text, is_pattern=is_pattern)
        if is_pattern:
            found = expansions(text, self._parts)
            said, choices = found[:RANKED_EXPANSIONS], found
        elif words(text):
            said, choices = [text], [text]
        else:
            return None
        (self.parsed.avoided if negated else self.parsed.wanted).extend(said)
        self.parsed.exact |= not negated
        return filters.has_words(choices, WORD_FIELDS.get(name, OWN_FIELDS))

    def _field(self, name: str, text: str, *, is_pattern: bool) -> Condition:
        if self._is_own(name, "folder"):
            return filters.in_folders([text], resolve=self._resolve_folders)
        if self._is_own(name, "kind"):
            return filters.of_kind(text.lower())
        if self._is_own(name, "type"):
            return filters.of_type([text])
        if isinstance(value := typed_value(text), Range):
            with suppress(BoundError):
                return filters.has_value(name, [value, text], self._parts)
        whole = filters.has_value(name, text, self._parts)
        if name == "tags" and not is_pattern:
            return whole
        if is_pattern:
            return _matching(name, [TEXT, NUMBER, POINT, DATE], fnmatch.translate(spelling(text)))
        word = rf".*(?<!\w){re.escape(spelling(text))}(?!\w)"  # `camera:canon` finds a Canon EOS too
        return filters.any_of([whole, _matching(name, [TEXT], word)])


def _matching(name: str, marks: list[bytes], pattern: str) -> Condition:
    """A value of the field, under one of the marks, whose spelling fits."""
    prefix, fits = field_prefix(name), re.compile(pattern, re.DOTALL).match

    def condition(segment: Segment) -> Array:
        values = segment.values
        positions = (at for mark in marks for at in values.starting(prefix + mark))
        found = (at for at in positions if fits(spelling_in(values.keys.blob(at).removeprefix(prefix))))
        return filters.marked(segment, (values.rows_at(range(at, at + 1)) for at in found))

    return condition
