"""The torch devices that an encoder can run on."""

import re
from importlib.util import find_spec

from sightword_engine.errors import SightwordError


def require_device(device: str) -> None:
    """Fail before any work is done."""
    if not (named := re.fullmatch(r"cpu|mps|cuda(?::(0|[1-9]\d*))?", device)):
        raise SightwordError(f"There is no device '{device}'. Use cuda, cuda:N, mps or cpu.")
    if not (find_spec("torch") and find_spec("transformers")):
        raise SightwordError('--device needs the torch extra: pip install ".[torch]". Or leave --device out.')
    import torch

    present = torch.backends.mps.is_available() if device == "mps" else int(named[1] or 0) < torch.cuda.device_count()
    if device != "cpu" and not present:
        raise SightwordError(
            f"PyTorch {torch.__version__} finds no device {device} here. "
            "Check the driver and that this build of PyTorch supports it, or leave --device out."
        )
