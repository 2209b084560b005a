"""Text models, chosen by name."""

import re
from dataclasses import dataclass
from pathlib import Path

from sightword_engine.encoders.sentence.checkpoint import Checkpoint
from sightword_engine.encoders.sentence.runtime import TextModel
from sightword_engine.encoders.siglip import hub
from sightword_engine.errors import SightwordError
from sightword_engine.io.files import cache_folder
from sightword_engine.system.reporting import Reporter

GRAPHS = 1  # raise it with any change to the prepared files


@dataclass(frozen=True)
class TextModelChoice:
    """What an index records of its text model. Two choices with one key give vectors that can stand side by side."""

    name: str  # the folder of a checkpoint, or owner/model@commit on the hub
    key: str

    @classmethod
    def named(cls, name: "str | Path | TextModelChoice", reporter: Reporter | None = None) -> "TextModelChoice":
        """The model that a user asks for. One that is not built in is downloaded now, as its files make its key."""
        if isinstance(name, TextModelChoice):
            return name
        for alias, choice in BUILT_IN.items():
            if name in (alias, choice.name, choice.name.partition("@")[0]):
                return choice
        if (folder := Path(name).expanduser().absolute()).is_dir():
            name = str(folder)
        elif not (isinstance(name, str) and re.fullmatch(hub.NAME, name)):
            raise SightwordError(
                f"There is no text model '{name}'. Use {', '.join(BUILT_IN)}, a folder that holds a "
                "sentence-transformers model, or its name on the hub, such as intfloat/e5-small-v2."
            )
        checkpoint = Checkpoint.fetch(name, reporter or Reporter())
        return cls(checkpoint.name, checkpoint.key())

    @property
    def folder(self) -> Path:
        """Where the model is once it has been prepared."""
        return cache_folder() / f"{self.key}-graphs-{GRAPHS}"

    def __str__(self) -> str:
        return next((alias for alias, choice in BUILT_IN.items() if choice == self), self.name)

    def load(self, reporter: Reporter, threads: int) -> TextModel:
        """The model, fetched and prepared if this is its first use. Calls run on `threads` cores."""
        if not self.folder.is_dir():
            from sightword_engine.encoders.preparing import prepare_once

            prepare_once(self.folder, lambda draft: self._prepare(draft, reporter))
        return TextModel(self.folder, threads)

    def _prepare(self, target: Path, reporter: Reporter) -> None:
        from sightword_engine.encoders.sentence.prepare import prepare

        checkpoint = Checkpoint.fetch(self.name, reporter)
        if checkpoint.key() != self.key:
            raise SightwordError(
                f"This index needs the text model {self.key}, and {self.name} is another. "
                "Bring the model back, or make a new index."
            )
        reporter.note(f"Preparing the text model in {self.folder}. This happens once.")
        prepare(checkpoint, target)


ENGLISH = TextModelChoice(
    "sentence-transformers/all-MiniLM-L6-v2@1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "bert-dc8385f84e22-1"
)
MULTILINGUAL = TextModelChoice(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2@e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "bert-ff30291a293f-1",
)
BUILT_IN = {"english": ENGLISH, "multilingual": MULTILINGUAL}
