"""The names that the package offers."""

from sightword.index import Index
from sightword_engine.documents import Document, EncodedPicture
from sightword_engine.errors import SightwordError
from sightword_engine.store.reports import Problem, Status, SyncReport
from sightword_query.annotation import Region, Word
from sightword_query.dictionary import Entry, Example, VisualTerm
from sightword_query.explaining import Explanation
from sightword_query.hits import Choice, Hit, Hits, Sense
from sightword_query.options import Query, Range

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
