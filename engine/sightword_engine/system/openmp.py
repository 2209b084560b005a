"""FAISS in one process with torch."""

import os
import platform
import sys
from typing import Any


def load_faiss() -> Any:
    """The module, for use on this thread.

    On macOS each of the two brings its own OpenMP. The second to start ends the process unless it is allowed, and
    their pools of threads crash each other, so beside torch FAISS starts none.
    """
    import faiss

    if "torch" in sys.modules and platform.system() == "Darwin":
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
        faiss.omp_set_num_threads(1)
    return faiss
