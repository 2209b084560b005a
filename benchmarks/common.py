"""What the benchmarks share."""

import argparse
import json
import random
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

from sightword import Index, Query
from sightword.evaluation import Qrels, read_qrels, read_queries
from sightword_engine.arrays import Array
from sightword_engine.encoders import EncoderChoice
from sightword_engine.store import encodings
from sightword_engine.system.parallel import in_parallel
from sightword_engine.system.reporting import Reporter

Row = dict[str, Any]
SIZES = 1000, 100_000, 1_000_000  # of libraries


def read_jsonl(path: Path) -> list[Row]:
    """Rows, with the path of each picture made absolute."""
    rows = [json.loads(line) for line in path.read_text().splitlines()]
    return [row | {"image": str(path.parent.resolve() / row["image"])} if "image" in row else row for row in rows]


class Workbench:
    """A scratch folder whose indexes share their encodings, so that a picture is encoded once for all runs."""

    def __init__(self, data: Path, folder: Path, sizes: Sequence[int] = SIZES) -> None:
        self.data, self.folder, self.sizes = data.resolve(), folder.resolve(), sizes
        self.folder.mkdir(parents=True, exist_ok=True)

    @classmethod
    def run(cls, description: str | None, *parts: Callable[["Workbench"], None]) -> None:
        """Run the parts that the command line asks for."""
        parser = argparse.ArgumentParser(description=description)
        parser.add_argument("data", type=Path, help="the folder of benchmark data")
        parser.add_argument("--work", type=Path, default=Path(".bench"), help="a scratch folder, kept between runs")
        names = [part.__name__ for part in parts]
        parser.add_argument("--only", action="append", choices=names, help="run this part")
        parser.add_argument("--skip", action="append", choices=names, default=[], help="leave this part out")
        parser.add_argument("--size", action="append", type=int, help="where libraries are timed, only of this size")
        arguments = parser.parse_args()
        bench = cls(arguments.data, arguments.work, arguments.size or SIZES)
        for part in parts:
            if part.__name__ in (arguments.only or names) and part.__name__ not in arguments.skip:
                part(bench)

    def manifest(self, name: str, rows: Iterable[Row]) -> Path:
        """Write a manifest in the scratch folder."""
        path = self.folder / f"{name}.jsonl"
        path.write_text("".join(json.dumps(row) + "\n" for row in rows))
        return path

    def judged(self, name: str, prefix: str = "") -> tuple[dict[str, Query], Qrels]:
        """The queries and judgements of a set in the data folder."""
        folder = self.data / name
        return read_queries(folder / f"{prefix}queries.jsonl"), read_qrels(folder / f"{prefix}qrels.txt")

    def rows(self, name: str) -> list[Row]:
        """The rows of a file in the data folder."""
        return read_jsonl(self.data / name)

    def empty_index(self, name: str, encoder: str | None = None) -> Index:
        """A new index, in place of any earlier one of that name."""
        shutil.rmtree(self.folder / name, ignore_errors=True)
        index = Index(self.folder / name, encoder=encoder, progress=sys.stderr.isatty())
        index.add([])
        own, shared = index.path / encodings.FILE, self.folder / encodings.FILE
        own.unlink() if shared.exists() else own.rename(shared)
        own.symlink_to(shared)
        return index

    def index(self, name: str, rows: Iterable[Row], encoder: str | None = None, pdfs: Sequence[Path] = ()) -> Index:
        """A new index of these manifest rows, and of some files of one folder. It has been fitted on them all."""
        index = self.empty_index(name, encoder)
        index.sync(self.manifest(name, rows))
        if pdfs:
            index.sync(pdfs[0].parent, exclude=[path.name for path in pdfs[0].parent.iterdir() if path not in pdfs])
            if index.resources.context().snapshot.contents.changes:
                index.learn()
        return index

    def text_vectors(self, texts: list[str]) -> list[Array]:
        """The default encoder's vectors, kept with the other encodings."""
        choice = EncoderChoice.named(None)
        encoder = choice.load(Reporter(), threads=1)
        with closing(encodings.Encodings(self.folder, choice.key, create=True)) as store:
            new = [text for text in set(texts) if store.get(encodings.text_digest(text)) is None]
            vectors = map(encodings.pack_text, in_parallel(encoder.text, new))
            store.put(dict(zip(map(encodings.text_digest, new), vectors, strict=True)))
            return [encodings.unpack_text(store.required(encodings.text_digest(text))).astype("f4") for text in texts]


def made_up_word(rng: random.Random) -> str:
    """A word that can be said but means nothing."""
    return "".join(rng.choice("bdfgklmnprtvz") + rng.choice("aiou") for _ in range(3)) + rng.choice("kxnp")


def report(name: str, value: float, bar: str = "") -> None:
    """One line of results."""
    print(f"{name:<64} {value:8.3f}  {bar}", flush=True)
