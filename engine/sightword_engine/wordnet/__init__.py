"""WordNet, compiled once into a small database so that reading it needs no NLTK."""

import os
import sqlite3
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

from sightword_engine.io.files import cache_folder
from sightword_engine.system.reporting import Reporter

FILE = "wordnet-1.sqlite"  # the number rises with any change to the tables
ENDINGS = {  # how each part of speech is inflected, as ending>replacement
    "n": "s> ses>s ves>f xes>x zes>z ches>ch shes>sh men>man ies>y",
    "v": "s> ies>y es>e es> ed>e ed> ing>e ing>",
    "a": "er> est> er>e est>e",
    "r": "",
}
MISSING = "Install it with `python -m nltk.downloader wordnet` or Debian's wordnet-base, then run: sightword prepare"


@dataclass(frozen=True)
class Synset:
    """One meaning of a noun."""

    name: str
    gloss: str
    lemmas: list[str]
    parent: str  # the name of its hypernym, if any
    category: str  # its lexicographer's file, such as "animal"
    physical: bool
    instance: bool  # one particular person, place or thing


class WordNet:
    """Read-only, and safe across threads. Lemmas are in lower case, with spaces."""

    def __init__(self, path: Path) -> None:
        self._database = sqlite3.connect(path, check_same_thread=False)
        # The file never changes, so one read lock is kept and no query checks it again.
        self._database.executescript("PRAGMA query_only = ON; PRAGMA locking_mode = EXCLUSIVE;")
        self._lock = threading.Lock()
        self.is_ordinary = lru_cache(1 << 15)(self._is_ordinary)
        self.part_of_speech = lru_cache(1 << 15)(self._part_of_speech)

    def base_forms(self, word: str, part: str) -> dict[str, int]:
        """The lemmas of one part of speech that `word` is a form of, and how often each was counted."""
        irregular = [
            base for (base,) in self._rows("SELECT base FROM irregular WHERE form = ? AND part = ?", word, part)
        ]
        rules = (rule.split(">") for rule in ENDINGS[part].split())
        regular = [word.removesuffix(ending) + new for ending, new in rules if word.endswith(ending)]
        forms = [word, *(irregular or regular)]
        marks = ", ".join("?" * len(forms))
        found = dict(self._rows(f"SELECT lemma, count FROM lemmas WHERE part = ? AND lemma IN ({marks})", part, *forms))
        return {form: found[form] for form in forms if form in found}

    def count(self, word: str) -> int:
        """How often its lemmas were counted."""
        return sum(sum(self.base_forms(word, part).values()) for part in ENDINGS)

    def senses(self, lemma: str) -> list[tuple[Synset, int]]:
        """A noun's senses in WordNet's order, and how often each was counted."""
        query = "SELECT synsets.*, count FROM senses JOIN synsets ON name = synset WHERE lemma = ? ORDER BY rank"
        return [(_synset(*row[:-1]), row[-1]) for row in self._rows(query, lemma)]

    def synset(self, name: str) -> Synset | None:
        """A noun sense by its name, such as `bat.n.01`."""
        return next((_synset(*row) for row in self._rows("SELECT * FROM synsets WHERE name = ?", name)), None)

    def children(self, name: str) -> list[Synset]:
        """The hyponyms of a sense."""
        return [_synset(*row) for row in self._rows("SELECT * FROM synsets WHERE parent = ?", name)]

    def _is_ordinary(self, word: str) -> bool:
        """Whether it is a word of the language, and not only somebody's or some place's name."""
        nouns = (synset for lemma in self.base_forms(word, "n") for synset, _ in self.senses(lemma))
        return any(not synset.instance for synset in nouns) or any(self.base_forms(word, part) for part in "var")

    def physical_nouns(self) -> list[str]:
        """Single words that are mostly nouns, and whose first sense is a kind of thing that can be seen."""
        query = """SELECT senses.lemma FROM senses JOIN synsets ON name = synset
            JOIN lemmas AS noun ON noun.lemma = senses.lemma AND noun.part = 'n'
            WHERE rank = 0 AND physical AND NOT instance AND senses.lemma NOT GLOB '*[^a-z]*'
            AND category IN ('animal', 'artifact', 'food', 'object', 'plant', 'body', 'person', 'substance')
            AND (category NOT IN ('person', 'substance', 'body') OR senses.count >= 15)
            AND instr('|' || synsets.lemmas || '|', '|' || senses.lemma || '|')
            AND NOT EXISTS (SELECT 1 FROM lemmas WHERE lemmas.lemma = senses.lemma AND lemmas.count > noun.count)"""
        return [lemma for (lemma,) in self._rows(query) if len(lemma) > 2]

    def _part_of_speech(self, word: str) -> str:
        """Whichever of n, v, a and r was counted most. An unknown word is taken for a noun."""
        counts = {part: max(self.base_forms(word, part).values(), default=-1) for part in ENDINGS}
        return max(counts, key=counts.__getitem__)

    def _rows(self, query: str, *values: str) -> list[Any]:
        with self._lock:
            return self._database.execute(
                query, [value.encode(errors="replace").decode() for value in values]
            ).fetchall()


def _synset(name: str, gloss: str, lemmas: str, parent: str, category: str, physical: int, instance: int) -> Synset:
    return Synset(name, gloss, lemmas.split("|"), parent, category, bool(physical), bool(instance))


def compiled() -> WordNet | None:
    """WordNet, if it has been compiled."""
    setting = os.environ.get("SIGHTWORD_CACHE")  # this is asked for each word, so it must be quick
    if setting not in _opened and (cache_folder() / FILE).is_file():
        _opened[setting] = WordNet(cache_folder() / FILE)
    return _opened.get(setting)


def prepared(reporter: Reporter, *, download: bool) -> WordNet | None:
    """WordNet, compiled now if it is on this machine or, with `download`, can be fetched."""
    if compiled() is None:
        from sightword_engine.wordnet.compile import compile_into

        compile_into(cache_folder() / FILE, reporter, download=download)
    return compiled()


_opened: dict[str | None, WordNet] = {}
