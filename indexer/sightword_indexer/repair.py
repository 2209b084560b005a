"""Finding what is damaged or missing in an index, and making it again."""

import sqlite3
from contextlib import closing
from pathlib import Path

from sightword_engine.errors import SightwordError
from sightword_engine.parallel import in_parallel
from sightword_engine.store import catalog, encodings, generation
from sightword_engine.store.database import connect
from sightword_indexer.writer import Writer


def set_aside_damaged_encodings(folder: Path) -> list[str]:
    """Before the stores are opened. The catalog cannot be made again, so its damage is an error."""
    if damage := _damage(folder / catalog.FILE):
        raise sqlite3.DatabaseError(f"{catalog.FILE}: {damage}")
    path = folder / encodings.FILE
    if path.exists() and (damage := _damage(path)):
        path.replace(path.with_suffix(".damaged"))
        return [f"{encodings.FILE} was damaged ({damage}), and is kept as {path.with_suffix('.damaged').name}"]
    return []


def repair(writer: Writer, *, force: bool) -> list[str]:
    """Encode what lacks an encoding, and rebuild the derived files if any is wrong. Says what it found.

    A picture that can no longer be read is taken out of its document only with `force`.
    """
    own, publisher = writer.catalog, writer.publisher
    records = own.records(own.revisions(), tagged=False)
    lacking = [record for record in records if not all(map(publisher.encodings.get, record.digests))]
    findings = [f"{len(lacking):,} documents lacked the encoding of a picture"] * bool(lacking)
    encoded = in_parallel(lambda record: writer.encoder.encode(record.document, record.names), lacking)
    for record, failures in writer.reporter.track(encoded, "Encoding", len(lacking), "documents"):
        writer.encoder.commit()
        if failures and not force:
            raise SightwordError(
                f"'{record.document.id}' has lost an encoding, and its picture cannot be read ({failures[0]}). "
                "Mount its drive and check again, or go on without such pictures with: sightword check --force"
            )
        own.replace(record)
        findings += [f"'{record.document.id}' is left without {failure}. Sync or add it again" for failure in failures]
    own.commit()
    findings += generation.damage(publisher.folder)
    if findings:
        publisher.refit()
    else:
        publisher.publish(refit_up_to=0)
    return findings


def _damage(path: Path) -> str:
    try:
        with closing(connect(path)) as database:
            (verdict,) = database.execute("PRAGMA integrity_check(1)").fetchone()
    except sqlite3.OperationalError:
        raise
    except sqlite3.DatabaseError as error:
        return str(error)
    return "" if verdict == "ok" else " ".join(verdict.split())
