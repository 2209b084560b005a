"""Spreading the jobs over a Dask cluster. Content is sent to the workers, which need not see the files."""

import logging
import threading
import time
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from typing import Any

from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.base import Encoder
from sightword_engine.errors import SightwordError
from sightword_engine.io.pictures import PictureData
from sightword_indexer.encode import worker
from sightword_indexer.encode.backpressure import Budget
from sightword_indexer.encode.jobs import Jobs, Passage

CONNECT_SECONDS = 10
WORKER_SECONDS = 60  # how long a cluster may be without workers
POLL_SECONDS = 1
JOBS_PER_THREAD = 3  # one running, one waiting beside it, and one on its way
FEWEST_JOBS, MOST_JOBS = 32, 2048
KEPT = "What has been encoded is kept, and the next sync goes on from there."
SETTINGS = {"distributed.admin.large-graph-warning-threshold": "1 GiB"}  # pictures travel inside their tasks


@contextmanager
def connect(address: str, device: str | None) -> Iterator[Any]:
    """A client of a cluster that has workers, all with this version of Sightword and with the device."""
    if find_spec("distributed") is None:
        raise SightwordError('--cluster needs the cluster extra: pip install ".[cluster]". Or leave --cluster out.')
    import dask.config
    from distributed import Client

    if not address.strip():
        raise SightwordError("The cluster's address is empty. Give its scheduler's, such as tcp://10.0.0.5:8786.")
    client = Client.__new__(Client)  # one that fails to connect must be closed too, or it holds up the exit
    try:
        client.__init__(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except Exception as error:  # a bad address, a refused connection and failed TLS share no class
        with suppress(Exception):
            client.close()
        raise SightwordError(
            f"Cannot reach a Dask scheduler at {address}: {error}. Check the address, and that `dask scheduler` runs."
        ) from error
    log = logging.getLogger("distributed.client")  # it prints tracebacks for a lost scheduler, which is reported here
    disabled, log.disabled = log.disabled, True
    try:
        with dask.config.set(SETTINGS):
            _inspect(client, device)
            yield client
    finally:
        client.close()
        log.disabled = disabled


def _inspect(client: Any, device: str | None) -> None:
    try:
        client.wait_for_workers(1, timeout=WORKER_SECONDS)
    except TimeoutError as error:
        raise _no_workers(client.scheduler.address) from error
    try:
        objections = {"The scheduler": client.run_on_scheduler(worker.objection, worker.release(), None)}
        answers = client.run(worker.objection, worker.release(), device, on_error="return")
    except Exception as error:
        objections, answers = {"The scheduler": error}, {}
    # A worker that has just gone is no obstacle.
    objections |= {f"The worker {name}": said for name, said in answers.items() if not isinstance(said, OSError)}
    for machine, said in objections.items():
        if isinstance(said, Exception):
            said = f"It failed with {said!r}. Install Sightword {worker.release()} and the same Dask everywhere."
        if said:
            raise SightwordError(f"{machine} cannot take part. {said}")


def _no_workers(address: str) -> SightwordError:
    return SightwordError(f"The cluster has no workers. Start some with `dask worker {address}`. {KEPT}")


class ClusterJobs(Jobs):
    """Each calling thread waits for one task. Dask runs the tasks of a lost worker again.

    A picture that a worker cannot read is tried here, so that it is skipped exactly as without a cluster.
    """

    def __init__(self, encoder: Encoder, client: Any, choice: EncoderChoice, device: str | None) -> None:
        super().__init__(encoder)
        self._client, self._address = client, client.scheduler.address
        self._order = worker.Order(worker.release(), choice, device)
        self.at_once = min(max(JOBS_PER_THREAD * sum(client.nthreads().values()), FEWEST_JOBS), MOST_JOBS)
        self._tasks = Budget(self.at_once)
        self._failure: str | None = None
        self._watching = threading.Lock()
        self._asked = self._last_alive = time.monotonic()

    def picture(self, data: PictureData) -> bytes:
        """Its vector and regions."""
        return self._remotely("picture", data) or super().picture(data)

    def ocr_text(self, data: PictureData) -> bytes:
        """The text in it."""
        text = self._remotely("ocr_text", data)
        return super().ocr_text(data) if text is None else text

    def text(self, text: str) -> bytes:
        """Its vector."""
        return self._remotely("text", text) or super().text(text)

    def passage(self, passage: Passage) -> bytes:
        """Its vector, by a text model."""
        return self._remotely("passage", passage) or super().passage(passage)

    def _remotely(self, job: str, content: PictureData | str | Passage) -> bytes | None:
        """After one job has failed, all fail, and for the same reason."""
        try:
            return self._with_second_chance(job, content)
        except SightwordError as error:
            self._failure = self._failure or str(error)
            raise SightwordError(self._failure) from error

    def _with_second_chance(self, job: str, content: PictureData | str | Passage) -> bytes | None:
        """Dask blames every task that was on a dying worker, so a suspect is run again with no other in flight."""
        from distributed import KilledWorker

        named = content[0] if isinstance(content, tuple) else content
        place = named.place if isinstance(named, PictureData) else f"the text {named[:40]!r}"
        for share in (1, self._tasks.total):
            try:
                with self._tasks.holding(share):
                    return self._result(job, content)
            except KilledWorker:
                continue
            except SightwordError:
                raise
            except (CancelledError, OSError) as error:
                raise self._lost() from error
            except Exception as error:
                if self._client.status != "running":
                    raise self._lost() from error
                raise SightwordError(f"A worker failed on {place}: {error!r}. See its log. {KEPT}") from error
        raise SightwordError(
            f"Workers keep dying on {place}. Give them more memory, or leave it out with --exclude. {KEPT}"
        )

    def _result(self, job: str, content: PictureData | str | Passage) -> bytes | None:
        self._watch()
        task = self._client.submit(worker.work, self._order, job, content, pure=False)
        try:
            while True:
                try:
                    result: bytes | SightwordError | None = task.result(timeout=POLL_SECONDS)
                    break
                except TimeoutError:
                    if task.status == "error":
                        raise
                    self._watch()
        finally:
            task.release()
        if isinstance(result, SightwordError):
            raise result
        return result

    def _watch(self) -> None:
        """Give up if another job has, or if there has long been no worker. One thread asks for all."""
        with self._watching:
            if self._failure:
                raise SightwordError(self._failure)
            if (now := time.monotonic()) < self._asked + POLL_SECONDS:
                return
            if self._client.status != "running":
                raise self._lost()
            if self._client.nthreads() or now > self._asked + WORKER_SECONDS:  # or nobody has looked for long
                self._last_alive = now
            self._asked = now
            if now > self._last_alive + WORKER_SECONDS:
                raise _no_workers(self._address)

    def _lost(self) -> SightwordError:
        return SightwordError(f"The connection to the scheduler at {self._address} was lost. Start it again. {KEPT}")
