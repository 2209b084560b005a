"""Kill the indexer at random moments, and compare what it finally builds with a clean build.

The classic encoder keeps each round short. Commits and publications are made far more frequent than
usual, so that the kills land in them.
"""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

from common import Workbench, report
from sightword import Index

KILLS = 200
PICTURES = 12
INDEXER = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with Ctrl-C ignored
from sightword.__main__ import main
from sightword_indexer import sync
import sightword_engine.encoders.classic, skimage.segmentation, skimage.color, faiss, whoosh.index
sync.COMMIT_SECONDS, sync.PUBLISH_SECONDS, sync.PUBLISH_SHARE = 0.03, 0.1, 1
print(flush=True)
main()
"""


def start(manifest: Path, index: Path) -> "subprocess.Popen[bytes]":
    """Returns once the imports are done."""
    command = [sys.executable, "-c", INDEXER, "index", str(manifest), "--index", str(index), "--encoder", "classic"]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
    assert process.stdout
    process.stdout.readline()
    return process


def state(index: Index, words: list[str]) -> list[object]:
    """The catalog, the encodings, and some rankings after `learn`."""
    index.learn()
    found: list[object] = [[(hit.id, round(hit.score, 6)) for hit in index.search(word)] for word in words]
    for file, query in (("catalog", "id, name, body FROM documents"), ("encodings", "* FROM encodings")):
        with closing(sqlite3.connect(index.path / f"{file}.sqlite")) as database:
            found.append(database.execute(f"SELECT {query} ORDER BY 1").fetchall())
    return found


def kills(bench: Workbench, count: int = KILLS, seed: int = 0) -> None:
    """One in four is a Ctrl-C."""
    rows, rng, folder = bench.rows("corel5k/corpus.jsonl")[:PICTURES], random.Random(seed), bench.folder / "killed"
    manifest, words = bench.manifest("killed", rows), sorted({tag for row in rows for tag in row["tags"]})[:5]
    shutil.rmtree(folder, ignore_errors=True)
    process, began = start(manifest, folder), time.perf_counter()
    process.communicate()
    duration, clean = time.perf_counter() - began, state(Index(folder), words)
    killed = same = 0
    while killed < count:
        shutil.rmtree(folder)
        process = start(manifest, folder)
        time.sleep(rng.uniform(0, duration))
        process.send_signal(signal.SIGINT if killed % 4 == 0 else signal.SIGKILL)
        process.communicate()
        index = Index(folder, encoder="classic")
        if (folder / "catalog.sqlite").exists():
            index.search(words[0])
        index.sync(manifest)
        if process.returncode:  # else it had finished
            killed, same = killed + 1, same + (state(index, words) == clean)
    report(f"Of {killed} killed runs, those that ended as a clean build does", same)


if __name__ == "__main__":
    Workbench.run(__doc__, kills)
