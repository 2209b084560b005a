"""Timing commands and calls. Linux only."""

import json
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from statistics import median
from typing import Any

import psutil

SIGHTWORD = str(Path(sys.executable).with_name("sightword"))
Command = list[str | Path]


def timed(*command: str | Path, folder: Path | None = None) -> tuple[float, float]:
    """Seconds, and the peak of resident megabytes."""
    report = subprocess.run(
        ["/usr/bin/time", "--format=%e %M", *command], cwd=folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    if report.returncode:
        raise SystemExit(f"Failed: {json.dumps(list(map(str, command)))}\n{report.stderr.decode()}")
    seconds, kilobytes = map(float, report.stderr.split()[-2:])
    return seconds, kilobytes / 1024


def timed_with_children(*command: str | Path) -> tuple[float, float]:
    """The same, with the memory of all its processes together, looked at five times a second."""
    started, process, peak = time.perf_counter(), psutil.Popen(command, stdout=subprocess.DEVNULL), 0
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(one.memory_info().rss for one in [process, *process.children(recursive=True)]))
        time.sleep(0.2)
    if process.returncode:
        raise SystemExit(f"Failed: {command}")
    return time.perf_counter() - started, peak / 2**20


def commands_in_turn(commands: Mapping[str, Command], runs: int, folder: Path | None = None) -> dict[str, list[float]]:
    """The median seconds and megabytes of each. They take turns, since a machine's speed drifts."""
    rounds = [{name: timed(*command, folder=folder) for name, command in commands.items()} for _ in range(runs)]
    return {name: list(map(median, zip(*(own[name] for own in rounds), strict=True))) for name in commands}


def calls_in_turn(calls: Mapping[str, Callable[[Any], object]], items: Iterable[Any]) -> dict[str, list[float]]:
    """The milliseconds that each takes for each item."""
    times: dict[str, list[float]] = {name: [] for name in calls}
    for item in items:
        for name, call in calls.items():
            started = time.perf_counter()
            call(item)
            times[name].append(1000 * (time.perf_counter() - started))
    return times
