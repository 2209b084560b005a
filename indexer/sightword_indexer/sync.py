"""Making the catalog agree with a source."""

import time

from sightword_engine.errors import UnreadableError
from sightword_engine.parallel import in_parallel
from sightword_engine.store.records import Record
from sightword_engine.store.reports import Problem, SyncReport
from sightword_indexer.admission import Admission
from sightword_indexer.sources.listing import Listing
from sightword_indexer.survey import gone_from, removed_by_the_user
from sightword_indexer.writer import Writer

COMMIT_SECONDS = 2
PUBLISH_SECONDS = 30
PUBLISH_SHARE = 0.05  # of a long run may go to publishing

Outcome = tuple[str, Record | None, list[UnreadableError]]


class Sync:
    """One run over one source. It can be stopped at any moment, and the next one goes on from there."""

    def __init__(self, writer: Writer, listing: Listing) -> None:
        self._writer, self._catalog = writer, writer.catalog
        self._listing, self._source = listing, listing.source
        if listing.moved_from:
            writer.move(listing.moved_from, listing.source)
            writer.reporter.note(f"{listing.moved_from} has moved to {listing.source}.")
        self._known = self._catalog.stamps(self._source)
        self._admission = Admission()
        self._report = SyncReport(ignored=dict(listing.ignored.most_common()))

    def run(self, *, force: bool, restore: bool) -> SyncReport:
        """Add, update and remove. `force` allows the loss of most documents; `restore` undoes `remove`."""
        catalog, source, entries = self._catalog, self._source, self._listing.entries
        gone = gone_from(self._listing, self._known, force=force)
        catalog.put_source(source, self._listing.options)
        if restore:
            catalog.forget_removals(source)
        removed, failed = removed_by_the_user(self._listing, catalog.removals(source)), catalog.problem_stamps(source)
        # An entry's further problems are filed under its name, a NUL and a number.
        settled = {
            name
            for name, stamp in failed.items()
            if (entry := entries.get(name.partition("\0")[0])) and entry.stamp == stamp
        }
        changed = [name for name, entry in entries.items() if self._known.get(name) != entry.stamp]
        self._report.unchanged = len(entries) - len(changed)
        changed = [name for name in changed if name not in removed and name not in settled]
        for name in changed:
            self._writer.claim(entries[name].id, source)

        catalog.drop_problems(source, failed.keys() - settled)
        for hint in self._listing.hints:
            self._writer.reporter.note(hint)
        for failure in self._listing.failures:
            stamp = ascii(failure.cause)
            self._skip(failure.place, stamp, failure, known=failed.get(failure.place) == stamp)
        catalog.drop(source, gone)
        self._report.removed = len(gone)
        self._encode(changed)
        self._report.still_skipped = len(catalog.problem_stamps(source)) - len(self._report.skipped)
        self._writer.publisher.publish()
        return self._report

    def _encode(self, names: list[str]) -> None:
        finished: list[Outcome] = []
        committed = time.monotonic()
        publish_at = committed + PUBLISH_SECONDS
        try:
            outcomes = in_parallel(self._read, names, self._writer.encoder.at_once)
            for outcome in self._writer.reporter.track(outcomes, "Indexing", len(names), "documents"):
                finished.append(outcome)
                if (now := time.monotonic()) > min(committed + COMMIT_SECONDS, publish_at):
                    self._commit(finished)
                    committed = now
                if now > publish_at:
                    self._writer.publisher.publish(refit_up_to=0)
                    publish_at = now + max(PUBLISH_SECONDS, (time.monotonic() - now) / PUBLISH_SHARE)
        finally:
            self._writer.encoder.commit()
        self._commit(finished)

    def _read(self, name: str) -> Outcome:
        entry = self._listing.entries[name]
        try:
            with self._admission.reading(entry) as (document, failures):
                record, more = self._writer.encoder.encode(document, entry.names, ocr=self._listing.options.ocr)
            more = [
                UnreadableError(f"{entry.place}: {error.place}", error.cause) if entry.place else error
                for error in more
            ]
            return name, record, failures + more
        except UnreadableError as error:
            return name, None, [error]

    def _commit(self, finished: list[Outcome]) -> None:
        """Encodings first, so that the catalog never names one that is missing."""
        self._writer.encoder.commit()
        for name, record, failures in finished:
            stamp, known = self._listing.entries[name].stamp, name in self._known
            for number, failure in enumerate(failures):
                self._skip(f"{name}\0{number}" if number else name, stamp, failure)
            if record is None or (failures and not self._worth_keeping(record)):
                continue
            if not self._catalog.put(self._source, name, stamp, record):
                self._report.unchanged += 1
            elif known:
                self._report.updated += 1
            else:
                self._report.added += 1
        self._catalog.commit()
        finished.clear()

    def _worth_keeping(self, partial: Record) -> bool:
        """A document that lacks a picture is used, unless nothing is left or its earlier version has more."""
        earlier = self._catalog.get(partial.document.id)
        return bool(partial.text or partial.digests) and (not earlier or len(earlier.digests) <= len(partial.digests))

    def _skip(self, name: str, stamp: str, failure: UnreadableError, *, known: bool = False) -> None:
        problem = Problem(failure.place, failure.cause)
        self._catalog.put_problem(self._source, name, stamp, problem)
        if not known:
            self._report.skipped.append(problem)
            self._writer.reporter.warn(f"Skipped {failure}")
