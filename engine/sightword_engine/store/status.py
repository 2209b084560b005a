"""Taking stock of an index."""

import os
from pathlib import Path

import numpy as np

from sightword_engine.store.catalog import FORMAT, Catalog
from sightword_engine.store.marks import Kind, by_name
from sightword_engine.store.reports import Status
from sightword_engine.store.snapshot import Snapshot


def status_of(folder: Path, catalog: Catalog, current: Snapshot) -> Status:
    """What it holds, and what it leaves out."""
    kinds = sum((np.bincount(part.segment.kinds[part.live], minlength=4) for part in current.parts), np.zeros(4, int))
    sources, removals = catalog.known_sources(), catalog.marks.of_kind(Kind.REMOVED)
    named = [(source.root + one.name, one) for source in sources for one in catalog.state(source).excluded]
    found = {one.inode for _, one in named if not one.is_lost}
    return Status(
        path=str(folder),
        documents=len(catalog),
        searchable=len(current),
        kinds=dict(zip(("picture", "text", "both"), kinds[1:].tolist(), strict=True)),
        sources={str(source): count for source, count in catalog.sources().items()},
        skipped=catalog.problems(),
        encoder=str(catalog.encoder()),
        text_model=str(current.contents.reader or "") or None,
        awaits_reading=bool(kinds[2:].any()) and current.contents.awaits_reading(catalog),
        format=FORMAT,
        bytes=sum(path.stat().st_size for pattern in ("*.sqlite", "*/*.safetensors") for path in folder.glob(pattern)),
        missing=[source.location for source in sources if not os.path.exists(source.location)],
        excluded={
            source.root + part if part else source.location: [glob for glob in globs if glob]
            for source in sources
            for part, globs in catalog.options(source).globs.items()
            if any(globs)
        },
        moved_excludes={path: one.glob for path, one in named if one.has_moved and not one.is_lost},
        lost_excludes=[path for path, one in named if one.inode not in found and not os.path.lexists(path)],
        links={source.root + name: to for source in sources for name, to in catalog.state(source).links.items()},
        removed=[mark.id for mark in removals if not mark.waiting],
        lost_removals=[mark.id for mark in removals if mark.waiting],
        waiting=by_name(catalog.marks.tags(waiting=True)),
    )
