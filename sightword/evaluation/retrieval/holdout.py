"""Measuring search with no judgements: the collection's own words are hidden, and then searched for."""

import math
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from sightword.defaults import DEPTH, MEASURES, WORST
from sightword.evaluation.io.trec import run_id
from sightword.evaluation.report.findings import DEFAULT, Report
from sightword.evaluation.report.tables import counted
from sightword.evaluation.retrieval.assess import report_on
from sightword.evaluation.retrieval.measures import parse_measures
from sightword.evaluation.retrieval.significance import interval
from sightword.evaluation.retrieval.trials import Trial
from sightword.evaluation.retrieval.withholding import JUDGED_FOR_TAGS, Split, withhold
from sightword.index import Index
from sightword.resources import Resources
from sightword_engine.arrays import Array, sample
from sightword_engine.errors import SightwordError, storage_errors
from sightword_engine.store.encodings import passage_digest, text_digest
from sightword_engine.store.records import Record
from sightword_engine.store.segments.units import Division
from sightword_engine.store.snapshot import Snapshot
from sightword_engine.store.sources import ADDED
from sightword_engine.text.passages import captions
from sightword_query.request.options import completed
from sightword_query.request.query import Query

MAX_DOCUMENTS = 5000
FEW_QUERIES = 30
VERDICTS = ((0.9, "very well"), (0.75, "well"), (0.5, "fairly well"), (0, "poorly"))  # by the share found in the top 10
ASKED_BY = {
    "caption": ("a picture by its caption", "the picture"),
    "tag": ("pictures by a tag", "a picture with that tag"),
    "passage": ("a text by its title or a sentence", "the text"),
}


def hold_out(
    index: Index,
    measures: Sequence[str] = MEASURES,
    *,
    compare: bool = False,
    worst: int = WORST,
    top: int = DEPTH,
    only: str | None = None,
) -> Report:
    """How well search finds documents by words that were hidden from it. The index is only read.

    Every model is fitted anew in a temporary index that never sees those words. No picture is opened.
    """
    parsed, options = parse_measures(measures), completed({"top": top, "only": only})
    snapshot = index.resources.context().snapshot
    split = withhold(*_drawn(snapshot))
    if not split.questions:
        raise SightwordError(
            "This collection has too few captions, tags or titles to hold out. Give more pictures tags or captions "
            "and index them, or judge a few queries and run: sightword eval QUERIES QRELS"
        )
    among_tagged = options | {"where": {JUDGED_FOR_TAGS: True}}
    trials = [
        Trial(
            f"{question.kind}-{number}",
            Query(question.text),
            question.kind,
            among_tagged if question.kind == "tag" else options,
            dict.fromkeys(map(run_id, question.answers), 1),
        )
        for number, question in enumerate(split.questions, 1)
    ]
    with _temporary_index(index.resources, snapshot, split.records) as resources:
        report = report_on(resources, trials, parsed, compare=compare, worst=worst)
    findings = _findings(split, report.systems[DEFAULT].best_ranks)
    return replace(report, summary=[_method(split), *findings], notes=[*_caveats(split, len(snapshot)), *report.notes])


def _drawn(snapshot: Snapshot) -> tuple[list[Record], list[Array]]:
    """All documents or, of a large collection, a sample that favours those with words. With their pictures' vectors."""
    places = [(part.segment, row) for part in snapshot.parts for row in np.flatnonzero(part.live).tolist()]
    kinds = np.array([segment.kinds[row] for segment, row in places])
    chosen = np.empty(0, int)
    for wanted, share in ((kinds == 3, 0.5), (kinds == 2, 0.75), (kinds >= 0, 1)):
        pool = np.setdiff1d(np.flatnonzero(wanted), chosen)
        chosen = np.union1d(chosen, pool[sample(len(pool), int(share * MAX_DOCUMENTS) - len(chosen))])
    drawn = [
        (segment.record(row), segment.pictures.of_document(row)) for segment, row in map(places.__getitem__, chosen)
    ]
    drawn.sort(key=lambda pair: pair[0].document.id)
    return [record for record, _ in drawn], [vectors for _, vectors in drawn]


@contextmanager
def _temporary_index(source: Resources, snapshot: Snapshot, records: list[Record]) -> Iterator[Resources]:
    """It borrows encodings, each of which depends on one picture or passage alone, and nothing else."""
    texts = [caption for record in records for caption in captions(record.text)]
    texts += snapshot.models.words.vocabulary.spellings.texts() if snapshot.models.words else []
    digests = [*(digest for record in records for digest in record.all_digests), *map(text_digest, texts)]
    if reader := snapshot.contents.reader:
        digests += [passage_digest(text, reader.key) for record in records for text in Division(record).texts]
    with source.encodings() as stored:
        borrowed = {digest: data for digest in digests if (data := stored.get(digest))}
    with storage_errors(Path(tempfile.gettempdir())), tempfile.TemporaryDirectory(prefix="sightword-") as folder:
        resources = Resources(Path(folder), source.choice(), source.reporter, text_model=reader)
        try:
            with resources.writer() as writer:
                writer.publisher.encodings.put(borrowed)
                for record in records:
                    writer.catalog.put(ADDED, record.document.id, "", record)
                writer.catalog.commit()
                writer.publisher.refit(read=reader is not None)
            yield resources
        finally:
            resources.release()


def _method(split: Split) -> str:
    hidden = [f"all the words of {counted(split.pictures, 'picture')}"] * bool(split.pictures)
    hidden += [f"the title or a sentence of {counted(split.texts, 'text')}"] * bool(split.texts)
    return (
        f"Sightword hid {' and '.join(hidden)} in a temporary index of {counted(len(split.records), 'document')}, "
        "and searched for those words."
    )


def _findings(split: Split, best_ranks: Array) -> Iterator[str]:
    kinds = np.array([question.kind for question in split.questions])
    for kind, (task, answer) in ASKED_BY.items():
        if not len(ranks := best_ranks[kinds == kind]):
            continue
        tagged = sum(JUDGED_FOR_TAGS in record.document.fields for record in split.records)
        pool = tagged if kind == "tag" else len(split.records)
        depth = min(10, math.ceil(pool / 10))  # among a few documents, the top 10 would be no test
        share, (low, high) = np.mean(ranks <= depth), np.clip(interval(1.0 * (ranks <= depth)), 0, 1)
        verdict = next(words for least, words in VERDICTS if share >= least)
        opening = f"works {verdict}" if len(ranks) >= FEW_QUERIES else "has too few queries for a verdict"
        first = f", and first for {np.mean(ranks == 1):.0%}" if depth > 1 else ""
        yield (
            f"Finding {task} {opening}: {answer} came {f'in the top {depth}' if depth > 1 else 'first'} of {pool:,} "
            f"for {share:.0%} of {counted(len(ranks), 'query', 'queries')} (likely {low:.0%} to {high:.0%}){first}."
        )


def _caveats(split: Split, size: int) -> Iterator[str]:
    yield "Only the document that had the words counts as right, so a hit that also fits them counts as wrong."
    if split.copies:
        yield f"Left out, for repeating a held-out picture or its words: {counted(split.copies, 'document')}."
    if size > MAX_DOCUMENTS:
        yield f"This is a sample of your {size:,} documents. Among them all, a given one is harder to find."
