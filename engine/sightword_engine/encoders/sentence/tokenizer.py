"""A checkpoint's tokenizer, in a form that loads quickly."""

import json
from pathlib import Path

import numpy as np

from sightword_engine.arrays import find

TOKENIZER = "tokenizer.json"
PIECES, SCORES, IDS = "pieces.npy", "scores.npy", "ids.npy"


def save_tokenizer(source: Path, target: Path) -> None:
    """A unigram vocabulary goes into sorted arrays, as building a trie of 250,000 pieces would delay every search."""
    config = json.loads(source.read_bytes()) | {"padding": None, "truncation": None}
    if (model := config["model"]).get("type") == "Unigram" and not model.get("byte_fallback"):
        pieces, scores = map(np.array, zip(*model["vocab"], strict=True))
        ids = np.argsort(pieces, kind="stable")
        np.save(target / PIECES, pieces[ids])
        np.save(target / SCORES, scores[ids])
        np.save(target / IDS, np.append(ids, model["unk_id"]))
        config |= {"added_tokens": [], "model": model | {"vocab": [["<unk>", 0.0]], "unk_id": 0}}
    (target / TOKENIZER).write_text(json.dumps(config))


class Tokenizer:
    """Reads what `save_tokenizer` wrote."""

    def __init__(self, folder: Path) -> None:
        import tokenizers

        self._tokenizer = tokenizers.Tokenizer.from_file(str(folder / TOKENIZER))
        self._first, self._last = self._tokenizer.encode("").ids
        self._unigrams = Unigrams(folder) if (folder / PIECES).exists() else None

    def ids(self, text: str, limit: int) -> list[int]:
        """The tokens of the text's beginning, between the two that mark its ends."""
        text = text[: 32 * limit].encode(errors="replace").decode()
        if self._unigrams:
            ids = self._unigrams.ids(self._words(text)[:limit])
        else:
            ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return [self._first, *ids[: limit - 2], self._last]

    def _words(self, text: str) -> list[str]:
        if normalizer := self._tokenizer.normalizer:
            text = normalizer.normalize_str(text)
        return [word for word, _ in self._tokenizer.pre_tokenizer.pre_tokenize_str(text)]


class Unigrams:
    """A unigram vocabulary that stays on disk. Each text is cut by a model of only the pieces that occur in it."""

    def __init__(self, folder: Path) -> None:
        self._pieces, self._scores, self._ids = (np.load(folder / name, "r") for name in (PIECES, SCORES, IDS))
        self._longest = self._pieces.itemsize // np.dtype("U1").itemsize
        self._unknown = ("<unk>", float(self._scores.min()))  # the lowest score sets the cost of an unknown character

    def ids(self, words: list[str]) -> list[int]:
        """The tokens of the likeliest segmentation."""
        from tokenizers.models import Unigram

        substrings = {
            word[start:stop]
            for word in set(words)
            for start in range(len(word))
            for stop in range(start + 1, min(start + self._longest, len(word)) + 1)
        }
        rows = find(self._pieces, np.array(list(substrings), self._pieces.dtype))
        rows = np.unique(rows[rows >= 0])
        vocabulary = zip(self._pieces[rows].tolist(), self._scores[rows].tolist(), strict=True)
        model = Unigram([*vocabulary, self._unknown], len(rows), False)
        ids = self._ids[np.append(rows, -1)].tolist()  # the unknown token's comes last
        return [ids[token.id] for word in words for token in model.tokenize(word)]
