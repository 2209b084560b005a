"""Search pictures and text with words, pictures or both."""

from sightword.index import Index, Query
from sightword_engine.documents import Document, EncodedPicture
from sightword_engine.errors import SightwordError
from sightword_engine.store.reports import Problem, Status, SyncReport
from sightword_query.hits import Hit

__all__ = ["Document", "EncodedPicture", "Hit", "Index", "Problem", "Query", "SightwordError", "Status", "SyncReport"]
