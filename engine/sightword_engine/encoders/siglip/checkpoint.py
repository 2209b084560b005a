"""A SigLIP checkpoint as transformers saves it, read without transformers."""

import hashlib
import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sightword_engine.encoders.siglip.shape import Shape
from sightword_engine.errors import SightwordError

CONFIG, PREPROCESSOR = "config.json", "preprocessor_config.json"
WEIGHTS, SHARDS = "model.safetensors", "model.safetensors.index.json"
TOKENIZERS = {"tokenizer.model": 2, "spiece.model": 1}  # and the generation that has each
SUPPORTED = "Use a SigLIP or SigLIP 2 checkpoint of fixed resolution, such as google/siglip2-so400m-patch14-384."
# What transformers assumes where a config is silent.
ASSUMED = {
    "hidden_size": 768,
    "num_attention_heads": 12,
    "num_hidden_layers": 12,
    "image_size": 224,
    "patch_size": 16,
    "max_position_embeddings": 64,
}
# What the towers are written for.
REQUIRED = {
    "hidden_act": "gelu_pytorch_tanh",
    "layer_norm_eps": 1e-6,
    "image_mean": [0.5] * 3,
    "image_std": [0.5] * 3,
}


@dataclass(frozen=True)
class Checkpoint:
    """A folder of model files. One without a config has the default shape."""

    folder: Path

    def require_siglip(self, name: str) -> None:
        """Refuse another family of models. This needs only the config, so it can precede a long download."""
        config = self._settings(CONFIG)
        if (family := config.get("model_type", "siglip")) != "siglip":
            kind = "NaFlex model, of variable resolution" if family == "siglip2" else f"model of the family '{family}'"
            raise SightwordError(f"{name} is a {kind}, which Sightword cannot run. {SUPPORTED}")
        for part in (self._tower("vision"), self._tower("text"), self._settings(PREPROCESSOR)):
            for setting, value in REQUIRED.items():
                if part.get(setting, value) != value:
                    raise SightwordError(f"{name} sets {setting} to {part[setting]}, not {value}. {SUPPORTED}")

    def shape(self) -> Shape:
        """From the configs."""
        vision, text = ASSUMED | self._tower("vision"), ASSUMED | self._tower("text")
        generation = TOKENIZERS[self.tokenizer().name]
        return Shape(
            generation=generation,
            side=vision["image_size"],
            patch=vision["patch_size"],
            resample=self._settings(PREPROCESSOR).get("resample", 3 if generation == 1 else 2),
            width=vision["hidden_size"],
            heads=vision["num_attention_heads"],
            layers=vision["num_hidden_layers"],
            text_width=text["hidden_size"],
            text_heads=text["num_attention_heads"],
            text_layers=text["num_hidden_layers"],
            tokens=text["max_position_embeddings"],
        )

    def weight_names(self) -> list[str]:
        """One file, or its shards."""
        shards = {} if (self.folder / WEIGHTS).is_file() else self._settings(SHARDS).get("weight_map", {})
        return sorted({Path(name).name for name in shards.values()}) or [WEIGHTS]

    def weights(self) -> list[Path]:
        """The files of the weights."""
        return [self._file(name) for name in self.weight_names()]

    def tokenizer(self) -> Path:
        """The SentencePiece model."""
        return self._file(*TOKENIZERS)

    def digest(self) -> str:
        """The SHA-256 of the weights, end to end."""
        digest = hashlib.sha256()
        for path in self.weights():
            with open(path, "rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()

    def _file(self, *names: str) -> Path:
        for name in names:
            if (self.folder / name).is_file():
                return self.folder / name
        raise SightwordError(f"{self.folder} has no {' or '.join(names)}. Name a folder with all of the model's files.")

    def _tower(self, name: str) -> dict[str, Any]:
        return self._settings(CONFIG).get(f"{name}_config") or {}

    def _settings(self, name: str) -> dict[str, Any]:
        try:
            return dict(json.loads((self.folder / name).read_bytes()))
        except FileNotFoundError:
            return {}
        except (OSError, ValueError, TypeError) as error:
            raise SightwordError(f"Cannot read {self.folder / name}: {error}. Download it again.") from error
