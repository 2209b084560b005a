"""Which documents a query may return."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sightword_engine.analysis import term_key
from sightword_engine.arrays import Array
from sightword_engine.fields import field_marker, field_terms
from sightword_engine.store.generation import Part
from sightword_engine.store.phrases import ANNOTATIONS, OWN_FIELDS


def allowed_rows(part: Part, where: Mapping[str, Any], phrases: Sequence[str], annotated: Sequence[str]) -> Array:
    """Whether each row has every phrase and annotation, and one of the given values in every field."""
    allowed, segment = part.alive, part.segment
    for name, values in where.items():
        matching = np.zeros(len(segment), bool)
        for term in field_terms(name, values):
            matching[segment.fields.lookup(term_key(term))[0]] = True
        allowed = allowed & matching
    for wanted, fields in ((phrases, OWN_FIELDS), (annotated, [ANNOTATIONS])):
        for phrase in [wanted] if isinstance(wanted, str) else wanted:
            allowed = allowed & np.isin(np.arange(len(segment)), segment.safe_phrases.rows(phrase, fields))
    return allowed


def unknown_fields(parts: list[Part], where: Mapping[str, Any]) -> list[str]:
    """The names in `where` that no document has."""
    return [
        name
        for name, value in where.items()
        if not isinstance(value, Mapping)
        and not any(len(part.segment.fields.lookup(term_key(field_marker(name)))[0]) for part in parts)
    ]
