"""Stop the indexer at random moments, and compare what it finally builds with a clean build.

Half of the runs build a new index. The others sync one with tags and a removal, after a folder was renamed and
pictures were added. The classic encoder keeps each round short. Commits and publications are made far more frequent
than usual, so that the stops land in them.

`full_disk` fills the disk that --work is on, so give it one of its own: mount -t tmpfs -o size=32m tmpfs DIR
"""

import random
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from subprocess import PIPE

from common import Workbench, report
from sightword import Index

ROUNDS = 200
PICTURES = 12
SMALL_DISK = 256 << 20
INDEXER = """
import signal
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with Ctrl-C ignored
from sightword.__main__ import main
from sightword_indexer.sync import run
import sightword_engine.encoders.classic, skimage.segmentation, skimage.color, faiss, whoosh.index
run.COMMIT_SECONDS, run.PUBLISH_SECONDS, run.PUBLISH_SHARE = 0.03, 0.1, 1
print(flush=True)
main()
"""
Process = subprocess.Popen[bytes]


class Experiment:
    """A folder, and an index of how it was earlier."""

    def __init__(self, bench: Workbench) -> None:
        self.top = bench.folder / "stopped"
        shutil.rmtree(self.top, ignore_errors=True)
        self.photos, self.earlier, self.folder = self.top / "photos", self.top / "earlier", self.top / "index"
        (old := self.photos / "old").mkdir(parents=True)
        rows = bench.rows("corel5k/corpus.jsonl")[:PICTURES]
        self.words = [*sorted({tag for row in rows for tag in row["tags"]})[:5], "Wug"]
        for number, row in enumerate(rows):
            if number == PICTURES // 2:
                with Index(self.earlier, encoder="classic") as index:
                    index.sync(self.photos)
                    index.tag([str(old / "0.jpg"), str(old / "1.jpg")], "Wug")
                    index.remove(str(old / "2.jpg"))
            shutil.copyfile(row["image"], old / f"{number}.jpg")
            (old / f"{number}.txt").write_text(" ".join(row["tags"]))
        old.rename(self.photos / "new")

    def reset(self, *, is_new: bool) -> None:
        """Go back to no index, or to the earlier one."""
        shutil.rmtree(self.folder, ignore_errors=True)
        if not is_new:
            shutil.copytree(self.earlier, self.folder)

    def start(self) -> Process:
        """Returns once the imports are done."""
        arguments = ["index", str(self.photos), "--index", str(self.folder), "--encoder", "classic"]
        process = subprocess.Popen([sys.executable, "-c", INDEXER, *arguments], stdout=PIPE, stderr=PIPE)
        assert process.stdout
        process.stdout.readline()
        return process

    def state(self) -> list[object]:
        """After a further sync: what `check` finds, the tags, some rankings, the catalog and the encodings."""
        index = Index(self.folder, encoder="classic")
        if (self.folder / "catalog.sqlite").exists():
            assert len(index.search(kind="picture", top=99)) == len(index)
        index.sync(self.photos)
        found: list[object] = [index.check(), index.export_tags(), index.status().removed]
        index.learn()
        found += [[(hit.id, round(hit.score, 6)) for hit in index.search(word)] for word in self.words]
        for file, query in (("catalog", "id, name, body FROM documents"), ("encodings", "* FROM encodings")):
            with closing(sqlite3.connect(self.folder / f"{file}.sqlite")) as database:
                found.append(database.execute(f"SELECT {query} ORDER BY 1").fetchall())
        return found

    def repeat(self, label: str, run_and_stop: Callable[[int, float], Process]) -> None:
        """`run_and_stop` is given the round, and the seconds of a clean run."""
        clean = {}
        for is_new in (False, True):
            self.reset(is_new=is_new)
            process, began = self.start(), time.perf_counter()
            process.communicate()
            clean[is_new] = time.perf_counter() - began, self.state()
        stopped = same = 0
        while stopped < ROUNDS:
            self.reset(is_new=(is_new := stopped % 8 < 4))
            if run_and_stop(stopped, clean[is_new][0]).returncode:  # else it had finished
                stopped, same = stopped + 1, same + (self.state() == clean[is_new][1])
        report(f"Of {stopped} runs {label}, those that ended as a clean one does", same)


def kills(bench: Workbench) -> None:
    """One in four is a Ctrl-C."""
    experiment, rng = Experiment(bench), random.Random(0)

    def killed(number: int, seconds: float) -> Process:
        process = experiment.start()
        time.sleep(rng.uniform(0, seconds))
        process.send_signal(signal.SIGINT if number % 4 == 0 else signal.SIGKILL)
        process.communicate()
        return process

    experiment.repeat("that were killed", killed)


def full_disk(bench: Workbench) -> None:
    """Each run has room for some of what it writes, and must end in a message about the space."""
    if shutil.disk_usage(bench.folder).total > SMALL_DISK:
        sys.exit(f"This fills the disk. Put --work on one of at most {SMALL_DISK >> 20} MB.")
    experiment, rng = Experiment(bench), random.Random(0)

    def starved(*_: float) -> Process:
        room = int(_size(experiment.earlier) * 4 * rng.random() ** 3)
        (ballast := experiment.top / "ballast").write_bytes(bytes(shutil.disk_usage(bench.folder).free - room))
        said = (process := experiment.start()).communicate()[1]
        ballast.unlink()
        assert not process.returncode or (b"space" in said and b"Traceback" not in said), said
        return process

    experiment.repeat("that filled the disk", starved)


def _size(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*"))


if __name__ == "__main__":
    Workbench.run(__doc__, kills, full_disk)
