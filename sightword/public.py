"""The names that the package offers."""

from sightword.index import Index
from sightword_engine.documents import Document, EncodedPicture
from sightword_engine.errors import SightwordError
from sightword_engine.store.reports import Problem, Status, SyncReport
from sightword_query.annotation.annotate import Region, Word
from sightword_query.annotation.dictionary import Entry, Example, VisualTerm
from sightword_query.request.query import Query, Range
from sightword_query.results.explain import Explanation
from sightword_query.results.hits import Choice, Hit, Hits, Sense

__all__ = [
    "Choice",
    "Document",
    "EncodedPicture",
    "Entry",
    "Example",
    "Explanation",
    "Hit",
    "Hits",
    "Index",
    "Problem",
    "Query",
    "Range",
    "Region",
    "Sense",
    "SightwordError",
    "Status",
    "SyncReport",
    "VisualTerm",
    "Word",
]
