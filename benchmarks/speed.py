"""Speed and memory through the real commands, beside rclip in the same run. Linux only."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from common import read_jsonl, report
from sightword import Index
from sightword_engine.encoders import EncoderChoice
from sightword_engine.parallel import cores
from sightword_engine.reporting import Reporter

SIGHTWORD = str(Path(sys.executable).with_name("sightword"))
COLD_RUNS = 9


def timed(*command: str | Path, folder: Path | None = None) -> tuple[float, float]:
    """Seconds, and peak resident megabytes."""
    started = time.perf_counter()
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"Failed: {json.dumps(list(map(str, command)))}")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def compare_indexing(photos: Path, index: Path, rclip: Path) -> None:
    """The whole command, from an empty index."""
    count = len(list(photos.iterdir()))
    ours, our_memory = timed(SIGHTWORD, "index", photos, "--index", index)
    theirs, their_memory = timed(rclip, "a dog", folder=photos)
    report(
        f"index {photos.name}, photos a second", count / ours, f"rclip {count / theirs:.2f}, ratio {theirs / ours:.2f}"
    )
    report(f"index {photos.name}, peak MB", our_memory, f"rclip {their_memory:.0f}")


def compare_cold_search(photos: Path, index: Path, rclip: Path) -> None:
    """The two commands take turns."""
    runs = [
        (*timed(SIGHTWORD, "search", "a dog", "--index", index), *timed(rclip, "-n", "a dog", folder=photos))
        for _ in range(COLD_RUNS)
    ]
    ours, our_memory, theirs, their_memory = map(statistics.median, zip(*runs, strict=True))
    report("cold search, seconds", ours, f"rclip {theirs:.3f}, ratio {theirs / ours:.2f}")
    report("cold search, peak MB", our_memory, f"rclip {their_memory:.0f}")
    seconds, memory = timed(
        SIGHTWORD,
        "search",
        "a dog",
        "--image",
        Path(__file__).parents[1] / "sample_corpus/pictures/01.png",
        "--index",
        index,
    )
    report("cold search with a new picture too, seconds", seconds, f"peak {memory:.0f} MB")


def compare_warm_search(folder: Path, texts: list[str]) -> None:
    """Each query is new, and takes turns with the text encoder alone."""
    index, encoder = Index(folder), EncoderChoice.named(None).load(Reporter(), min(4, cores()))
    searches: list[float] = []
    encodings: list[float] = []
    for text in texts:
        for times, work in ((searches, index.search), (encodings, encoder.text)):
            started = time.perf_counter()
            work(text)
            times.append(1000 * (time.perf_counter() - started))
    search, encode = statistics.median(searches), statistics.median(encodings)
    report(f"warm search of {len(index):,} documents, ms", search, f"encoder {encode:.1f}, ratio {search / encode:.2f}")


def main() -> None:
    """rclip must start without an index of these photos."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("rclip", type=Path, help="the rclip command")
    parser.add_argument("photos", type=Path, nargs="+", help="folders of JPEGs; searches are timed on the first")
    arguments = parser.parse_args()
    texts = [row["text"] for row in read_jsonl(arguments.data / "flickr8k-test/queries.jsonl")[:200]]
    with tempfile.TemporaryDirectory() as scratch:
        timed(SIGHTWORD, "prepare", "--index", scratch)
        for number, photos in enumerate(arguments.photos):
            index = Path(scratch) / str(number)
            compare_indexing(photos.resolve(), index, arguments.rclip.absolute())
            if number == 0:
                compare_cold_search(photos.resolve(), index, arguments.rclip.absolute())
                compare_warm_search(index, texts)


if __name__ == "__main__":
    main()
