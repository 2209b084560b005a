"""Libraries of up to a million documents, through Python, the command line and HTTP. Linux only."""

import asyncio
import time
from collections.abc import Callable
from pathlib import Path
from statistics import mean, median, quantiles
from typing import Any
from unittest import mock

import library
import serving
from common import Workbench, report
from sightword import Document, Index
from sightword_query.retrieval import scan
from timing import SIGHTWORD, Command, calls_in_turn, commands_in_turn, timed_with_children

WARM_UP, TIMED, CHECKED = 300, 500, 60  # queries
FILTERS: dict[str, dict[str, Any]] = {"no filter": {}, "a 20th": {"year": 2007}, "a 250th": {"album": [1, 2, 3, 4]}}


def building(bench: Workbench) -> None:
    """All learning and building, from stored encodings."""
    for size in bench.sizes:
        index = library.filled(bench, size)
        seconds, memory = timed_with_children(SIGHTWORD, "learn", "--index", index.path)
        report(f"{size:,}: learning and building, seconds", seconds, f"peak {memory:.0f} MB")
        report(f"{size:,}: on disk, KB a document", index.status().bytes / size / 1000)


def warm(bench: Workbench) -> None:
    """Each query is new, and takes turns with the text encoder alone."""
    texts = list(dict.fromkeys(library.queries(bench)))
    for size in bench.sizes:
        with library.built(bench, size) as index:
            calls: dict[str, Callable[[str], object]] = {
                "encoder": index.resources.encoder(single_threaded=False).text,
                "search": index.search,
            }
            calls_in_turn(calls, texts[:WARM_UP])
            times = calls_in_turn(calls, texts[WARM_UP : WARM_UP + TIMED])
            encoder, search, tail = median(times["encoder"]), median(times["search"]), quantiles(times["search"], n=100)
            detail = f"{search / encoder:.2f} times the encoder's {encoder:.1f}; p90 {tail[89]:.1f}, p99 {tail[98]:.1f}"
            report(f"{size:,}: warm search, ms", search, detail)


def features(bench: Workbench) -> None:
    """The other calls of the Python interface."""
    texts, photos = library.queries(bench)[-41:], [row["image"] for row in bench.rows("msrc/corpus.jsonl")]
    for size in bench.sizes:
        index = library.built(bench, size)
        for name, times in calls_in_turn(_features(index, texts, photos), range(0, 40, 2)).items():
            report(f"{size:,}: {name}, ms", median(times))
        started = time.perf_counter()
        index.duplicates()
        report(f"{size:,}: all duplicates, seconds", time.perf_counter() - started)


def _features(index: Index, texts: list[str], photos: list[str]) -> dict[str, Callable[[int], object]]:
    ids = [f"document-{3 * number:07}" for number in range(50)]
    return {
        "a filtered search": lambda n: index.search(texts[n], where={"year": 2007}),
        "a page as the command shows it": lambda n: index.search(texts[n], syntax=True, cutoff=True, fold=True),
        "a new picture with words": lambda n: index.search("in the snow", photos[n]),
        "feedback": lambda n: index.search(texts[n], like=ids[n : n + 3], unlike=ids[n + 3]),
        "a phrase": lambda n: index.search(texts[n], phrases="in the ocean"),
        "a listing, sorted": lambda _: index.search(sort="-year"),
        "a search and an explanation": lambda n: index.explain(index.search(texts[n])[0]),
        "annotating a new picture": lambda n: index.annotate(photos[n + 1]),
        "adding a text and removing it": lambda n: _add_and_remove(index, texts[n]),
    }


def _add_and_remove(index: Index, text: str) -> None:
    index.add(Document("new", text=text))
    index.remove("new")


def commands(bench: Workbench) -> None:
    """From a cold start, with the files in the system's cache."""
    photo = bench.rows("msrc/corpus.jsonl")[0]["image"]
    asked: dict[str, Command] = {
        "search": ["search", "a brown dog runs through the snow at night"],
        "search with a new picture": ["search", "in the snow", "--image", photo],
        "status": ["status"],
    }
    for size in bench.sizes:
        folder = library.built(bench, size).path
        own = {name: [SIGHTWORD, *command, "--index", folder] for name, command in asked.items()}
        for name, (seconds, memory) in commands_in_turn(own, 7).items():
            report(f"{size:,}: cold {name}, seconds", seconds, f"peak {memory:.0f} MB")


def http(bench: Workbench) -> None:
    """One client of `serve`, and the server's memory afterwards."""
    texts = list(dict.fromkeys(library.queries(bench)))[:TIMED]
    for size in bench.sizes:
        with library.built(bench, size) as index, serving.serving(index.path) as server:
            print(f"{size:,}:")
            asyncio.run(serving.overhead(server, index, texts))
            whole = int(Path(f"/proc/{server.process}/status").read_text().split("VmRSS:")[1].split()[0]) / 1024
            report(
                "The server's own memory, MB", server.memory(), f"{whole:.0f} with the mapped files that it has read"
            )


def overlap(bench: Workbench) -> None:
    """With the top 10 of scoring every document. A hit that ties with the tenth counts."""
    sentences = library.queries(bench)[:: 2000 // CHECKED][:CHECKED]
    words = [row["text"] for row in bench.rows("corel5k/queries.jsonl")[:: 260 // CHECKED * 2]]
    cases = [("sentences", sentences, name) for name in FILTERS] + [("words", words, "no filter")]
    for size in bench.sizes:
        index = library.built(bench, size)
        for kind, texts, name in cases:
            report(f"{size:,}: top 10 overlap, {kind}, {name}", recall(index, texts, FILTERS[name]))


def recall(index: Index, texts: list[str], where: dict[str, Any]) -> float:
    """The mean share of the hits that score as high as the true tenth."""
    found = [index.search(text, where=where, senses=False) for text in texts]
    with mock.patch.object(scan, "FEW_ALLOWED", len(index)):
        exact = [[hit.score for hit in index.search(text, where=where, senses=False)] for text in texts]
    return mean(
        sum(hit.score >= scores[-1] - 1e-6 for hit in hits) / len(scores) if scores else not hits
        for hits, scores in zip(found, exact, strict=True)
    )


if __name__ == "__main__":
    Workbench.run(__doc__, building, warm, commands, http, overlap, features)
