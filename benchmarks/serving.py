"""The server: what HTTP adds to a query, its throughput, and many clients during indexing. Linux only.

It works on a copy of the index. The clients share the machine with the server, so they are kept light.
"""

import argparse
import asyncio
import itertools
import json
import re
import shutil
import subprocess
import tempfile
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import median, quantiles
from typing import Any
from urllib.parse import quote

from common import read_jsonl, report
from sightword import Index
from sightword_engine.system.parallel import in_parallel
from timing import SIGHTWORD

CLIENTS = 32
ROUNDS = 5  # in which the two sides of a comparison take turns, since a machine's speed drifts
PROBES = 4  # documents that are always rewritten together, so that a mix of their versions is a torn result
TOKEN = "benchmark"

Call = Callable[..., Awaitable[Any]]


@dataclass(frozen=True)
class Server:
    """A running `sightword serve`."""

    port: int
    process: int

    def memory(self) -> float:
        """In MB, without the mapped files, which the system may drop."""
        return int(Path(f"/proc/{self.process}/status").read_text().split("RssAnon:")[1].split()[0]) / 1024

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Call]:
        """A function that makes a request and returns its JSON. Any status but 200 is an error."""
        reader, writer = await asyncio.open_connection("127.0.0.1", self.port)

        async def call(path: str, body: Any = None) -> Any:
            method, content = ("GET", "") if body is None else ("POST", json.dumps(body))
            headers = f"host: localhost\r\nauthorization: Bearer {TOKEN}\r\ncontent-length: {len(content)}"
            writer.write(f"{method} /api/{path} HTTP/1.1\r\n{headers}\r\n\r\n{content}".encode())
            head = await reader.readuntil(b"\r\n\r\n")
            reply = await reader.readexactly(int(re.findall(rb"content-length: (\d+)", head)[0]))
            if not head.startswith(b"HTTP/1.1 200"):
                raise ValueError(reply)
            return json.loads(reply)

        try:
            yield call
        finally:
            writer.close()


@contextmanager
def serving(index: Path) -> Iterator[Server]:
    """The real command."""
    command = [SIGHTWORD, "serve", "--port", "0", "--token", TOKEN, "--index", str(index)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            assert process.stdout
            yield Server(int(re.findall(r":(\d+)/", process.stdout.readline())[0]), process.pid)
        finally:
            process.terminate()  # Ctrl-C would learn from the changes first


def search(text: str) -> str:
    """The request for a query."""
    return f"search?q={quote(text)}&top=10"


async def overhead(server: Server, index: Index, texts: list[str]) -> None:
    """One client, against the same searches in this process."""
    direct, served, differing = [], [], 0
    async with server.connection() as call:
        for text in texts[:10]:
            index.search(text), await call(search(text))
        for batch in (texts[10 + turn :: ROUNDS] for turn in range(ROUNDS)):
            expected = []
            for text in batch:
                start = time.perf_counter()
                expected.append([hit.id for hit in index.search(text)])
                direct.append(1000 * (time.perf_counter() - start))
            for text, ids in zip(batch, expected, strict=True):
                start = time.perf_counter()
                reply = await call(search(text))
                served.append(1000 * (time.perf_counter() - start))
                differing += [hit["id"] for hit in reply["hits"]] != ids
    report("Median query in Python, ms", median(direct))
    report("Median query over HTTP, ms", median(served))
    report("HTTP adds, ms", median(served) - median(direct), "at most 3")
    report("Queries whose hits differ", differing, "0")


async def throughput(server: Server, index: Index, texts: list[str]) -> None:
    """Distinct queries, against the text encoder alone on every core."""

    async def client(waiting: Iterator[str]) -> None:
        async with server.connection() as call:
            for text in waiting:
                await call(search(text))

    async def seconds(batch: list[str]) -> tuple[float, float]:
        start, waiting = time.perf_counter(), iter(batch)
        list(in_parallel(index.resources.encoder(single_threaded=True).text, batch))
        middle = time.perf_counter()
        await asyncio.gather(*(client(waiting) for _ in range(CLIENTS)))
        return middle - start, time.perf_counter() - middle

    await seconds(texts[:CLIENTS])
    texts = texts[CLIENTS:]
    encoder, served = map(sum, zip(*[await seconds(texts[turn::ROUNDS]) for turn in range(ROUNDS)], strict=True))
    report("The text encoder alone, texts a second", len(texts) / encoder)
    report(f"{CLIENTS} clients, queries a second", len(texts) / served)
    report("Share of the encoder's throughput", encoder / served, "at least 0.75")


async def during_indexing(server: Server, index: Index, texts: list[str], photos: list[Path], seconds: float) -> None:
    """Another process indexes new photos, batch by batch, and between batches the probes are rewritten over HTTP."""
    waits, memory, errors, torn, versions = list[float](), list[float](), list[Exception](), 0, set[int]()
    queries, before = itertools.cycle(enumerate(texts)), len(index)

    async def rewrite(version: int) -> None:
        probes = [{"id": f"probe {n}", "text": "probe", "fields": {"probe": 1, "v": version}} for n in range(PROBES)]
        async with server.connection() as call:
            await call("documents", {"documents": probes})

    async def write() -> None:
        folder, batches = index.path.with_name("photos"), itertools.cycle(photos)
        folder.mkdir()
        for version in itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.count(1)):
            for number, photo in enumerate(itertools.islice(batches, 20)):  # the ending makes it new to the index
                (folder / f"{version}-{number}.jpg").write_bytes(photo.read_bytes() + b"%d" % version)
            command = SIGHTWORD, "index", folder, "--index", index.path
            indexer = await asyncio.create_subprocess_exec(*command, stdout=subprocess.DEVNULL)
            if await indexer.wait():
                errors.append(RuntimeError("indexing failed"))
            await rewrite(version)

    async def client() -> None:
        nonlocal torn
        while time.monotonic() < deadline:
            try:
                async with server.connection() as call:
                    while (start := time.monotonic()) < deadline:
                        number, text = next(queries)
                        hits = (await call(search(text) + "&where=probe=1" * (number % 4 == 0)))["hits"]
                        waits.append(1000 * (time.monotonic() - start))
                        seen = {hit["fields"]["v"] for hit in hits} if number % 4 == 0 else set()
                        versions.update(seen)
                        distinct = len({hit["id"] for hit in hits})
                        torn += len(seen) > 1 or distinct != (10 if number % 4 else PROBES)
            except (OSError, EOFError, ValueError) as error:
                errors.append(error)

    async def watch_memory() -> None:
        while time.monotonic() < deadline:
            memory.append(server.memory())
            await asyncio.sleep(0.25)

    await rewrite(0)
    deadline = time.monotonic() + seconds
    await asyncio.gather(write(), watch_memory(), *(client() for _ in range(CLIENTS)))
    work = f"{len(index) - before - PROBES} photos indexed, {len(versions)} versions of the probes seen"
    report("During indexing, queries a second", len(waits) / seconds, work)
    report("Median wait, ms", median(waits), f"99th percentile {quantiles(waits, n=100)[-1]:.0f}")
    report("Errors", len(errors), f"0{''.join(f'; {error!r}' for error in errors[:3])}")
    report("Torn results", torn, "0")
    for third in range(3):
        own = memory[third * len(memory) // 3 : (third + 1) * len(memory) // 3]
        report(f"Memory in third {third + 1} of the run, median MB", median(own), f"peak {max(own):.0f}")


def main() -> None:
    """Run all three."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of benchmark data")
    parser.add_argument("index", type=Path, help="an existing index, which is not changed")
    parser.add_argument(
        "--queries", type=int, default=1500, help="for the throughput; a fifth as many for the overhead"
    )
    parser.add_argument("--seconds", type=float, default=60, help="of searching during indexing")
    arguments = parser.parse_args()
    texts = list(dict.fromkeys(row["text"] for row in read_jsonl(arguments.data / "flickr8k-test/queries.jsonl")))
    photos = [Path(row["image"]) for row in read_jsonl(arguments.data / "msrc/corpus.jsonl")]
    with tempfile.TemporaryDirectory(dir=arguments.index.absolute().parent) as scratch:
        index = Index(shutil.copytree(arguments.index, Path(scratch, "index")))
        report("Documents", len(index))
        with serving(index.path) as server:
            asyncio.run(overhead(server, index, texts[-arguments.queries // 5 :]))
            asyncio.run(throughput(server, index, texts[: arguments.queries]))
            asyncio.run(during_indexing(server, index, texts, photos, arguments.seconds))


if __name__ == "__main__":
    main()
