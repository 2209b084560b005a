"""Finding what is damaged or missing in an index, and making it again."""

import os
import sqlite3
import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.io.pictures import PictureData
from sightword_engine.store import catalog, encodings, previews, snapshot
from sightword_engine.store.database import copy_rows, damage
from sightword_engine.store.records import Record
from sightword_engine.system.parallel import in_parallel
from sightword_indexer.writer import Writer


def salvage(folder: Path) -> list[str]:
    """Replace each damaged database by what can be read of it, before the stores are opened. Says what it found."""
    findings = []
    for path in (folder / store.FILE for store in (catalog, encodings, previews)):
        if not (path.exists() and (found := damage(path))):
            continue
        draft, aside = path.with_suffix(".draft"), path.with_suffix(".damaged")
        draft.unlink(missing_ok=True)
        try:
            loss = "Its rows were copied" if copy_rows(path, draft) else "What could be read of it was copied"
        except sqlite3.DatabaseError as error:
            draft.unlink(missing_ok=True)
            if path.name == catalog.FILE or isinstance(error, sqlite3.OperationalError):
                raise sqlite3.DatabaseError(f"{path.name}: {found}") from error
            loss = "None of it could be read"
        path.replace(aside)
        if draft.exists():
            draft.replace(path)
        findings.append(f"{path.name} was damaged ({found}). {loss}, and it is kept as {aside.name}")
    return findings


def repair(writer: Writer, *, force: bool) -> list[str]:
    """Encode what lacks an encoding, and rebuild the derived files if any is wrong. Says what it found.

    A picture that can no longer be read is taken out of its document only with `force`.
    """
    unreadable = writer.catalog.delete_unreadable()
    findings = [f"{unreadable:,} documents were damaged in the catalog. Sync or add them again"] * bool(unreadable)
    findings += [*_check_previews(writer), *_check_encodings(writer, force=force)]
    writer.catalog.commit()
    derived = snapshot.damage(writer.publisher.folder) or ([] if findings else list(_disagreements(writer)))
    if findings or derived:
        writer.publisher.refit()
    else:
        writer.publisher.publish()
    return findings + derived


def _check_previews(writer: Writer) -> Iterator[str]:
    def is_lost(digest: str) -> bool:
        with suppress(UnreadableError):
            return not PictureData(writer.previews.get(digest) or b"").pixels(1)
        return True

    uploads = sorted(writer.catalog.uploads())
    lost = {digest for digest, is_so in zip(uploads, in_parallel(is_lost, uploads), strict=True) if is_so}
    for record in writer.catalog.records(writer.catalog.revisions()) if lost else ():
        if not lost.isdisjoint(record.digests):
            yield f"'{record.document.id}' has lost the copy of its picture. Upload it again to see it"
    writer.catalog.drop_uploads(lost)
    writer.previews.delete(lost)


def _check_encodings(writer: Writer, *, force: bool) -> Iterator[str]:
    store, own = writer.publisher.encodings, writer.catalog

    def is_lacking(digest: str) -> bool:
        with suppress(sqlite3.DatabaseError, ValueError, struct.error):
            return not np.isfinite(store.picture(digest).vector).all()
        return True

    def encode(record: Record) -> tuple[Record, list[UnreadableError]]:
        failures = {}
        for number, (picture, digest) in enumerate(zip(record.document.pictures, record.digests, strict=True)):
            try:
                writer.encoder.restore(digest, picture, writer.previews.get(digest))
            except UnreadableError as error:
                failures[number] = error
        record, of_pages = _restore_pages(writer, record.without_pictures(failures))
        return record, [*failures.values(), *of_pages]

    records = own.records(own.revisions(), tagged=False)
    lacking = [record for record in records if any(map(is_lacking, record.all_digests))]
    store.delete([digest for record in lacking for digest in record.all_digests if is_lacking(digest)])
    if lacking:
        yield f"{len(lacking):,} documents lacked the encoding of a picture"
    for record, failures in writer.reporter.track(in_parallel(encode, lacking), "Encoding", len(lacking), "documents"):
        writer.encoder.commit()
        if failures and (origin := own.origin(id := record.document.id)):
            if not (force or (record.file and os.path.isfile(id))):  # the next sync reads such a file anew
                raise SightwordError(
                    f"'{id}' has lost an encoding, and its picture cannot be read ({failures[0]}). "
                    "Mount its drive and check again, or go on without such pictures with: sightword check --force"
                )
            own.put(origin[0], "", "", record)
            yield from (f"'{id}' is left without {failure}. Sync or add it again" for failure in failures)


def _restore_pages(writer: Writer, record: Record) -> tuple[Record, list[UnreadableError]]:
    """The record without the pictures of any pages that cannot be drawn again, and why."""
    from sightword_engine.io.pdf import PdfData

    lost = {n: digest for n, (_, digest) in enumerate(record.pages, 1) if digest}
    lost = {n: digest for n, digest in lost.items() if not writer.encoder.stored_picture(digest)}
    try:
        if lost:
            pdf = PdfData.unchanged(record.document.id, record.checksum)
            for number, digest in lost.items():
                writer.encoder.restore_page(digest, partial(pdf.render, number))
    except UnreadableError as error:
        pages = [page._replace(digest="") if n in lost else page for n, page in enumerate(record.pages, 1)]
        return replace(record, pages=pages), [error]
    return record, []


def _disagreements(writer: Writer) -> Iterator[str]:
    """Between the catalog and derived files that are whole in themselves."""
    with suppress(snapshot.OtherLayoutError):
        current, revisions = snapshot.load(writer.publisher.folder), writer.catalog.revisions()
        published = {
            int(part.segment.revisions[row]): (part.segment, row)
            for part in current.parts
            for row in np.flatnonzero(part.live).tolist()
        }
        differing = len(published.keys() ^ set(revisions.tolist()))
        for revision, record in zip(revisions.tolist(), writer.catalog.records(revisions), strict=True):
            if revision in published:
                segment, row = published[revision]
                differing += (segment.ids.text(row), segment.bodies.text(row)) != (record.document.id, record.to_json())
        if differing or not current.contents.stems_from(writer.catalog):
            yield "The search files did not agree with the catalog"
