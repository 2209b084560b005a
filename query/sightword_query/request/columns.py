"""A field across all documents: whether it exists, and how its dates and numbers are to be read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import get_close_matches

from sightword_engine.errors import SightwordError
from sightword_engine.store.snapshot import Part
from sightword_engine.text.fields import (
    COMMA,
    DATE,
    DAY_FIRST,
    DOUBTFUL,
    MONTH_FIRST,
    NUMBER,
    POINT,
    SETTLED,
    field_prefix,
    spelling_in,
)

STANDARD_FIELDS = ("date", "tags", "title")  # spelt rightly, whether or not a document has them
NEAR = 0.75  # the likeness from which one name is taken for a misspelling of another


@dataclass(frozen=True)
class Column:
    """One field of the documents that are alive."""

    name: str
    parts: Sequence[Part]

    @property
    def prefix(self) -> bytes:
        """What all its keys start with."""
        return field_prefix(self.name)

    def keys(self, start: bytes) -> Iterator[bytes]:
        """Those that start so, without the prefix, segment by segment."""
        for part in self.parts:
            values = part.segment.values
            for at in values.starting(self.prefix + start):
                if not part.deleted or part.live[values.rows_at(range(at, at + 1))].any():
                    yield values.keys.blob(at).removeprefix(self.prefix)

    def has(self, start: bytes = b"") -> bool:
        """Whether any document has the field; or a value whose key starts so."""
        return any(self.keys(start))

    def marks(self, kind: bytes) -> list[bytes]:
        """Those under which its values of one kind are rightly filed. It refuses where nothing settles that."""
        if kind == DATE and (key := next(self.keys(DAY_FIRST), None)):
            if mark := self.settled(DAY_FIRST, MONTH_FIRST):
                return [DATE, mark]
            year, month, day = key[1:11].decode().split("-")
            raise SightwordError(
                f"The field '{self.name}' has dates such as {day}/{month}/{year}, where the day or the month may come "
                "first. Write them as YYYY-MM-DD, and index again."
            )
        if kind == NUMBER and (key := next(self.keys(POINT), None)):
            if mark := self.decimal_mark():
                return [NUMBER, mark]
            raise SightwordError(
                f"The field '{self.name}' has numbers such as {spelling_in(key)}, where the mark may part "
                "thousands or decimals. Write them as in 1250 or 1.25, and index again."
            )
        return [kind]

    def settled(self, *marks: bytes) -> bytes | None:
        """The one of these readings that its values show."""
        shown = [mark for mark in marks if self.has(SETTLED + mark)]
        return shown[0] if len(shown) == 1 else None

    def decimal_mark(self) -> bytes | None:
        """The one that its values show, or the point if none has a comma."""
        return self.settled(POINT, COMMA) if self.has(SETTLED + COMMA) or self.has(DOUBTFUL) else POINT

    def check_spelling(self) -> None:
        """Refuse a name that no document has, if some have one like it. A field may well be empty for a while."""
        had = any(part.segment.values.starting(self.prefix) for part in self.parts)
        if had or (name := _name(self.prefix)) in STANDARD_FIELDS:
            return
        names = {_name(prefix) for part in self.parts for prefix in part.segment.values.fields()}
        near = get_close_matches(name, names, cutoff=NEAR) or sorted(names & {name.rpartition(".")[0]})
        if near := [other for other in near if Column(other, self.parts).has()]:
            raise SightwordError(f"No document has the field '{self.name}'. Did you mean: {', '.join(near)}?")


def _name(prefix: bytes) -> str:
    return prefix[:-1].decode(errors="surrogatepass")
