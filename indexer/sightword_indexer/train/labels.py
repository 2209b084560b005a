"""Which words a collection can teach, and from which pictures."""

import os
import random
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from sightword_engine import wordnet
from sightword_engine.arrays import Array
from sightword_engine.models.tagger.pairs import Pairs
from sightword_engine.models.tagger.vocabulary import Origin, Vocabulary
from sightword_engine.store.records import Record
from sightword_engine.text.analysis import STOP_WORDS, is_unspaced, spelled_words, stem, units, words
from sightword_engine.text.languages import function_words
from sightword_engine.text.passages import CAPTION_CHARACTERS

MIN_PICTURES = {Origin.TAG: 1, Origin.NAME: 2, Origin.CAPTION: 3, Origin.FOLDER: 5}
MAX_WORDS = {Origin.TAG: 3000, Origin.NAME: 500, Origin.CAPTION: 1000, Origin.FOLDER: 100}
MAX_EXAMPLES = 5000
FOLDER_EXAMPLES = 20
SENTENCE_OPENER = re.compile(r"(?:^|[.!?\n])\W{0,3}(\w+)")

Label = tuple[Origin, str]  # TAG or FOLDER with the folded words, or CAPTION with a stem


def caption_of(record: Record, picture: int) -> str:
    """The running text that describes one of a document's pictures: its own caption, or the document's opening."""
    text = "".join(record.document.captions[picture : picture + 1]) or record.document.text
    opening = text if len(text) <= CAPTION_CHARACTERS else text[:CAPTION_CHARACTERS].rpartition(" ")[0]
    return f"{record.document.title[:CAPTION_CHARACTERS]}.\n{opening or text[:CAPTION_CHARACTERS]}"


def tag_label(tag: str) -> Label:
    """C, C++ and C# are three tags."""
    return Origin.TAG, " ".join(unit.word for unit in units(tag)) + tag[len(tag.rstrip("+#")) :]


def labels_of(record: Record, picture: int) -> dict[Label, str]:
    """What a document says of one of its pictures, each with its spelling."""
    caption, labels = caption_of(record, picture), {}
    openers = set(SENTENCE_OPENER.findall(caption))
    for word, spelling in spelled_words(caption):
        if (
            word not in STOP_WORDS
            and word not in function_words(record.language)
            and len(word) > 1
            and not word.isdigit()
        ):
            is_no_name = (
                spelling in openers
                and spelling.istitle()
                and (lexicon := wordnet.compiled())
                and lexicon.is_ordinary(word)
            )
            labels[Origin.CAPTION, stem(word)] = spelling.lower() if is_no_name else spelling
    for tag in record.document.tags:
        if units(tag):
            labels[tag_label(tag)] = tag
    for folder in record.names.split(os.sep)[:-1]:
        if key := " ".join(word for word in words(folder) if word.isalpha()):
            labels[Origin.FOLDER, key] = " ".join(
                spelling for word, spelling in spelled_words(folder) if word.isalpha()
            )
    return labels


@dataclass(frozen=True)
class TrainingLabels:
    """A vocabulary, and every picture that has each word. Copies of a picture are one picture."""

    vocabulary: Vocabulary
    digests: list[str]
    revisions: Array  # of a document that holds each picture
    pairs: Pairs

    @classmethod
    def gather(cls, records: Iterable[tuple[int, Record]], given: Iterable[str]) -> "TrainingLabels | None":
        """From every document with its revision. The tags `given` by hand are never left out. None without words."""
        numbers: dict[str, int] = {}
        revisions: list[int] = []
        pictures: dict[Label, set[int]] = defaultdict(set)
        spellings: dict[Label, Counter[str]] = defaultdict(Counter)
        for revision, record in records:
            for picture, digest in enumerate(record.digests):
                if not (labels := labels_of(record, picture)):
                    continue
                if numbers.setdefault(digest, len(numbers)) == len(revisions):
                    revisions.append(revision)
                for label, spelling in labels.items():
                    pictures[label].add(numbers[digest])
                    spellings[label][spelling] += 1
        chosen = _choose_words(pictures, spellings, len(numbers), set(map(tag_label, given)))
        if not chosen:
            return None
        members = [sorted(pictures[label]) for label, _, _ in chosen]
        counts = [len(group) for group in members]
        vocabulary = Vocabulary.of([spelling for *_, spelling in chosen], [origin for _, origin, _ in chosen], counts)
        pairs = Pairs(np.concatenate(members), np.repeat(np.arange(len(chosen)), counts), len(numbers), len(chosen))
        return cls(vocabulary, list(numbers), np.array(revisions), pairs)

    def examples(self) -> tuple[Array, Pairs]:
        """The pictures to train on, and their pairs. The words take turns, so a rare one keeps all of its own."""
        rng, pairs = random.Random(0), self.pairs
        turns = np.concatenate([rng.sample(range(count), count) for count in pairs.counts().tolist()])
        from_folder = self.vocabulary.origins[pairs.words] == Origin.FOLDER
        earliest = np.full(pairs.picture_count, np.inf)
        np.minimum.at(earliest, pairs.pictures[~from_folder], turns[~from_folder])
        worded = np.argsort(earliest, kind="stable")[: min(MAX_EXAMPLES, np.isfinite(earliest).sum())]
        pairs = pairs.where(np.where(from_folder, turns < FOLDER_EXAMPLES, np.isin(pairs.pictures, worded)))
        chosen, renumbered = np.unique(pairs.pictures, return_inverse=True)
        return chosen, Pairs(renumbered, pairs.words, len(chosen), pairs.word_count)

    def pairs_of(self, digests: list[str]) -> Pairs:
        """The pairs of other pictures, numbered as `digests` are."""
        wanted = {digest: number for number, digest in enumerate(digests)}
        renumbered = np.array([wanted.get(digest, -1) for digest in self.digests])[self.pairs.pictures]
        return Pairs(renumbered, self.pairs.words, len(digests), self.pairs.word_count).where(renumbered >= 0)


def _choose_words(
    pictures: dict[Label, set[int]], spellings: dict[Label, Counter[str]], total: int, given: set[Label]
) -> list[tuple[Label, Origin, str]]:
    """Tags first, commonest first. A caption word joins the tag of its stem; a folder yields to both."""
    by_stem: dict[str, Label] = {}
    candidates: dict[Origin, list[tuple[Label, Origin, str]]] = defaultdict(list)
    for label in sorted(pictures, key=lambda label: (label[0], -len(pictures[label]), label[1])):
        origin, key = label
        stems = (
            " ".join(key)
            if is_unspaced(key) and origin == Origin.CAPTION
            else key
            if origin == Origin.CAPTION
            else " ".join(stem(unit.word) for unit in units(key))
        )
        if origin != Origin.TAG and stems in by_stem:
            if origin == Origin.CAPTION:
                pictures[by_stem[stems]] |= pictures[label]
            continue
        forms = spellings[label]
        if origin == Origin.CAPTION:  # a capital may only open a sentence
            forms = Counter({form: count for form, count in forms.items() if not form[0].isupper()}) or forms
        spelling = forms.most_common(1)[0][0]
        origin = Origin.NAME if origin == Origin.CAPTION and spelling[0].isupper() else origin
        everywhere = origin == Origin.FOLDER and len(pictures[label]) > 0.9 * total
        if len(pictures[label]) >= MIN_PICTURES[origin] and not everywhere:
            by_stem.setdefault(stems, label)
            candidates[origin].append((label, origin, spelling))
    ranked = ((rank, word) for origin in Origin for rank, word in enumerate(candidates[origin]))
    return [word for rank, word in ranked if rank < MAX_WORDS[word[1]] or word[0] in given]
