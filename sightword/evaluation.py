"""Measuring retrieval: queries, judgements, runs and scores."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any
from urllib.parse import quote

from sightword.index import Index
from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.files import read_text
from sightword_engine.rows import MAX_FILE_BYTES, read_rows, resolve_path, split_row
from sightword_query.hits import Hit
from sightword_query.options import Query

DEPTH = 1000
QUERY_KEYS = ("id", "_id", "text", "image")
MEASURES = ("nDCG@10", "AP", "RR", "P@10", "R@1", "R@10", "R@100")
AWKWARD_IN_ID = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udc7f\udd00-\udfff]")

Qrels = dict[str, dict[str, int]]


def read_queries(path: str | os.PathLike[str]) -> dict[str, Query]:
    """Queries by id, from JSON Lines with `id` and `text`, `image` or both."""
    queries: dict[str, Query] = {}
    for place, row in read_rows(os.fspath(path), QUERY_KEYS):
        if isinstance(row, UnreadableError):
            raise row
        known = split_row(row, QUERY_KEYS)[0]
        id, text, image = known.get("id", known.get("_id")), known.get("text"), known.get("image") or []
        images = image if isinstance(image, list) else [image]
        if not isinstance(id, str | int) or not str(id).strip() or (text is None and not images):
            raise UnreadableError(place, 'a query needs an "id", and "text", "image" or both')
        if isinstance(text, list | dict) or not all(isinstance(picture, str) for picture in images):
            raise UnreadableError(place, '"text" must be text and "image" a path')
        if str(id).strip() in queries:
            raise UnreadableError(place, f"the id '{id}' is used twice; give each query its own")
        pictures = [resolve_path(picture, os.path.dirname(os.path.abspath(path))) for picture in images]
        if missing := [picture for picture in pictures if not os.path.isfile(picture)]:
            raise UnreadableError(place, f"there is no picture {missing[0]}; paths are relative to this file")
        queries[str(id).strip()] = Query(None if text is None else str(text), pictures or None)
    if not queries:
        raise UnreadableError(path, 'it has no queries; write one on each line: {"id": "1", "text": "a dog"}')
    return queries


def read_qrels(path: str | os.PathLike[str]) -> Qrels:
    """Judgements, as TREC's `query 0 document grade` or BEIR's `query document grade` under a header."""
    qrels: Qrels = {}
    columns = 0
    for number, line in enumerate(map(str.strip, read_text(os.fspath(path), MAX_FILE_BYTES).split("\n")), 1):
        separator = next(
            (mark for mark in "\t,;" if line.count(mark) > 1 and (mark == "\t" or len(line.split()) < 4)), None
        )
        cells, place = [cell.strip().strip('"') for cell in line.split(separator)], f"{path}, line {number}"
        is_heading = not qrels and not any(character.isdigit() for character in "".join(cells[1:]))
        if not any(cells) or cells[0].startswith("#") or is_heading:
            continue
        columns = columns or len(cells)
        grade = re.fullmatch(r"([-+]?\d{1,9})(\.0*)?", cells[-1])
        lacks_grade = len(cells) == 3 and not separator and cells[1] in ("0", "Q0")
        if not grade or len(cells) != columns or columns not in (3, 4) or lacks_grade:
            raise UnreadableError(place, "write it as: query-id 0 document-id grade")
        if qrels.setdefault(run_id(cells[0]), {}).setdefault(run_id(cells[-2]), int(grade[1])) != int(grade[1]):
            raise UnreadableError(place, f"'{cells[-2]}' has another grade further up; keep one")
    if not qrels:
        raise UnreadableError(path, "it has no judgements; write one on each line: query-id 0 document-id grade")
    return qrels


def run_id(id: str) -> str:
    """An id as a run spells it: whitespace and control characters are percent-encoded."""
    return AWKWARD_IN_ID.sub(lambda match: quote(match[0], errors="surrogatepass"), id)


def trec_lines(query_id: str, hits: Iterable[Hit]) -> Iterator[str]:
    """One query's part of a TREC run."""
    query_id = run_id(query_id)
    return (f"{query_id} Q0 {run_id(hit.id)} {rank} {hit.score!r} sightword\n" for rank, hit in enumerate(hits, 1))


def evaluate(
    index: Index,
    queries: Mapping[str, Query],
    qrels: Qrels,
    measures: Sequence[str] = MEASURES,
    *,
    top: int = DEPTH,
    **options: Any,
) -> dict[str, float]:
    """The mean of each ir_measures measure over the judged queries. One that finds nothing scores 0.

    `options` are those of `Index.search`.
    """
    import ir_measures

    try:
        parsed = [ir_measures.parse_measure(name) for name in measures]
        judged = {run_id(id): query for id, query in queries.items() if run_id(id) in qrels}
        evaluator = ir_measures.evaluator(parsed, {_ascii(id): _ascii_keys(qrels[id]) for id in judged})
    except (ValueError, NameError, SyntaxError, AssertionError, TypeError) as error:
        raise SightwordError(f"Cannot measure that ({error}). Use ir_measures names, such as nDCG@10.") from error
    if not judged:
        raise SightwordError("None of the queries has a judgement. Check that both files use the same query ids.")
    found = index.search_many(list(judged.values()), top, **options)
    run = {
        _ascii(id): {_ascii(run_id(hit.id)): hit.score for hit in hits} for id, hits in zip(judged, found, strict=True)
    }
    means = evaluator.calc_aggregate(run)
    return {str(measure): float(means[measure]) for measure in parsed}


def _ascii(id: str) -> str:
    """trec_eval cannot take the stray bytes that a file name may have."""
    return id if id.isascii() else ascii(id)


def _ascii_keys(grades: dict[str, int]) -> dict[str, int]:
    return {_ascii(id): grade for id, grade in grades.items()}
