"""The open state behind an `Index`: its encoder and its current snapshot."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from sightword_engine.arrays import Array
from sightword_engine.documents import EncodedPicture, ImageInput
from sightword_engine.encoders import CLASSIC, EncoderChoice
from sightword_engine.encoders.base import Encoder, PictureEncoding
from sightword_engine.encoders.devices import require_device
from sightword_engine.encoders.prompts import description_vectors, prompt_vectors
from sightword_engine.encoders.sentence import ENGLISH, TextModel, TextModelChoice
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.store import catalog, snapshot
from sightword_engine.store.catalog import Catalog
from sightword_engine.store.database import copy_at_once
from sightword_engine.store.encodings import FILE as ENCODINGS_FILE
from sightword_engine.store.encodings import Encodings, unpack_picture
from sightword_engine.store.stamps import file_stamp
from sightword_engine.system.parallel import query_threads
from sightword_engine.system.reporting import Reporter
from sightword_query.context import Context
from sightword_query.fusion.weights import TUNED_FILE, OutdatedWeightsError, read_weights

if TYPE_CHECKING:
    from sightword_indexer.encode.jobs import Jobs
    from sightword_indexer.writer import Writer


class Resources:
    """Everything is loaded on first use, and shared between threads."""

    def __init__(
        self,
        folder: Path,
        encoder_name: str | Path | EncoderChoice | None,
        reporter: Reporter,
        device: str | None = None,
        fast: bool = False,
        text_model: str | Path | TextModelChoice | None = None,
    ) -> None:
        self.folder, self.reporter, self._device = folder, reporter, device
        self._encoder_name, self._fast, self._text_model_name = encoder_name, fast, text_model
        self._text_models: dict[TextModelChoice, TextModel] = {}
        self._choice: EncoderChoice | None = None
        self._encoders: dict[tuple[int, str | None], Encoder] = {}
        self._context: Context | None = None
        self._state = b"", b""  # of the files that the context was made from
        self._agreed = ""  # the stamp of the catalog when those were last compared with it
        self._copies: dict[str, TemporaryDirectory[str]] = {}  # migrated ones, of files that cannot be written to
        self.has_unlearned_writes = False  # made through this object
        self._searches: list[int] = []  # the threads that are searching
        self._lock = threading.RLock()

    def exists(self) -> bool:
        """Whether the index has been created."""
        with storage_errors(self.folder):
            return (self.folder / catalog.FILE).is_file()

    def require(self) -> None:
        """Refuse an index that does not exist, or that this release cannot open."""
        with self.catalog():
            pass

    def release(self) -> None:
        """Let go of the models and the mapped files."""
        with self._lock:
            self._choice, self._encoders, self._text_models, self._context = None, {}, {}, None

    @contextmanager
    def catalog(self) -> Iterator[Catalog]:
        """The catalog, for reading."""
        with storage_errors(self.folder), closing(self._open_catalog()) as opened:
            yield opened

    def _open_catalog(self) -> Catalog:
        """An index of an earlier format is migrated first; on a read-only disk, only for this process."""
        with suppress(catalog.OldFormatError):
            return Catalog(self.folder)
        from sightword_engine.store import migrations
        from sightword_engine.store.lock import write_lock

        if os.access(self.folder, os.W_OK):
            with write_lock(self.folder, self.reporter):
                migrations.migrate_catalog(self.folder)
            return Catalog(self.folder)
        return Catalog(self._migrated_copy(catalog.FILE, migrations.migrate_catalog))

    def _migrated_copy(self, name: str, migrate: Callable[[Path], None]) -> Path:
        """A temporary folder that holds one of the index's files."""
        with self._lock:
            if name not in self._copies:
                copy = TemporaryDirectory(prefix="sightword-", ignore_cleanup_errors=True)
                copy_at_once(self.folder / name, Path(copy.name) / name)
                migrate(Path(copy.name))
                self._copies[name] = copy
            return Path(self._copies[name].name)

    @contextmanager
    def jobs(self, cluster: str | None) -> Iterator["Jobs | None"]:
        """The cluster's workers, if there is one. What is missing, here or there, is reported before any work."""
        if cluster is None:
            self._require_device()
            yield None
            return
        from sightword_indexer.encode.cluster import ClusterJobs, connect

        with connect(cluster, self._device) as client:
            yield ClusterJobs(self._encoder(1, None), client, self.choice(), self._device)

    @contextmanager
    def writer(self, jobs: "Jobs | None" = None, *, wait: bool = True) -> Iterator["Writer"]:
        """The write lock and the stores. The index is created if need be."""
        from sightword_indexer.writer import open_writer

        with storage_errors(self.folder):
            encoder = jobs.encoder if jobs else self.encoder(single_threaded=True)
            asked = self.asked_text_model
            with open_writer(self.folder, self.choice(), encoder, self.reporter, jobs, wait=wait) as writer:
                if asked and asked != writer.catalog.text_model():
                    writer.catalog.choose_text_model(asked)
                    writer.catalog.commit()
                yield writer

    @cached_property
    def asked_text_model(self) -> TextModelChoice | None:
        """The one that the user has named, once it is known to load."""
        if self._text_model_name is None:
            return None
        self.text_model(asked := TextModelChoice.named(self._text_model_name, self.reporter)).load_now()
        return asked

    def choice(self) -> EncoderChoice:
        """The index's encoder; for an index yet to be made, the one asked for."""
        with self._lock:
            if self._choice is None:
                if not self.exists():
                    return EncoderChoice.named(self._encoder_name, self.reporter).made_fast(self._fast)
                with self.catalog() as opened:
                    recorded = opened.encoder()
                asked = EncoderChoice.named(self._encoder_name, self.reporter) if self._encoder_name else recorded
                asked = asked.made_fast(self._fast or recorded.is_fast)
                recorded.require(asked, self.folder)
                self._choice = asked
            return self._choice

    @property
    def encoder_key(self) -> str:
        """Names the model."""
        return self.choice().key

    @contextmanager
    def searching(self) -> Iterator[None]:
        """Marks a search as running."""
        self._searches.append(threading.get_ident())
        try:
            yield
        finally:
            self._searches.remove(threading.get_ident())

    def encoder(self, *, single_threaded: bool) -> Encoder:
        """If `single_threaded`, each call takes one core, or the device; otherwise one call spreads over several cores.

        While searches overlap they take one core each. The runtime fixes a model's threads, so that is another copy.
        """
        if not single_threaded:
            return self._encoder(1 if len(set(self._searches)) > 1 else query_threads(), None)
        self._require_device()
        return self._encoder(1, self._device)

    def text_model(self, choice: TextModelChoice) -> TextModel:
        """On one core: a query is too short to gain from more."""
        with self._lock:
            if choice not in self._text_models:
                self._text_models[choice] = choice.load(self.reporter, threads=1)
            return self._text_models[choice]

    def preload_text_model(self, context: Context) -> None:
        """On a thread of its own, so that a first search loads it beside the encoder."""

        def load(model: TextModel) -> None:
            with suppress(SightwordError):  # the search itself will report it
                model.load_now()

        reader = context.snapshot.contents.reader
        if reader and reader not in self._text_models and context.statistics.has("passages"):
            threading.Thread(target=load, args=[self.text_model(reader)]).start()

    def _encoder(self, threads: int, device: str | None) -> Encoder:
        with self._lock:
            if (threads, device) not in self._encoders:
                self._encoders[threads, device] = self.choice().load(self.reporter, threads, device)
            return self._encoders[threads, device]

    def _require_device(self) -> None:
        if self._device is not None:
            require_device(self._device)

    def context(self) -> Context:
        """That of the newest snapshot, which agrees with the catalog unless a writer is at work."""
        with storage_errors(self.folder), self._lock:
            stamp = file_stamp(self.folder / catalog.FILE)
            if self._context is None or self._state != self._read_state():
                self._context, self._agreed = self._newest(), ""
            if self._agreed != stamp and not (self._agreed and self._is_being_written()):
                self._context, self._agreed = self._agreeing(self._context, stamp)
            return self._context

    def _read_state(self) -> tuple[bytes, bytes]:
        tuned = self.folder / TUNED_FILE
        return snapshot.signature(self.folder), tuned.read_bytes() if tuned.is_file() else b""

    def _newest(self) -> Context:
        with self.catalog() as opened:  # says so if there is no index, or one of a newer format
            if opened.encoder().key != self.choice().key:  # deleted and made anew
                self.release()
        state = self._read_state()
        try:
            weights = read_weights(state[1])
        except OutdatedWeightsError as error:
            if state[1] != self._state[1]:
                self.reporter.warn(str(error))
            weights = read_weights()
        context = Context(self._snapshot(), weights, self)
        self._state = state
        return context

    def _agreeing(self, context: Context, stamp: str) -> tuple[Context, str]:
        """A write that was cut short, or a file that was put back, leaves the search files at another revision."""
        contents = context.snapshot.contents
        with self.catalog() as opened:
            if (contents.encoder, contents.revision) == (opened.encoder().key, opened.revision()):
                return context, stamp
            is_behind = contents.stems_from(opened)
        if self._is_being_written():
            return context, "not yet"
        try:
            learning = "" if is_behind else ", and learning from it again"
            self.reporter.note(f"Bringing the search files up to date with the catalog{learning}.")
            with self.writer(wait=False) as writer:
                writer.publisher.publish(refit_up_to=0)
            return self._newest(), stamp
        except SightwordError as error:
            if not isinstance(error.__cause__, TimeoutError):  # a writer has just begun, and will see to it
                self.reporter.warn(f"The latest changes cannot be made searchable. {error}")
            with self.catalog() as opened:
                return Context(context.snapshot.limited_to(opened.revisions()), context.weights, self), stamp

    def _is_being_written(self) -> bool:
        from sightword_engine.store.lock import is_locked

        return is_locked(self.folder)

    def _snapshot(self) -> snapshot.Snapshot:
        """The search files of another release are made anew; on a read-only disk, only for this process."""
        with suppress(snapshot.OtherLayoutError):
            return snapshot.load(self.folder, self._context.snapshot if self._context else None)
        self.reporter.note(
            "Learning from the collection again, for this release. This happens once, and reads no picture."
        )
        if os.access(self.folder, os.W_OK):
            with self.writer() as writer:
                writer.publisher.publish(refit_up_to=0)
            return snapshot.load(self.folder)
        from sightword_indexer.build.publishing import derive_elsewhere

        with self.catalog() as opened, self.encodings() as encodings:
            return derive_elsewhere(opened, encodings, self.encoder(single_threaded=True), self.reporter)

    def prompt_vectors(self, texts: list[str]) -> Array | None:
        """Of texts that are asked for again and again, in the space of the pictures."""
        return prompt_vectors(texts, self.encoder(single_threaded=False), self.encoder_key)

    def description_vectors(self, choice: TextModelChoice | None, texts: list[str]) -> Array | None:
        """The same in the space of the passages, if there is a text model."""
        return description_vectors(texts, self.text_model(choice), choice.key) if choice else None

    def default_text_model(self) -> TextModelChoice | None:
        """For an index without documents. The classic encoder downloads none, unless the user asks."""
        if self._text_model_name:
            return TextModelChoice.named(self._text_model_name, self.reporter)
        return None if self.choice().name == CLASSIC else ENGLISH

    @contextmanager
    def encodings(self) -> Iterator[Encodings]:
        """The stored encodings, for reading."""
        with storage_errors(self.folder), closing(Encodings(self._encodings_folder(), self.encoder_key)) as opened:
            yield opened

    def _encodings_folder(self) -> Path:
        """Old ones are migrated first; on a read-only disk, only for this process."""
        from sightword_engine.store import migrations

        if os.access(self.folder, os.W_OK):
            migrations.migrate_encodings(self.folder)
            return self.folder
        return self._read_only_encodings

    @cached_property
    def _read_only_encodings(self) -> Path:
        from sightword_engine.store import migrations

        is_old = migrations.has_old_encodings(self.folder)  # which may read the whole file
        return self._migrated_copy(ENCODINGS_FILE, migrations.migrate_encodings) if is_old else self.folder

    def encode_picture(self, image: ImageInput, *, single_threaded: bool = False) -> tuple[str, PictureEncoding]:
        """A picture's digest and its encoding, from the store if the index has seen it."""
        from sightword_engine.io.pictures import PictureData

        data = image if isinstance(image, EncodedPicture) else PictureData(image)
        digest = data.digest if isinstance(data, EncodedPicture) else data.digest()
        if self.exists():
            with self.encodings() as encodings:
                if stored := encodings.get(digest):
                    return digest, unpack_picture(stored)
        if isinstance(data, EncodedPicture):
            raise SightwordError("That picture was encoded by another index. Give the picture itself.")
        encoder = self.encoder(single_threaded=single_threaded)
        return digest, encoder.picture(data.pixels(encoder.side))
