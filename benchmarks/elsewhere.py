"""Photos a second through the whole `index` command: as usual, on a local Dask cluster, and on a torch device."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path

from common import report
from sightword_engine.system.parallel import cores
from timing import SIGHTWORD


def measure(name: str, photos: Path, options: list[str]) -> None:
    """From an empty index, with loading the model and publishing."""
    with tempfile.TemporaryDirectory() as index:
        started = time.perf_counter()
        output = subprocess.check_output([SIGHTWORD, "index", str(photos), "--index", index, "--json", *options])
        seconds = time.perf_counter() - started
    added = json.loads(output)["added"]
    report(f"index {name}, photos a second", added / seconds, f"{added:,} photos")


def main() -> None:
    """The model is prepared before any clock starts."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("photos", type=Path, help="a folder of photos")
    parser.add_argument("--encoder", default="siglip2")
    parser.add_argument("--device", action="append", default=[], help="measure this device too")
    parser.add_argument("--workers", type=int, default=cores(), help="of the local cluster; 0 leaves it out")
    arguments = parser.parse_args()
    encoder = ["--encoder", arguments.encoder]
    with tempfile.TemporaryDirectory() as index:
        subprocess.run([SIGHTWORD, "prepare", "--index", index, *encoder], check=True, stdout=subprocess.DEVNULL)
    measure("as usual", arguments.photos, encoder)
    for device in arguments.device:
        measure(f"--device {device}", arguments.photos, [*encoder, "--device", device])
    if arguments.workers:
        from distributed import LocalCluster

        with LocalCluster(
            n_workers=arguments.workers, threads_per_worker=1, host="127.0.0.1", dashboard_address="127.0.0.1:0"
        ) as cluster:
            options = [*encoder, "--cluster", cluster.scheduler_address]
            measure(f"--cluster of {arguments.workers} local workers", arguments.photos, options)


if __name__ == "__main__":
    main()
