"""What runs on the machines of a cluster."""

import threading
from importlib.metadata import version
from typing import NamedTuple

from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.devices import require_device
from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.io.pictures import PictureData
from sightword_engine.system.reporting import Reporter
from sightword_indexer.encode.jobs import Jobs, Passage
from sightword_indexer.encode.ocr import require_ocr


class Order(NamedTuple):
    """How to encode. It goes with every job, so a worker that joins late needs nothing else."""

    release: str
    choice: EncoderChoice
    device: str | None


_loaded: dict[Order, Jobs] = {}
_loading = threading.Lock()


def release() -> str:
    """The version of Sightword here."""
    return version("sightword")


def objection(wanted_release: str, device: str | None) -> str | None:
    """Why this machine cannot take part, if it cannot."""
    if release() != wanted_release:
        return f"It has Sightword {release()}, not {wanted_release}. Install the same version everywhere."
    try:
        if device is not None:
            require_device(device)
    except SightwordError as error:
        return str(error)
    return None


def work(order: Order, job: str, content: PictureData | str | Passage) -> bytes | SightwordError | None:
    """The result of a method of `Jobs`; None for a picture that cannot be read; or what is wrong with this worker."""
    from distributed import get_worker

    try:
        if job == "ocr_text":
            require_ocr()
        encoding: bytes = getattr(_jobs(order), job)(content)
    except UnreadableError:
        return None
    except SightwordError as error:
        return SightwordError(f"The worker {get_worker().address} cannot encode. {error}")
    return encoding


def _jobs(order: Order) -> Jobs:
    with _loading:
        if order not in _loaded:
            if reason := objection(order.release, order.device):
                raise SightwordError(reason)
            _loaded[order] = Jobs(order.choice.load(Reporter(), 1, order.device))
        return _loaded[order]
