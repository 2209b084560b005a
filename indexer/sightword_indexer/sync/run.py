"""Making the catalog agree with a source."""

import os
import time

from sightword_engine.errors import UnreadableError
from sightword_engine.store.marks import Kind, by_name
from sightword_engine.store.records import Record
from sightword_engine.store.reports import Problem, SyncReport
from sightword_engine.store.sources import lies_in
from sightword_indexer.encode.backpressure import Backpressure
from sightword_indexer.marks import removing
from sightword_indexer.marks.following import follow
from sightword_indexer.sources import bind_pages
from sightword_indexer.sources.listing import Listing
from sightword_indexer.sync.losses import doubt_losses, gone_from
from sightword_indexer.writer import Writer

COMMIT_SECONDS = 2
PUBLISH_SECONDS = 30
PUBLISH_SHARE = 0.05  # of a long run may go to publishing
NAMED = 3  # files, where a note is about many

Outcome = tuple[str, Record | None, list[UnreadableError], bool]  # and whether a picture was lost


class Sync:
    """One run over one source. It can be stopped at any moment, and the next one goes on from there."""

    def __init__(self, writer: Writer, listing: Listing) -> None:
        self._writer, self._catalog = writer, writer.catalog
        self._listing, self._source = listing, listing.source
        self._known = {name: stamp for name, stamp in listing.earlier.items() if lies_in(name, listing.part)}
        self._backpressure = Backpressure()
        self._report = SyncReport(ignored=dict(listing.ignored.most_common()))

    def run(self, *, force: bool, restore: bool) -> SyncReport:
        """Add, update and remove. `force` allows the loss of most documents; `restore` undoes `remove`."""
        catalog, listing, report = self._catalog, self._listing, self._report
        if not force:
            doubt_losses(listing, self._known)
        catalog.put_source(self._source, listing.options, listing.state)
        self._apply_marks(restore=restore)
        entries, gone = listing.entries, gone_from(listing, self._known)
        changed = [name for name, entry in entries.items() if self._known.get(name) != entry.stamp]
        report.unchanged, report.removed = len(entries) - len(changed), len(gone)
        for name in changed:
            self._writer.claim(entries[name].id, self._source)
        for id in catalog.ids(self._source, gone):
            catalog.delete(id)
        self._note_links()
        for hint in listing.hints:
            self._note(hint)
        skipped = self._still_skipped()
        self._encode([name for name in changed if name not in skipped])
        report.still_skipped = len(catalog.problem_stamps(self._source)) - len(report.skipped)
        self._note_waiting_tags()
        self._writer.publisher.publish()
        return report

    def _apply_marks(self, *, restore: bool) -> None:
        """Follow the tags and removals to where their files are now, and leave the removed ones out."""
        catalog, listing = self._catalog, self._listing
        before = {(mark.id, mark.waiting) for mark in catalog.marks.of_kind(Kind.REMOVED)}
        follow(listing, catalog, self._writer.encoder)
        if restore:
            removing.restore(listing, catalog)
        removing.tidy(catalog)
        own = [mark for mark in catalog.marks.all() if mark.source == self._source.location]
        removed, tagged = (
            {mark.id.removeprefix(self._source.root) for mark in own if mark.kind == kind and not mark.waiting}
            for kind in (Kind.REMOVED, Kind.TAG)
        )
        anywhere = (mark.id for mark in catalog.marks.of_kind(Kind.REMOVED) if not mark.waiting)
        bind_pages(listing, {id.removeprefix(self._source.root) for id in anywhere if os.path.isabs(id)}, tagged)
        self._report.left_out = sum(listing.entries.pop(name, None) is not None for name in removed)
        listing.passed_over |= removed
        news = [mark for mark in own if mark.kind == Kind.REMOVED and (mark.id, mark.waiting) not in before]
        if ids := [mark.id for mark in news if not mark.waiting]:
            self._note(f"Left out, as removed before under another name: {_some(ids)}. To index them: --restore")
        if ids := [mark.id for mark in news if mark.waiting]:
            self._note(f"Removed before, and now not found: {_some(ids)}. Only an unchanged copy would stay out.")

    def _still_skipped(self) -> set[str]:
        """The entries that failed before and have not changed since. The failures of the listing are filed too."""
        listing, failed = self._listing, self._catalog.problem_stamps(self._source)
        # An entry's further problems are filed under its name, a NUL and a number.
        names = {key: key.partition("\0")[0] for key in failed}
        settled = {
            key
            for key, name in names.items()
            if not (lies_in(name, listing.part) or os.path.isabs(name))
            or ((entry := listing.entries.get(name)) and entry.stamp == failed[key])
        }
        self._catalog.drop_problems(self._source, failed.keys() - settled)
        for failure in listing.failures:
            stamp = ascii(failure.cause)
            self._skip(failure.place, stamp, failure, known=failed.get(failure.place) == stamp)
        return settled

    def _note_links(self) -> None:
        listing = self._listing
        new = [(name, to) for name, to in listing.state.links.items() if listing.before.links.get(name) != to]
        if links := [f"{self._source.root}{name} -> {to}" for name, to in new]:
            self._note(f"Following links out of the source: {_some(links)}. To leave one out: --exclude NAME")

    def _note_waiting_tags(self) -> None:
        waiting = self._catalog.marks.tags(waiting=True)
        self._report.waiting = by_name(mark for mark in waiting if self._listing.covers(mark.source, mark.id))
        for name, ids in self._report.waiting.items():
            self._note(f"The tag {name} is waiting for what is not in the index now: {_some(ids)}.")

    def _note(self, message: str) -> None:
        self._report.notes.append(message)
        self._writer.reporter.note(message)

    def _encode(self, names: list[str]) -> None:
        finished: list[Outcome] = []
        committed = time.monotonic()
        publish_at = committed + PUBLISH_SECONDS
        outcomes = self._writer.encoder.each(self._read, names)
        try:
            for outcome in self._writer.reporter.track(outcomes, "Indexing", len(names), "documents"):
                finished.append(outcome)
                if (now := time.monotonic()) > min(committed + COMMIT_SECONDS, publish_at):
                    self._commit(finished)
                    committed = now
                if now > publish_at:
                    self._writer.publisher.publish(refit_up_to=0)
                    publish_at = now + max(PUBLISH_SECONDS, (time.monotonic() - now) / PUBLISH_SHARE)
        finally:
            outcomes.close()
            self._writer.encoder.commit()
        self._commit(finished)

    def _read(self, name: str) -> Outcome:
        entry, ocr = self._listing.entries[name], self._listing.options.at(name).ocr
        try:
            with self._backpressure.reading(entry) as (document, failures):
                record, more = self._writer.encoder.encode(document, entry.names, ocr=ocr)
            more = [
                UnreadableError(f"{entry.place}: {error.place}", error.cause) if entry.place else error
                for error in more
            ]
            return name, record, failures + more, bool(more)
        except UnreadableError as error:
            return name, None, [error], True

    def _commit(self, finished: list[Outcome]) -> None:
        """Encodings first, so that the catalog never names one that is missing."""
        self._writer.encoder.commit()
        for name, record, failures, is_partial in finished:
            stamp, known = self._listing.entries[name].stamp, name in self._known
            for number, failure in enumerate(failures):
                self._skip(f"{name}\0{number}" if number else name, stamp, failure)
            if record is None or (is_partial and not self._worth_keeping(record)):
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


def _some(names: list[str]) -> str:
    return ", ".join(names[:NAMED]) + f" and {len(names) - NAMED:,} more" * (len(names) > NAMED)
