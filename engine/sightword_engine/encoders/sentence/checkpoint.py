"""A BERT checkpoint as sentence-transformers saves it, read without that library."""

import hashlib
import json
import os
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from sightword_engine.encoders.sentence.runtime import MAX_TOKENS, Settings
from sightword_engine.encoders.sentence.tokenizer import TOKENIZER
from sightword_engine.encoders.siglip.checkpoint import CONFIG, WEIGHTS
from sightword_engine.encoders.siglip.hub import download_file
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.system.reporting import Reporter

Json = TypeVar("Json", dict[str, Any], list[Any])

RECIPE = 1  # raise it if new vectors could no longer stand beside stored ones
MODULES, POOLING, PROMPTS = "modules.json", "1_Pooling/config.json", "config_sentence_transformers.json"
SUPPORTED = "Use a sentence-transformers model of the BERT family, such as sentence-transformers/all-MiniLM-L12-v2."
# What the graph is written for.
REQUIRED = {"model_type": "bert", "hidden_act": "gelu", "position_embedding_type": "absolute"}
KNOWN_MODULES = {"Transformer", "Pooling", "Normalize"}
POOLINGS = {"mean_tokens": "mean", "mean": "mean", "cls_token": "cls", "cls": "cls"}
E5_PROMPTS = {"query": "query: ", "passage": "passage: "}  # only its model cards give them


@dataclass(frozen=True)
class Checkpoint:
    """A folder of model files."""

    name: str  # the folder, or owner/model@commit on the hub
    folder: Path

    @classmethod
    def fetch(cls, name: str, reporter: Reporter) -> "Checkpoint":
        """The files, downloaded if need be. What cannot be run is refused before its weights are downloaded."""
        if os.path.isabs(name):
            return cls(name, Path(name))

        def download(file: str, revision: str) -> Path:
            return download_file(repository, revision, reporter, file, option="--text-model")

        repository, _, revision = name.partition("@")
        folder = download(CONFIG, revision or "main").parent  # named after the commit
        checkpoint = cls(f"{repository}@{folder.name}", folder)
        checkpoint.config()
        for file in (POOLING, MODULES):
            download(file, folder.name)
        with suppress(SightwordError):  # many have none
            download(PROMPTS, folder.name)
        checkpoint.settings()
        for file in (TOKENIZER, WEIGHTS):
            download(file, folder.name)
        return checkpoint

    def key(self) -> str:
        """Names all that decides the vectors."""
        digest = hashlib.sha256(json.dumps(self.settings()).encode())
        for name in (TOKENIZER, WEIGHTS):
            with storage_errors(self.folder), open(self.file(name), "rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return f"bert-{digest.hexdigest()[:12]}-{RECIPE}"

    def config(self) -> dict[str, Any]:
        """The transformer's config, if it is BERT's."""
        self.file(CONFIG)
        config: dict[str, Any] = self._json(CONFIG, {})
        for setting, value in REQUIRED.items():
            if config.get(setting, value) != value:
                raise self._refusal(f"its {setting} is '{config[setting]}', not '{value}'")
        return config

    def settings(self) -> Settings:
        """From the configs."""
        config = self.config()
        try:
            if others := {module["type"].rpartition(".")[2] for module in self._json(MODULES, [])} - KNOWN_MODULES:
                raise self._refusal(f"it has a {min(others)} module")
            is_e5 = re.search(r"\be5-", Path(self.name).name)
            prompts = self._json(PROMPTS, {}).get("prompts") or {}
            prompts = E5_PROMPTS if is_e5 and not any(prompts.values()) else prompts
            return Settings(
                width=int(config["hidden_size"]),
                heads=int(config["num_attention_heads"]),
                layers=int(config["num_hidden_layers"]),
                tokens=min(int(config["max_position_embeddings"]), MAX_TOKENS),
                epsilon=float(config.get("layer_norm_eps", 1e-12)),
                pooling=self._pooling(),
                query_prefix=prompts.get("query") or "",
                passage_prefix=prompts.get("document") or prompts.get("passage") or "",
            )
        except (AttributeError, KeyError, TypeError, ValueError) as error:
            raise self._refusal(f"a setting is missing or malformed ({error})") from error

    def file(self, name: str) -> Path:
        """One that must be there."""
        if not (self.folder / name).is_file():
            raise SightwordError(f"{self.folder} has no {name}. Name a folder with all of the model's files.")
        return self.folder / name

    def _pooling(self) -> str:
        self.file(POOLING)
        config: dict[str, Any] = self._json(POOLING, {})
        flags = [key.removeprefix("pooling_mode_") for key in config if key.startswith("pooling_mode_") and config[key]]
        if (mode := str(config.get("pooling_mode") or " and ".join(flags))) not in POOLINGS:
            raise self._refusal(f"it pools by '{mode}', not by the mean or the first token")
        return POOLINGS[mode]

    def _refusal(self, cause: str) -> SightwordError:
        return SightwordError(f"Sightword cannot run {self.name}: {cause}. {SUPPORTED}")

    def _json(self, name: str, default: Json) -> Json:
        try:
            return type(default)(json.loads((self.folder / name).read_bytes()))
        except FileNotFoundError:
            return default
        except (OSError, ValueError, TypeError) as error:
            raise SightwordError(f"Cannot read {self.folder / name}: {error}. Download it again.") from error
