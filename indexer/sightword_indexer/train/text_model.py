"""Which text model reads a collection's passages."""

from collections.abc import Sequence
from functools import cache
from itertools import islice

import numpy as np

from sightword_engine.arrays import Array
from sightword_engine.encoders import sentence
from sightword_engine.encoders.sentence import TextModelChoice
from sightword_engine.errors import SightwordError
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.records import Record
from sightword_engine.system.reporting import Reporter
from sightword_engine.text.analysis import ENGLISH
from sightword_engine.text.languages import language_of

EXAMINED = 400  # texts
WORTH_IDENTIFYING = 200  # characters. Shorter texts are joined, since a few words do not tell their language
LARGELY = 0.4  # of the texts


class TextModelChooser:
    """For one write, in which it says each thing once."""

    def __init__(self, catalog: Catalog, reporter: Reporter) -> None:
        self._catalog, self._reporter = catalog, reporter
        self._is_at_hand, self._note = cache(self._fetch), cache(reporter.note)

    def best(self, revisions: Array, present: TextModelChoice | None) -> TextModelChoice | None:
        """The user's choice, or the one that suits these documents; failing that, the `present` one.

        The classic encoder downloads nothing, unless the user asks.
        """
        texts, wanted = self._texts(revisions), self._catalog.text_model()
        if not wanted and self._catalog.encoder().reads_text:
            wanted = suited_to(texts)
            if wanted == sentence.MULTILINGUAL != present:
                self._note("The texts are largely not English, so the multilingual text model reads them.")
        return self._first_at_hand(wanted, present) if texts else wanted

    def kept(self, revisions: Array, present: TextModelChoice | None) -> TextModelChoice | None:
        """The `present` one, unless these documents need it and it cannot be had."""
        is_needed = present and not present.folder.is_dir() and self._texts(revisions)
        return self._first_at_hand(present) if is_needed else present

    def _texts(self, revisions: Array) -> list[Record]:
        records = self._catalog.records(np.random.default_rng(0).permutation(revisions))
        return list(islice((record for record in records if record.text), EXAMINED))

    def _first_at_hand(self, *models: TextModelChoice | None) -> TextModelChoice | None:
        return next((model for model in models if model and self._is_at_hand(model)), None)

    def _fetch(self, model: TextModelChoice) -> bool:
        try:
            model.load(self._reporter, threads=1)
        except SightwordError as error:
            self._reporter.warn(
                f"The text model '{model}' cannot read the texts yet. They are indexed, and found by their words. "
                f"{error} Then run: sightword learn"
            )
            return False
        return True


def suited_to(written: Sequence[Record]) -> TextModelChoice:
    """The English model is quicker and reads English better, so the other is only for a collection that needs it."""
    languages, short = list[str](), list[str]()
    for record in written:
        if len(record.text) >= WORTH_IDENTIFYING or record.language != ENGLISH:
            languages.append(record.language)
        elif sum(map(len, short := [*short, record.text])) >= WORTH_IDENTIFYING:
            languages, short = languages + [language_of("\n".join(short))] * len(short), []
    languages += [language_of("\n".join(short))] * len(short)
    is_foreign = len(languages) - languages.count(ENGLISH) > LARGELY * len(languages)
    return sentence.MULTILINGUAL if is_foreign else sentence.ENGLISH
