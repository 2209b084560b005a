"""Search pictures and text with words, pictures or both."""

from importlib import import_module
from typing import TYPE_CHECKING

import sightword_engine  # noqa: F401 - it switches telemetry off, before the host program imports more

if TYPE_CHECKING:
    from sightword.public import *  # noqa: F403
else:  # on first use, so that the command can start to load its model before anything else

    def __getattr__(name):
        if (name == "__all__" or name[0].isupper()) and hasattr(public := import_module("sightword.public"), name):
            return getattr(public, name)
        raise AttributeError(f"module 'sightword' has no attribute '{name}'")

    def __dir__():
        return [*globals(), *__getattr__("__all__")]
