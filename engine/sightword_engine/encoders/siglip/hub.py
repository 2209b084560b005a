"""Downloading checkpoints from huggingface.co."""

from pathlib import Path

from sightword_engine.encoders.siglip.checkpoint import CONFIG, PREPROCESSOR, SHARDS, TOKENIZERS, WEIGHTS, Checkpoint
from sightword_engine.errors import SightwordError
from sightword_engine.reporting import Reporter

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
NAME = r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?"  # owner/model, perhaps @revision


def download_default(reporter: Reporter) -> Checkpoint:
    """The default model, at its pinned revision."""
    _download(REPOSITORY, REVISION, reporter, WEIGHTS, size=" (1.5 GB)")
    return Checkpoint(_download(REPOSITORY, REVISION, reporter, "tokenizer.model").parent)


def download(name: str, reporter: Reporter) -> Checkpoint:
    """Any other. Its folder is named after the commit, which all of its files come from."""
    repository, _, revision = name.partition("@")
    checkpoint = Checkpoint(_download(repository, revision or "main", reporter, CONFIG).parent)
    checkpoint.require_siglip(name)
    commit = checkpoint.folder.name
    for names in ([PREPROCESSOR], list(TOKENIZERS), [WEIGHTS, SHARDS]):
        _download(repository, commit, reporter, *names)
    for shard in checkpoint.weight_names():
        _download(repository, commit, reporter, shard)
    return checkpoint


def _download(repository: str, revision: str, reporter: Reporter, *names: str, size: str = "") -> Path:
    """The first of these files that the repository has."""
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    for name in names:
        if isinstance(cached := try_to_load_from_cache(repository, name, revision=revision), str):
            return Path(cached)
    if WEIGHTS in names:
        reporter.note(f"Downloading {repository}{size} from huggingface.co. This happens once.")
    errors = []
    for name in names:
        try:
            return Path(hf_hub_download(repository, name, revision=revision, tqdm_class=reporter.bar_class()))
        except Exception as error:  # network, hub and disk errors all have the same remedies
            errors.append(error)
    raise SightwordError(
        f"Cannot download {names[0]} of {repository}: {(str(errors[0]) or repr(errors[0])).splitlines()[0]} "
        "Check the name, the connection and the free space, or name a folder that holds the model with --encoder."
    ) from errors[0]
