"""Keeping dependencies from reporting home."""

import os
import sys
from importlib import import_module

SWITCHES = (
    "ORT_DISABLE_TELEMETRY",  # ONNX Runtime, whoever imports it
    "HF_HUB_DISABLE_TELEMETRY",  # huggingface_hub, hf_xet and transformers
)


def switch_off() -> None:
    """A library reads its variable as it is imported, so one that is loaded already is also told directly."""
    os.environ.update(dict.fromkeys(SWITCHES, "1"))
    if "onnxruntime" in sys.modules:
        import_module("onnxruntime").disable_telemetry_events()
    if "huggingface_hub.constants" in sys.modules:
        vars(import_module("huggingface_hub.constants"))["HF_HUB_DISABLE_TELEMETRY"] = True
