"""The process behind the command. A search is mostly starting and stopping, so both are hurried."""

import gc
import os
import sys
import threading


def main() -> None:
    """Run a command."""
    gc.set_threshold(100_000)  # importing, or listing a large folder, makes many objects and no cycles
    is_search = sys.argv[1:2] == ["search"]
    if is_search:
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "8")  # idle, its threads would spin on the cores that load
        from sightword_engine.encoders import preloaded

        threading.Thread(target=lambda: _held.append(preloaded()), daemon=True).start()
    from sightword import cli

    status = cli.run()
    if is_search:  # unloading the libraries would take a tenth of the time
        sys.stderr.flush()
        os._exit(status)
    sys.exit(status)


_held: list[object] = []

if __name__ == "__main__":
    main()
