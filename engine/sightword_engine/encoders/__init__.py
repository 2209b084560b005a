"""Encoders, chosen by name."""

from dataclasses import dataclass
from pathlib import Path

from sightword_engine.encoders.base import Encoder
from sightword_engine.encoders.siglip import cache
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.errors import SightwordError
from sightword_engine.reporting import Reporter

DEFAULT = "siglip2"
CLASSIC, CLASSIC_KEY = "classic", "classic-1"  # the number rises whenever the features change


@dataclass(frozen=True)
class EncoderChoice:
    """What an index records of its encoder. Two choices with one key give the same encodings."""

    name: str  # a built-in name, or the folder of a checkpoint
    key: str

    @classmethod
    def named(cls, name: str | Path | None) -> "EncoderChoice":
        """The encoder that a user asks for."""
        if name in (None, DEFAULT, cache.REPOSITORY):
            return cls(DEFAULT, cache.model_key(None))
        if name == CLASSIC:
            return cls(CLASSIC, CLASSIC_KEY)
        folder = Path(str(name)).expanduser().absolute()
        if not folder.is_dir():
            raise SightwordError(
                f"There is no encoder '{name}'. Use {DEFAULT}, {CLASSIC} or a folder that holds the model."
            )
        return cls(str(folder), cache.model_key(folder))

    def require(self, asked: "EncoderChoice", index: Path) -> None:
        """Refuse to mix the vectors of two encoders in one index."""
        if asked.key != self.key:
            raise SightwordError(
                f"{index} was made with the encoder {self.name}, not {asked.name}. "
                "Leave the encoder out, or use another index."
            )

    def load(self, reporter: Reporter, threads: int) -> Encoder:
        """The encoder, fetched and prepared if this is its first use. Each call runs on `threads` cores."""
        if self.name == CLASSIC:
            from sightword_engine.encoders.classic import Classic

            return Classic()
        checkpoint = None if self.name == DEFAULT else Path(self.name)
        return Siglip(cache.prepared_folder(self.key, checkpoint, reporter), threads)
