"""Ranking quality on long texts, other languages, pages, and all of those in one collection with photos."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import numpy as np

from common import Row, Workbench, report
from sightword import Index, Query
from sightword.evaluation import Qrels, assess, read_qrels, read_queries

MEASURE = "nDCG@10"
DISCOUNTS = 1 / np.log2(np.arange(2, 12))
# Model-written. Things that the joined collection is not about, though a text may name one.
# Fusion was fitted on others.
ABSENT = """
    parrot, octopus, violin, tiger, kangaroo, hot air balloon, waterfall, pyramid, penguin, dolphin, camel, tractor,
    astronaut, castle, snowman, crocodile, trumpet, rocket, owl, butterfly, mermaid, glacier, helicopter, lion, tortoise
"""
FRAMES = "{}", "a green {}", "a small {}", "a {} in the rain"

Judged = tuple[Mapping[str, Query], Qrels]


def abstracts(bench: Workbench) -> None:
    """SciFact's test claims, and NFCorpus, which is also fitted on."""
    for name in ("scifact", "nfcorpus"):
        _compared(name, bench.index(name, bench.rows(f"{name}/corpus.jsonl")), bench.judged(name))


def languages(bench: Workbench) -> None:
    """XQuAD in each language, and German questions on the English paragraphs."""
    for language in ("en", "de", "hi", "zh"):
        index = bench.index("xquad", bench.rows(f"xquad/{language}.jsonl"))
        _compared(f"XQuAD {language}, {index.status().text_model} model", index, _xquad(bench, language))
    index = Index(bench.index("xquad", bench.rows("xquad/en.jsonl")).path, text_model="multilingual")
    index.learn()
    _compared("XQuAD, German questions on English", index, _xquad(bench, "de"))


def pages(bench: Workbench) -> None:
    """A page scores as its best passage or picture."""
    index = bench.index("pages", [], pdfs=_pdfs(bench))
    for name, files in (("all", _pdfs(bench)), ("even", _pdfs(bench, step=2))):
        for within in (False, True):
            label = f"Pages, {name} questions, {'within the right file' if within else 'over all files'}, {MEASURE}"
            report(label, _by_page(index, _questions(bench, files), within=within))


def joined(bench: Workbench) -> None:
    """Photos, abstracts, paragraphs and PDFs, each alone and then in one collection."""
    photos, pdfs = bench.rows("objects/corpus.jsonl"), _pdfs(bench, step=2)
    captions = read_queries(bench.data / "objects/captions.jsonl"), read_qrels(bench.data / "objects/caption-qrels.txt")
    sets = {
        "object names": (photos, bench.judged("objects")),
        "captions": (photos, captions),
        "SciFact": (bench.rows("scifact/corpus.jsonl"), bench.judged("scifact")),
        "XQuAD": (bench.rows("xquad/en.jsonl"), _xquad(bench, "en")),
    }
    rows = {row["id"]: row for own, _ in sets.values() for row in own}  # the ids of these sets differ
    whole, questions = bench.index("joined", rows.values(), pdfs=pdfs), _questions(bench, pdfs)
    for name, (own, judged) in sets.items():
        alone, mixed = (
            _compared(f"{name} alone", bench.index("alone", own), judged),
            _compared(f"{name} joined", whole, judged),
        )
        report(f"Joined, {name}, share of {MEASURE} kept", mixed / alone, "at least 0.96")
        report(f"Joined, {name}, said to match", _matched(whole, judged[0].values()), "at least 0.95")
    alone, mixed = _by_page(bench.index("alone", [], pdfs=pdfs), questions), _by_page(whole, questions)
    report(f"Joined, pages, share of {MEASURE} kept", mixed / alone, f"{alone:.3f} to {mixed:.3f}; at least 0.96")
    report("Joined, pages, said to match", _matched(whole, (row["text"] for row in questions)), "at least 0.95")
    flight = (query for id, query in bench.judged("cranfield")[0].items() if int(id) % 2 == 0)
    phrases = (frame.format(noun.strip()) for noun in ABSENT.split(",") for frame in FRAMES)
    report("Joined, Cranfield's even queries, said to match", _matched(whole, flight), "at most 0.1")
    report("Joined, absent things, said to match", _matched(whole, phrases), "at most 0.1")


def _compared(name: str, index: Index, judged: Judged) -> float:
    means = {one: own.means[MEASURE] for one, own in assess(index, *judged, [MEASURE], compare=True).systems.items()}
    report(
        f"{name}, {MEASURE}",
        means["default"],
        ", ".join(f"{one} {means[one]:.3f}" for one in ("lexical", "embedding", "lsi") if one in means),
    )
    return means["default"]


def _matched(index: Index, queries: Iterable[Query | str]) -> float:
    return float(np.mean([index.search(query).matches_well for query in queries]))


def _by_page(index: Index, questions: list[Row], *, within: bool = False) -> float:
    gains = []
    for row in questions:
        hits = index.search(row["text"], top=60, passages=True, within=row["file"] if within else None)
        found = list(dict.fromkeys((hit.id, hit.page) for hit in hits))[:10]
        right = [id == row["file"] and page in row["pages"] for id, page in found]
        gains.append(right @ DISCOUNTS[: len(right)] / DISCOUNTS[: len(set(row["pages"]))].sum())
    return float(np.mean(gains))


def _xquad(bench: Workbench, language: str) -> Judged:
    return read_queries(bench.data / f"xquad/queries-{language}.jsonl"), read_qrels(bench.data / "xquad/qrels.txt")


def _pdfs(bench: Workbench, step: int = 1) -> list[Path]:
    return [path for path in sorted((bench.data / "pages/pdfs").glob("*.pdf")) if int(path.stem) % step == 0]


def _questions(bench: Workbench, files: list[Path]) -> list[Row]:
    paths = {path.name: str(path) for path in files}
    return [row | {"file": paths[row["file"]]} for row in bench.rows("pages/questions.jsonl") if row["file"] in paths]


QUALITY = abstracts, languages, pages, joined

if __name__ == "__main__":
    Workbench.run(__doc__, *QUALITY)
