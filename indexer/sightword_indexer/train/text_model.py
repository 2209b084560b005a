"""Which text model reads a collection's passages."""

from collections.abc import Sequence

from sightword_engine.arrays import sample
from sightword_engine.encoders import sentence
from sightword_engine.store.records import Record
from sightword_engine.text.analysis import ENGLISH
from sightword_engine.text.languages import language_of

EXAMINED = 400  # texts
WORTH_IDENTIFYING = 200  # characters. Shorter texts are joined, since a few words do not tell their language
LARGELY = 0.4  # of the texts


def suited_to(records: Sequence[Record]) -> sentence.TextModelChoice:
    """The English model is quicker and reads English better, so the other is only for a collection that needs it."""
    written = [record for record in records if record.text]
    languages, short = list[str](), list[str]()
    for record in map(written.__getitem__, sample(len(written), EXAMINED)):
        if len(record.text) >= WORTH_IDENTIFYING:
            languages.append(record.language)
        elif sum(map(len, short := [*short, record.text])) >= WORTH_IDENTIFYING:
            languages, short = languages + [language_of("\n".join(short))] * len(short), []
    languages += [language_of("\n".join(short))] * len(short)
    is_foreign = len(languages) - languages.count(ENGLISH) > LARGELY * len(languages)
    return sentence.MULTILINGUAL if is_foreign else sentence.ENGLISH
