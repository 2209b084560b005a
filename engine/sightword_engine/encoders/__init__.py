"""Encoders, chosen by name."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sightword_engine.encoders.base import Encoder
from sightword_engine.encoders.devices import require_device
from sightword_engine.encoders.siglip import cache, hub
from sightword_engine.encoders.siglip.runtime import CAREFUL, EXACT, HASTY, Siglip
from sightword_engine.errors import SightwordError
from sightword_engine.system.parallel import query_threads
from sightword_engine.system.reporting import Reporter

DEFAULT = "siglip2"
FAST = "-fast"  # ends the key
CLASSIC, CLASSIC_KEY = "classic", "classic-1"  # the number rises whenever the features change


@dataclass(frozen=True)
class EncoderChoice:
    """What an index records of its encoder. Two choices with one key give encodings that can stand side by side."""

    name: str  # a built-in name, the folder of a checkpoint, or owner/model@commit on the hub
    key: str

    @classmethod
    def named(cls, name: "str | Path | EncoderChoice | None", reporter: Reporter | None = None) -> "EncoderChoice":
        """The encoder that a user asks for. One from the hub is downloaded now, as its weights make its key."""
        if isinstance(name, EncoderChoice):
            return name
        if name in (None, DEFAULT, hub.REPOSITORY):
            return cls(DEFAULT, cache.model_key(None))
        if name == CLASSIC:
            return cls(CLASSIC, CLASSIC_KEY)
        folder, reporter = Path(str(name)).expanduser().absolute(), reporter or Reporter()
        if folder.is_dir():
            return cls(str(folder), cache.model_key(cache.fetch(str(folder), reporter)))
        if not (isinstance(name, str) and re.fullmatch(hub.NAME, name)):
            raise SightwordError(
                f"There is no encoder '{name}'. Use {DEFAULT}, {CLASSIC}, a folder that holds a SigLIP model, "
                "or its name on the hub, such as google/siglip2-so400m-patch14-384."
            )
        checkpoint = cache.fetch(name, reporter)
        return cls(f"{name.partition('@')[0]}@{checkpoint.folder.name}", cache.model_key(checkpoint))

    @property
    def is_fast(self) -> bool:
        """Whether it gives up a little quality for speed."""
        return self.key.endswith(FAST)

    @property
    def reads_text(self) -> bool:
        """As the encoder does."""
        return self.name != CLASSIC

    def made_fast(self, fast: bool) -> "EncoderChoice":
        """The same model, `fast` or as it is. The classic encoder has one speed."""
        return replace(self, key=self.key + FAST) if fast and not self.is_fast and self.name != CLASSIC else self

    def __str__(self) -> str:
        return self.name + " --fast" * self.is_fast

    def require(self, asked: "EncoderChoice", index: Path) -> None:
        """Refuse to mix the vectors of two encoders in one index."""
        if asked.key != self.key:
            raise SightwordError(
                f"{index} was made with the encoder {self}, not {asked}. Leave the option out, or use another index."
            )

    def load(self, reporter: Reporter, threads: int, device: str | None = None) -> Encoder:
        """The encoder, fetched and prepared if this is its first use. Calls run on `threads` cores, or on `device`."""
        if self.name == CLASSIC:
            from sightword_engine.encoders.classic import Classic

            if device:
                raise SightwordError("The classic encoder does not run on torch. Leave --device out.")
            return Classic()
        source, key = None if self.name == DEFAULT else self.name, self.key.removesuffix(FAST)
        if device is None:
            tolerance = HASTY if self.is_fast else CAREFUL if key == cache.model_key(None) else EXACT
            return Siglip(cache.prepared_folder(key, source, reporter), threads, tolerance)
        require_device(device)
        from sightword_engine.encoders.siglip.accelerated import AcceleratedSiglip

        folder = cache.prepared_folder(key, source, reporter)
        return AcceleratedSiglip(folder, cache.fetch_exactly(key, source, reporter), device)


def preloaded() -> Encoder | None:
    """The default model, if it is prepared, ready for a query's text. While it is held, other encoders share that."""
    with suppress(Exception):  # the search itself will report it
        if (folder := cache.folder_of(cache.model_key(None))).is_dir():
            encoder = Siglip(folder, query_threads())
            encoder.load_text_tower()
            return encoder
    return None
