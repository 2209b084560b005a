"""The operators of a query, as a tree."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.store.segments.segment import Segment
from sightword_query.request import filters
from sightword_query.request.filters import Condition

Operator = Literal["AND", "OR", "NOT"]


@dataclass(frozen=True)
class Formula:
    """A leaf, or an operator with its operands."""

    written: Condition  # what it asks of a document's words and fields
    words: str = ""  # of a leaf that a picture can meet by showing them
    operator: Operator | None = None
    operands: Sequence["Formula"] = ()

    @classmethod
    def of(cls, operator: Operator, operands: Sequence["Formula"]) -> "Formula":
        """NOT negates all its operands together."""
        if operator == "NOT":
            inner = cls.of("AND", operands)
            return cls(lambda segment: ~inner.written(segment), "", operator, [inner])
        join = filters.any_of if operator == "OR" else filters.all_of
        return cls(join([one.written for one in operands]), "", operator, operands) if operands[1:] else operands[0]

    def things(self, *, negated: bool = False) -> Iterator[tuple[str, bool]]:
        """The `words` of its leaves, and whether each is negated."""
        if self.words:
            yield self.words, negated
        for operand in self.operands:
            yield from operand.things(negated=negated != (self.operator == "NOT"))

    def may_hold(self, segment: Segment, *, negated: bool = False) -> Array:
        """Whether each row could meet it, if its pictures show the right things."""
        if self.operator is None:
            pictured = filters.of_kind("picture")(segment) & bool(self.words and not negated)
            possible: Array = self.written(segment) | pictured
            return possible
        each = [one.may_hold(segment, negated=negated != (self.operator == "NOT")) for one in self.operands]
        return ~each[0] if self.operator == "NOT" else (np.any if self.operator == "OR" else np.all)(each, axis=0)
