"""Keeping an index in sync with its sources."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from watchfiles import Change, awatch

from sightword.server.backend import Backend
from sightword.server.commands import run_command
from sightword_engine.errors import SightwordError
from sightword_engine.store.sources import Source
from sightword_engine.system.reporting import Reporter

LOOK_SECONDS = 3  # between looks for sources that are new, dropped, or back on a mounted drive
QUIET_MILLISECONDS, LONGEST_MILLISECONDS = 300, 5000  # changes are gathered until a pause, or for this long


async def keep_in_sync(backend: Backend) -> None:
    """Until it is cancelled."""
    tasks: dict[Source, asyncio.Task[None]] = {}
    turn = asyncio.Lock()
    try:
        while True:
            with suppress(SightwordError):  # every request reports a broken index
                present = await backend.reading.run(
                    lambda: {source for source in backend.sources() if os.path.exists(source.location)}
                )
                for source in tasks.keys() - present:
                    tasks.pop(source).cancel()
                for source in present - tasks.keys():
                    tasks[source] = asyncio.create_task(_follow(source, backend.index.path, turn))
            await asyncio.sleep(LOOK_SECONDS)
    finally:
        for task in tasks.values():
            task.cancel()
        await asyncio.gather(*tasks.values(), return_exceptions=True)


async def _follow(source: Source, index: Path, turn: asyncio.Lock, *, polling: bool | None = None) -> None:
    """Sync once the watch is set, and then after each change. A file is watched through its folder."""
    root, is_folder, is_behind = Path(source.root).resolve(), source.kind == "folder", True
    own = index.resolve()

    def matters(_: Change, changed: str) -> bool:
        path = Path(changed)
        if not is_folder:
            return path.name == os.path.basename(source.location)
        is_hidden = any(part.startswith(".") for part in path.parts[len(root.parts) :])
        return not is_hidden and not path.is_relative_to(own)

    try:
        async for changes in awatch(
            root,
            watch_filter=matters,
            recursive=is_folder,
            step=QUIET_MILLISECONDS,
            debounce=LONGEST_MILLISECONDS,
            rust_timeout=QUIET_MILLISECONDS,
            yield_on_timeout=True,
            ignore_permission_denied=True,
            force_polling=polling,
            poll_delay_ms=LONGEST_MILLISECONDS,
        ):
            if changes or is_behind:
                is_behind = False
                async with turn:
                    await run_command(index, "index", source.location)
    except (OSError, RuntimeError, ExceptionGroup) as error:  # such as the system's limit on watches
        advice = "Check its permissions, and start again." if polling else "It is polled instead."
        Reporter(visible=True).warn(f"Cannot watch {source} ({error}). {advice}")
        if not polling:
            await _follow(source, index, turn, polling=True)
