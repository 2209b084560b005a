"""Long work that the server leaves to a command."""

import asyncio
import os
import sys
from contextlib import suppress
from pathlib import Path

NICENESS = 5  # of writing, which then gets a quarter of a core that a search wants too


async def run_command(index: Path, *arguments: str) -> None:
    """In a process of its own, which takes neither the interpreter nor memory from searches. Cancelling stops it."""
    command = "-P", "-m", "sightword", *arguments, "--index", str(index)
    process = await asyncio.create_subprocess_exec(sys.executable, *command, stdout=2)
    give_way(process.pid)
    try:
        await process.wait()
    finally:
        if process.returncode is None:
            process.terminate()
            await process.wait()


def give_way(task: int) -> None:
    """Lower the priority of a process or a thread, and of the threads that it starts. Only Linux can."""
    if sys.platform == "linux":
        with suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, task, os.getpriority(os.PRIO_PROCESS, task) + NICENESS)
