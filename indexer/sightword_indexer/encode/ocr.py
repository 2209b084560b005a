"""Reading the text inside pictures, with RapidOCR."""

import threading
from importlib.util import find_spec
from typing import Any

import numpy as np
from PIL import Image

from sightword_engine.errors import SightwordError

SIDE = 640  # the least that a picture is reduced to, either way
MAX_SIDE = 2000
MIN_CONFIDENCE = 0.8

_engines = threading.local()


def require_ocr() -> None:
    """Fail before any work is done."""
    if find_spec("rapidocr") is None:
        raise SightwordError(
            'Reading text in pictures needs the ocr extra: pip install ".[ocr]". Or sync with --no-ocr.'
        )


def read_text_in(image: Image.Image) -> str:
    """A line for each piece of text. A lone character is nearly always a misread shape, and is left out."""
    if not hasattr(_engines, "own"):
        from rapidocr import RapidOCR

        _engines.own = RapidOCR(
            params={"Global.log_level": "critical", "EngineConfig.onnxruntime.intra_op_num_threads": 1}
        )
    image = image.copy()
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    if min(image.size) < 16:
        return ""
    found: Any = _engines.own(np.asarray(image)[..., ::-1])
    lines = zip(getattr(found, "txts", None) or (), getattr(found, "scores", None) or (), strict=False)
    return "\n".join(text for text, score in lines if score >= MIN_CONFIDENCE and len(text.strip()) > 1)
