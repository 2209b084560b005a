"""What tells one SigLIP checkpoint from another, as far as running it goes."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

FILE = "shape.json"


@dataclass(frozen=True)
class Shape:
    """The defaults are those of SigLIP 2 base, patch 16, at 224 pixels."""

    generation: int = 2  # SigLIP 1 has another tokenizer
    side: int = 224
    patch: int = 16
    resample: int = 2  # Pillow's number for the filter
    width: int = 768
    heads: int = 12
    layers: int = 12
    text_width: int = 768
    text_heads: int = 12
    text_layers: int = 12
    tokens: int = 64
    lift: float = 0  # of cosines between texts and pictures

    @classmethod
    def load(cls, prepared: Path) -> "Shape":
        """That of a prepared model."""
        return cls(**json.loads((prepared / FILE).read_bytes())) if (prepared / FILE).exists() else cls()

    def save(self, prepared: Path) -> None:
        """The default needs no file."""
        if self != Shape():
            (prepared / FILE).write_text(json.dumps(asdict(self)))

    @property
    def grid(self) -> int:
        """Patches along a side. The pixels left over are not looked at."""
        return self.side // self.patch

    @property
    def shape_layer(self) -> int:
        """Its tokens cluster into the best region shapes: the fourth of twelve."""
        return round(self.layers * 4 / 12)

    @property
    def look_layer(self) -> int:
        """Its tokens best tell materials apart, such as grass, sky and fur: the fifth of twelve."""
        return round(self.layers * 5 / 12)
