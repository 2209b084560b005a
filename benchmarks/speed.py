"""Indexing and cold searches through the real commands, beside rclip in the same run. Linux only."""

import argparse
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np

from common import report
from sightword import Index
from sightword_engine.encoders.siglip import cache
from sightword_engine.encoders.siglip.prepare import prepare
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.io.pictures import PictureData
from sightword_engine.system.parallel import in_parallel
from sightword_engine.system.reporting import Reporter
from timing import SIGHTWORD, commands_in_turn, timed

COLD_RUNS = 9
FLOAT_PHOTOS = 100


def compare_indexing(photos: Path, scratch: Path, rclip: Path, database: Path) -> None:
    """The whole command, from an empty index."""
    count = len(list(photos.iterdir()))
    database.unlink(missing_ok=True)
    ours = {"default": timed(SIGHTWORD, "index", photos, "--index", scratch / "default")}
    theirs, their_memory = timed(rclip, "a dog", folder=photos)
    ours["--fast"] = timed(SIGHTWORD, "index", photos, "--fast", "--index", scratch / "fast")
    report(f"index {photos.name}, rclip, photos a second", count / theirs, f"peak {their_memory:.0f} MB")
    for name, (seconds, memory) in ours.items():
        report(
            f"index {photos.name}, {name}, photos a second",
            count / seconds,
            f"ratio {theirs / seconds:.2f}, peak {memory:.0f} MB",
        )


def float_rate(photos: Path, folder: Path) -> None:
    """Decoding and the same model in fp32 ONNX, with every token, and nothing else."""
    folder.mkdir()
    prepare(cache.fetch(None, Reporter()), folder, quantised=False)
    encoder, files = Siglip(folder, threads=1), sorted(photos.iterdir())[:FLOAT_PHOTOS]
    encoder.picture(PictureData(files[0]).pixels(encoder.side))
    started = time.perf_counter()
    list(in_parallel(lambda file: encoder.picture(PictureData(file).pixels(encoder.side)), files))
    report(f"{photos.name} in fp32 ONNX, photos a second", len(files) / (time.perf_counter() - started))


def compare_cold_search(photos: Path, index: Path, rclip: Path, database: Path) -> None:
    """rclip's database is padded with random vectors to the size of the index."""
    size, rng = len(Index(index)), np.random.default_rng(0)
    with closing(sqlite3.connect(database)) as theirs, theirs:
        (present,) = theirs.execute("SELECT count(*) FROM images").fetchone()
        rows = ((f"{photos}/more-{n}.jpg", rng.standard_normal(512, "f4").tobytes()) for n in range(present, size))
        theirs.executemany("INSERT INTO images (filepath, modified_at, size, vector) VALUES (?, 0, 0, ?)", rows)
    text = "a brown dog runs through the snow at night"
    found = commands_in_turn(
        {"ours": [SIGHTWORD, "search", text, "--index", index], "rclip": [rclip, "-n", text]}, COLD_RUNS, photos
    )
    (ours, our_memory), (other, their_memory) = found.values()
    detail = f"rclip {other:.2f}, ratio {other / ours:.2f}; peak {our_memory:.0f} and {their_memory:.0f} MB"
    report(f"cold search of {size:,}, seconds", ours, detail)


def main() -> None:
    """Searches are timed on the first folder, and then on each library."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rclip", type=Path, help="the rclip command")
    parser.add_argument("database", type=Path, help="its db.sqlite3, which is deleted and overwritten")
    parser.add_argument("photos", type=Path, nargs="+", help="folders of JPEGs")
    parser.add_argument("--library", type=Path, action="append", default=[], help="an index that scale.py built")
    arguments = parser.parse_args()
    peer = arguments.rclip.absolute(), arguments.database
    for number, photos in enumerate(map(Path.resolve, arguments.photos)):
        with tempfile.TemporaryDirectory() as scratch:
            timed(SIGHTWORD, "prepare", "--index", scratch)
            compare_indexing(photos, Path(scratch), *peer)
            if number == 0:
                float_rate(photos, Path(scratch, "float"))
                for index in [Path(scratch, "default"), *arguments.library]:
                    compare_cold_search(photos, index.absolute(), *peer)


if __name__ == "__main__":
    main()
