"""On real clusters: a scheduler, and worker processes, on loopback."""

import os
import signal
import socket
import threading
import time
from contextlib import ExitStack, contextmanager

import dask.config
import pytest
from distributed import Client, LocalCluster, Worker
from PIL import Image

from conftest import CORPUS, drawing, execute, fill, ids, sightword
from sightword import Index, SightwordError
from sightword_engine.encoders import EncoderChoice
from sightword_indexer.encode import backpressure, worker
from sightword_indexer.encode import cluster as clustering
from sightword_indexer.encode.backpressure import Budget
from sightword_indexer.encode.cluster import ClusterJobs

pytestmark = pytest.mark.filterwarnings("ignore:Port 8787 is already in use")


@contextmanager
def started(workers, **options):
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1, "silence_logs": 50}
    with (
        LocalCluster(n_workers=workers, **local, **options) as cluster,
        Client(cluster, set_as_default=False, timeout=2) as client,
    ):
        yield client


@pytest.fixture(scope="module")
def client():
    with started(2, scheduler_kwargs={"allowed_failures": 0}) as client:
        yield client


@pytest.fixture
def threaded():
    """A worker in this process, which sees what a test patches."""
    with ExitStack() as ending, started(1, processes=False, protocol="tcp") as client:
        yield client
        ending.enter_context(dask.config.set({"distributed.comm.timeouts.connect": "0.2s"}))  # it may be gone


@pytest.fixture
def sent(monkeypatch):
    """The content of each task from here on."""
    seen, result = [], ClusterJobs._result
    monkeypatch.setattr(ClusterJobs, "_result", lambda *job: (seen.append(job[2]), result(*job))[1])
    return seen


def stored(index):
    return dict(execute(index.path / "encodings.sqlite", "SELECT key, data FROM encodings"))


def test_a_cluster_that_loses_a_worker_makes_the_same_index(client, tmp_path, encoded, sent, monkeypatch):
    files = {f"{name}.png": drawing(name) for name in ("01", "02", "05", "14", "15")}
    files |= {"copy.png": drawing("14"), "bad.jpg": "junk", "14.txt": "A regatta", "soup.md": "Lentil soup"}
    folder = fill(tmp_path / "photos", files)
    Image.new("RGB", (64, 64)).save(folder / "rotten.bmp")
    os.truncate(folder / "rotten.bmp", 999)  # only decoding finds this out
    workers, result, once = client.run(os.getpid), ClusterJobs._result, threading.Lock()

    def kill_a_busy_worker(*job):
        encoding = result(*job)
        if (busy := [name for name, tasks in client.processing().items() if tasks]) and once.acquire(blocking=False):
            os.kill(workers[busy[0]], signal.SIGKILL)
        return encoding

    monkeypatch.setattr(ClusterJobs, "_result", kill_a_busy_worker)
    spread, local = Index(tmp_path / "spread"), Index(tmp_path / "local")
    report = spread.sync(folder, cluster=client.scheduler.address)
    assert once.locked()
    assert not encoded
    assert len({id(content) for content in sent if not isinstance(content, str | tuple)}) == 6  # no copy, no junk
    assert any(isinstance(content, tuple) for content in sent)  # passages

    assert report == local.sync(folder)
    assert sorted(problem.place for problem in report.skipped) == [str(folder / "bad.jpg"), str(folder / "rotten.bmp")]
    assert stored(spread) == stored(local)
    for query in ({"text": "a snowman"}, {"text": "lentils"}, {"image": drawing("query-bat")}):
        ours, theirs = ([(hit.id, hit.score) for hit in index.search(**query)] for index in (spread, local))
        assert ours == theirs != []


def test_nothing_that_is_encoded_is_sent(threaded, tmp_path, sent):
    index, folder = Index(tmp_path / "index"), fill(tmp_path / "photos", {"a.png": drawing("01"), "b.md": "Soup"})
    index.sync(folder)
    fill(folder, {"copy.png": drawing("01"), "copy.md": "Soup"})
    assert index.sync(folder, cluster=threaded.scheduler.address).added == 2
    assert sent == []


def test_a_file_that_kills_workers_is_named_and_costs_no_encoding(client, tmp_path, monkeypatch):
    folder = fill(tmp_path / "photos", {"a.png": drawing("01"), "b.png": drawing("02"), "z.png": drawing("03")})
    index, work, remotely = Index(tmp_path / "index", encoder="classic"), worker.work, ClusterJobs._remotely
    others = threading.Semaphore(0)

    def crash(order, job, content):
        return os._exit(1) if content.place.endswith("z.png") else work(order, job, content)

    def in_turn(jobs, job, content):
        if content.place.endswith("z.png"):
            others.acquire(), others.acquire()
        encoding = remotely(jobs, job, content)
        others.release()
        return encoding

    with monkeypatch.context() as patch:
        patch.setattr(worker, "work", crash)
        patch.setattr(ClusterJobs, "_remotely", in_turn)
        with pytest.raises(SightwordError, match=r"keep dying on .*z\.png.*--exclude"):
            index.sync(folder, cluster=client.scheduler.address)
    assert len(stored(index)) == 2
    assert index.sync(folder).added == 3


def test_an_unreachable_scheduler_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(clustering, "CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(SightwordError, match="Cannot reach a Dask scheduler"):
            Index(tmp_path / "index").sync(CORPUS, cluster=f"127.0.0.1:{silent.getsockname()[1]}")
    assert not (tmp_path / "index").exists()
    assert "Cannot reach" in sightword("index", CORPUS, "--cluster", "x://", "--index", tmp_path, check=False).stderr


def test_a_missing_extra_is_explained(tmp_path, monkeypatch):
    monkeypatch.setattr(clustering, "find_spec", lambda name: None)
    with pytest.raises(SightwordError, match=r"pip install .*\[cluster\]"):
        Index(tmp_path / "index").sync(CORPUS, cluster="x://")


@pytest.mark.parametrize(("part", "message"), [("workers", "has no workers"), ("scheduler", "was lost")])
def test_losing_the_cluster_ends_the_sync(threaded, tmp_path, monkeypatch, part, message):
    monkeypatch.setattr(clustering, "WORKER_SECONDS", 0.5)
    monkeypatch.setattr(clustering, "POLL_SECONDS", 0.05)
    monkeypatch.setattr(clustering, "CONNECT_SECONDS", 0.5)
    folder, result, cluster = fill(tmp_path / "photos", {"a.png": drawing("01")}), ClusterJobs._result, threaded.cluster

    def lose(*job):
        cluster.sync(cluster.workers[0].close)
        if part == "scheduler":
            cluster.sync(cluster.scheduler.close)
        return result(*job)

    monkeypatch.setattr(ClusterJobs, "_result", lose)
    index, address = Index(tmp_path / "index", encoder="classic"), threaded.scheduler.address
    with pytest.raises(SightwordError, match=message):
        index.sync(folder, cluster=address)
    if part == "workers":
        with pytest.raises(SightwordError, match=message):
            index.sync(folder, cluster=address)
    assert ids(index.search("a")) == []
    assert index.sync(folder).added == 1


def test_another_version_on_a_worker_is_refused(threaded, tmp_path, monkeypatch):
    run = Worker.run

    async def run_as_another_version(*arguments, **options):
        with monkeypatch.context() as patch:
            patch.setattr(worker, "version", lambda name: "0.0.1")
            return await run(threaded.cluster.workers[0], *arguments, **options)

    threaded.cluster.workers[0].handlers["run"] = lambda comm, **options: run_as_another_version(comm, **options)
    with pytest.raises(SightwordError, match=r"The worker .* has Sightword 0\.0\.1"):
        Index(tmp_path / "index").sync(CORPUS, cluster=threaded.scheduler.address)
    assert not (tmp_path / "index").exists()


@pytest.mark.parametrize(
    ("change", "message"),
    [({"release": "9"}, "not 9"), ({"choice": EncoderChoice("siglip2", "siglip2-other-1")}, "needs the model")],
)
def test_every_task_checks_the_version_and_the_model(threaded, tmp_path, monkeypatch, change, message):
    result = ClusterJobs._result

    def altered(jobs, *job):
        jobs._order = jobs._order._replace(**change)
        return result(jobs, *job)

    monkeypatch.setattr(ClusterJobs, "_result", altered)
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr("sightword_engine.wordnet.prepared", lambda *_, **__: None)
    index, folder = Index(tmp_path / "index", encoder="classic"), fill(tmp_path / "photos", {"a.png": drawing("01")})
    with pytest.raises(SightwordError, match=f"The worker .* cannot encode.*{message}"):
        index.sync(folder, cluster=threaded.scheduler.address)
    assert (len(index), index.status().skipped) == (0, [])


@pytest.mark.parametrize(("room", "most"), [(1000, 8), (3, 3)])
def test_as_much_is_in_flight_as_memory_allows(threaded, tmp_path, monkeypatch, room, most):
    data = drawing("01").read_bytes()
    folder = fill(tmp_path / "photos", {f"{number}.png": data + bytes([number]) for number in range(8)})
    monkeypatch.setattr(backpressure, "BYTES_IN_FLIGHT", room * (len(data) + 1))
    flying, counts, full, result = [], [], threading.Event(), ClusterJobs._result

    def counted(*job):
        flying.append(job)
        counts.append(len(flying))
        if len(flying) == most:
            full.set()
        full.wait(10)
        return result(*job), flying.pop()

    monkeypatch.setattr(ClusterJobs, "_result", lambda *job: counted(*job)[0])
    assert Index(tmp_path / "index", encoder="classic").sync(folder, cluster=threaded.scheduler.address).added == 8
    assert max(counts) == most


def test_a_claim_beyond_the_budget_waits_to_be_alone():
    budget, order = Budget(10), []

    def claim():
        with budget.holding(99):
            order.append("large")

    with budget.holding(1):
        (thread := threading.Thread(target=claim)).start()
        time.sleep(0.05)
        order.append("small")
    thread.join()
    assert order == ["small", "large"]
