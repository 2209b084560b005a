"""Finding WordNet, reading it through NLTK, and writing the tables that Sightword needs."""

import io
import sqlite3
import tempfile
import warnings
import zipfile
import zlib
from collections import Counter
from contextlib import ExitStack, closing
from functools import cache
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import build_opener

import nltk
from filelock import FileLock
from nltk.corpus.reader.wordnet import WordNetCorpusReader

from sightword_engine.system.reporting import Reporter

URL = "https://raw.githubusercontent.com/nltk/nltk_data/gh-pages/packages/corpora/wordnet.zip"
DEBIAN_FOLDER = Path("/usr/share/wordnet")
PARTS = {"n": "noun", "v": "verb", "a": "adj", "r": "adv"}
PART_OF_NUMBER = dict(zip("12345", "nvara", strict=True))  # as sense keys have it
FILES = ["cntlist.rev", *(name for part in PARTS.values() for name in (f"index.{part}", f"data.{part}", f"{part}.exc"))]
# WordNet's lexicographer's files 3 to 28, which hold the nouns. Debian leaves their list out.
NOUN_CATEGORIES = """tops act animal artifact attribute body cognition communication event feeling food group location
    motive object person phenomenon plant possession process quantity relation shape state substance time"""
SCHEMA = """
CREATE TABLE synsets (name PRIMARY KEY, gloss, lemmas, parent, category, physical, instance) WITHOUT ROWID;
CREATE INDEX children ON synsets (parent);
CREATE TABLE senses (lemma, rank, synset, count, PRIMARY KEY (lemma, rank)) WITHOUT ROWID;
CREATE TABLE lemmas (lemma, part, count, PRIMARY KEY (lemma, part)) WITHOUT ROWID;
CREATE TABLE irregular (form, part, base, PRIMARY KEY (form, part, base)) WITHOUT ROWID;
"""


class _Reader(WordNetCorpusReader):  # type: ignore[misc]
    """NLTK's own never closes its files, and Windows cannot delete a folder while they are open."""

    def __init__(self, folder: str) -> None:
        self._opened = ExitStack()
        super().__init__(folder, None)

    def open(self, file: str) -> Any:
        return self._opened.enter_context(closing(super().open(file)))

    def close(self) -> None:
        self._opened.close()

    def map_wn(self, version: str = "wordnet") -> None:
        """No second WordNet is needed to map other languages onto."""


def compile_into(target: Path, reporter: Reporter, *, download: bool) -> None:
    """Write the database, whole or not at all. Nothing is written if there is no WordNet."""
    source = _find() or (_download(reporter) if download else None)
    if source is None:
        return
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
        if target.exists():
            return
        reporter.note(f"Compiling WordNet into {target}. This happens once.")
        folder = Path(scratch)
        for name in FILES:
            (folder / name).touch(0o600)
            (folder / name).write_bytes((source / name).read_bytes())
        categories = ["-"] * 3 + NOUN_CATEGORIES.split() + ["-"] * 16
        (folder / "lexnames").touch(0o600)
        (folder / "lexnames").write_text("".join(f"{number} {name} 0\n" for number, name in enumerate(categories)))
        nltk.data.path.append(scratch)  # NLTK reads only from its data path
        try:
            with (
                closing(sqlite3.connect(folder / "draft")) as database,
                database,
                warnings.catch_warnings(action="ignore"),
                closing(_Reader(scratch)) as reader,
            ):
                database.executescript(SCHEMA)
                _write(database, reader, folder)
        finally:
            nltk.data.path.remove(scratch)
        (folder / "draft").rename(target)


def _find() -> Path | zipfile.Path | None:
    """On NLTK's data path, unpacked or not, or where Debian installs it."""
    places: list[Path | zipfile.Path] = []
    for corpora in (Path(folder) / "corpora" for folder in nltk.data.path):
        places.append(corpora / "wordnet")
        if zipfile.is_zipfile(corpora / "wordnet.zip"):
            places.append(zipfile.Path(corpora / "wordnet.zip", "wordnet/"))
    return next((place for place in [*places, DEBIAN_FOLDER] if all((place / name).exists() for name in FILES)), None)


def _download(reporter: Reporter) -> zipfile.Path | None:
    """NLTK's archive, in memory. NLTK's own downloader works behind no proxy, and in no folder that a group shares."""
    reporter.note("Downloading WordNet (11 MB) from NLTK's data. This happens once.")
    try:
        with build_opener().open(URL, timeout=60) as reply:
            archive = zipfile.ZipFile(io.BytesIO(reply.read()))
        for name in FILES:
            archive.read(f"wordnet/{name}")  # which checks it
    except (OSError, HTTPException, KeyError, zipfile.BadZipFile, zlib.error) as error:
        reporter.warn(f"Cannot download WordNet from {URL}: {error}. Check the connection, and run: sightword prepare")
        return None
    return zipfile.Path(archive, "wordnet/")


def _write(database: sqlite3.Connection, wordnet: Any, folder: Path) -> None:
    sense_counts, lemma_counts = {}, Counter[tuple[str, str]]()
    for key, _, count in map(str.split, (folder / "cntlist.rev").read_text().splitlines()):
        lemma, _, position = key.partition("%")
        sense_counts[key] = int(count)
        lemma_counts[lemma, PART_OF_NUMBER[position[0]]] += int(count)

    @cache
    def is_physical(synset: Any) -> bool:
        return synset.name() == "physical_entity.n.01" or any(map(is_physical, _parents(synset)))

    for synset in wordnet.all_eng_synsets("n"):
        row = [synset.name(), synset.definition(), "|".join(synset.lemma_names()).replace("_", " ")]
        row += [next((parent.name() for parent in _parents(synset)), ""), synset.lexname()]
        database.execute(
            "INSERT INTO synsets VALUES (?, ?, ?, ?, ?, ?, ?)",
            [*row, is_physical(synset), bool(synset.instance_hypernyms())],
        )
    for lemma in wordnet.all_lemma_names("n"):
        for rank, synset in enumerate(wordnet.synsets(lemma, "n", check_exceptions=False)):
            if own := [form for form in synset.lemmas() if form.name().lower() == lemma]:
                row = [lemma.replace("_", " "), rank, synset.name(), sense_counts.get(own[0].key(), 0)]
                database.execute("INSERT INTO senses VALUES (?, ?, ?, ?)", row)
    for part, name in PARTS.items():
        lemmas = ((lemma.replace("_", " "), part, lemma_counts[lemma, part]) for lemma in wordnet.all_lemma_names(part))
        database.executemany("INSERT INTO lemmas VALUES (?, ?, ?)", lemmas)
        lines = (
            [word.replace("_", " ") for word in line.split()]
            for line in (folder / f"{name}.exc").read_text().splitlines()
        )
        forms = ((form, part, base) for form, *bases in lines for base in bases)
        database.executemany("INSERT OR IGNORE INTO irregular VALUES (?, ?, ?)", forms)


def _parents(synset: Any) -> list[Any]:
    return sorted(synset.hypernyms() + synset.instance_hypernyms())
