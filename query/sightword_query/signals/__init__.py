"""The signals. Each is one file that declares its features, computes them, proposes candidates and explains itself."""

from sightword_query.signals.base import Signal
from sightword_query.signals.embedding import Embedding
from sightword_query.signals.lexical import Lexical
from sightword_query.signals.lsi import Lsi
from sightword_query.signals.predicted_words import Dictionary, Learned, Translation

SIGNALS: dict[str, type[Signal]] = {
    signal.name: signal for signal in (Lexical, Embedding, Lsi, Dictionary, Translation, Learned)
}
