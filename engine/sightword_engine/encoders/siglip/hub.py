"""Downloading checkpoints from huggingface.co."""

import errno
from pathlib import Path

from sightword_engine.encoders.siglip.checkpoint import CONFIG, PREPROCESSOR, SHARDS, TOKENIZERS, WEIGHTS, Checkpoint
from sightword_engine.errors import SightwordError
from sightword_engine.system.reporting import Reporter

REPOSITORY = "google/siglip2-base-patch16-224"
REVISION = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2"
NAME = r"\w[\w.-]*/\w[\w.-]*(@[\w.-]+)?"  # owner/model, perhaps @revision
ANSWERS = {
    401: "as for a model that is private or does not exist. Check the name and HF_TOKEN",
    403: "access is refused. Check that HF_TOKEN may read the model, and that no proxy blocks it",
    404: "there is no such model, revision or file. Check the name",
}


def download_default(reporter: Reporter) -> Checkpoint:
    """The default model, at its pinned revision."""
    download_file(REPOSITORY, REVISION, reporter, WEIGHTS, size=" (1.5 GB)")
    return Checkpoint(download_file(REPOSITORY, REVISION, reporter, "tokenizer.model").parent)


def download(name: str, reporter: Reporter) -> Checkpoint:
    """Any other. Its folder is named after the commit, which all of its files come from."""
    repository, _, revision = name.partition("@")
    checkpoint = Checkpoint(download_file(repository, revision or "main", reporter, CONFIG).parent)
    checkpoint.require_siglip(name)
    commit = checkpoint.folder.name
    for names in ([PREPROCESSOR], list(TOKENIZERS), [WEIGHTS, SHARDS]):
        download_file(repository, commit, reporter, *names)
    for shard in checkpoint.weight_names():
        download_file(repository, commit, reporter, shard)
    return checkpoint


def download_file(
    repository: str, revision: str, reporter: Reporter, *names: str, size: str = "", option: str = "--encoder"
) -> Path:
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
        except Exception as error:  # network, hub and disk errors share no class
            errors.append(error)
    raise SightwordError(
        f"Cannot download {names[0]} of {repository}: {_explained(errors[0])}, "
        f"or name a folder that holds the model with {option}."
    ) from errors[0]


def _explained(error: BaseException) -> str:
    """The cause and the next step. The client wraps most causes in advice to check the connection."""
    from huggingface_hub.errors import HfHubHTTPError, LocalEntryNotFoundError, OfflineModeIsEnabled

    if isinstance(error, LocalEntryNotFoundError):
        error = error.__cause__ or error
    if isinstance(error, OfflineModeIsEnabled):
        return "HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE forbids it. Unset that"
    if isinstance(error, HfHubHTTPError):
        status = error.response.status_code
        return f"{error.response.url.host} answers {status}, {ANSWERS.get(status, 'a failure. Try again later')}"
    cause = (str(error) or repr(error)).splitlines()[0].rstrip(".")
    is_local = isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS)
    return f"{cause}. " + ("Check the free space and permissions of HF_HOME" if is_local else "Check the connection")
