"""Building a query's formulas, and filtering by them."""

from collections.abc import Sequence

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.store.segments.segment import Segment
from sightword_query.clauses import Formula, Operator
from sightword_query.request import filters


def joined(operator: Operator, operands: Sequence[Formula]) -> Formula:
    """NOT negates all its operands together."""
    if operator == "NOT":
        inner = joined("AND", operands)
        return Formula(lambda segment: ~inner.written(segment), "", operator, [inner])
    join = filters.any_of if operator == "OR" else filters.all_of
    return Formula(join([one.written for one in operands]), "", operator, operands) if operands[1:] else operands[0]


def may_hold(formula: Formula, segment: Segment, *, negated: bool = False) -> Array:
    """Whether each row could meet it, if its pictures show the right things."""
    if formula.operator is None:
        written = formula.written(segment)
        return written | filters.of_kind("picture")(segment) if formula.words and not negated else written
    each = [may_hold(one, segment, negated=negated != (formula.operator == "NOT")) for one in formula.operands]
    return ~each[0] if formula.operator == "NOT" else (np.any if formula.operator == "OR" else np.all)(each, axis=0)
