"""TREC's files: judgements and runs."""

import math
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote, unquote

import numpy as np

from sightword_engine.errors import UnreadableError
from sightword_engine.io.files import read_text
from sightword_engine.io.rows import MAX_FILE_BYTES
from sightword_query.results.hits import Hit

AWKWARD_IN_ID = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udc7f\udd00-\udfff]")
PERCENT = re.compile(r"%(?=(?:25)*([0-9A-F]{2}(?:%[0-9A-F]{2}){0,2}))")  # and the character that it would stand for
QRELS_LINE = "query-id 0 document-id grade"
RUN_LINE = "query-id Q0 document-id rank score name"
MAX_GRADE = 10**9
HEADINGS = (  # of the query, the document and the value, the surest first
    "queryid qid topicid topic query",
    "corpusid documentid docid docno document doc",
    "relevance grade rel label judgement judgment score",
)

Layout = tuple[int, ...]  # the columns of the query, the document and the value
Qrels = dict[str, dict[str, int]]  # for each query, each judged document's grade
Run = dict[str, dict[str, float]]  # for each query, each found document's score


def read_qrels(path: str | os.PathLike[str]) -> Qrels:
    """Judgements, as TREC's `query 0 document grade` or BEIR's `query document grade` under a header."""
    qrels: Qrels = {}
    for place, query, document, grade in _entries(path, QRELS_LINE, {4: (0, 2, 3), 3: (0, 1, 2)}):
        if not grade.is_integer() or abs(grade) > MAX_GRADE:
            raise UnreadableError(place, f"the grade is {grade:g}; use small whole numbers, with 0 for not relevant")
        if qrels.setdefault(query, {}).setdefault(document, int(grade)) != grade:
            raise UnreadableError(place, f"'{document}' has another grade further up; keep one")
    if not qrels:
        raise UnreadableError(path, f"it has no judgements; write one on each line: {QRELS_LINE}")
    return qrels


def read_run(path: str | os.PathLike[str]) -> Run:
    """Another system's hits, as `query Q0 document rank score name`. As in trec_eval, the scores give the order."""
    run: Run = {}
    for place, query, document, score in _entries(path, RUN_LINE, {6: (0, 2, 4)}):
        if run.setdefault(query, {}).setdefault(sys.intern(document), score) != score:
            raise UnreadableError(place, f"'{document}' has another score further up; keep one")
    if not run:
        raise UnreadableError(path, f"it has no hits; write one on each line: {RUN_LINE}")
    return run


def run_id(id: str) -> str:
    """An id as a run spells it. Whitespace and control characters are percent-encoded, as is a % that reads so."""
    return spelled(PERCENT.sub(lambda match: "%25" if AWKWARD_IN_ID.match(unquote(f"%{match[1]}")) else "%", id))


def spelled(written: str) -> str:
    """The `run_id` that judgements or a run mean. They may have encoded it already."""
    return AWKWARD_IN_ID.sub(lambda match: quote(match[0], errors="surrogatepass"), written)


def id_bytes(spelled_id: str) -> bytes:
    """What trec_eval compares to break a tie: the later id comes first."""
    return spelled_id.encode(errors="surrogateescape")


def in_rank_order(scores: Mapping[str, float]) -> list[str]:
    """One query's documents, spelled as in a run, in trec_eval's order. It keeps scores in single precision."""
    ids = list(map(spelled, scores))
    with np.errstate(over="ignore"):
        rounded = np.array(list(scores.values()), "f4").tolist()
    return [id for *_, id in sorted(zip(rounded, map(id_bytes, ids), ids, strict=True), reverse=True)]


def trec_lines(query_id: str, hits: Iterable[Hit]) -> Iterator[str]:
    """One query's part of a TREC run."""
    query_id = run_id(query_id)
    return (f"{query_id} Q0 {run_id(hit.id)} {rank} {hit.score!r} sightword\n" for rank, hit in enumerate(hits, 1))


def _entries(
    path: str | os.PathLike[str], form: str, layouts: Mapping[int, Layout]
) -> Iterator[tuple[str, str, str, float]]:
    """The place, query, document and value of each line. Without a header, the first line's width gives the layout."""
    layout, width, started = None, 0, False
    for number, line in enumerate(map(str.strip, read_text(os.fspath(path), MAX_FILE_BYTES).split("\n")), 1):
        cells, separator = _cells(line, spaced_width=max(layouts))
        if not any(cells) or cells[0].startswith("#"):
            continue
        if not started:
            if named := _named_layout(cells):
                layout, width = named, len(cells)
            if named or not any(character.isdigit() for character in "".join(cells[1:])):  # a header, or a title
                continue
            if len(cells) > width:  # than any header
                lacks_grade = len(cells) == 3 and not separator and cells[1] in ("0", "Q0")
                layout, width = None if lacks_grade else layouts.get(len(cells)), len(cells)
            started = True
        place = f"{path}, line {number}"
        if not layout or not max(layout) < len(cells) <= width:
            raise UnreadableError(place, f"a column is missing or extra; write it as: {form}, with no space in an id")
        query, document, written = (cells[column] for column in layout)
        if not (query and document):
            raise UnreadableError(place, f"an id is missing; write it as: {form}")
        if math.isnan(value := _number(written)):
            raise UnreadableError(place, f"'{written}' is not a number such as 1 or 0.5; write it as: {form}")
        yield place, spelled(query), spelled(document), value


def _cells(line: str, spaced_width: int) -> tuple[list[str], str | None]:
    """And their separator, if that is not just space."""
    cells, separator = line.split(), None
    if line.count("\t") > 1:
        separator = "\t"
    elif len(cells) < spaced_width or cells[0].endswith((",", ";")):
        separator = next((mark for mark in ";," if line.count(mark) > 1), None)
    if separator or '"' in line:
        cells = [cell.strip().strip('"') for cell in line.split(separator)]
    return cells, separator


def _named_layout(cells: list[str]) -> Layout | None:
    names = [re.sub(r"[-_ ]", "", cell.lower()) for cell in cells]
    found = [next((names.index(name) for name in known.split() if name in names), -1) for known in HEADINGS]
    return None if -1 in found else tuple(found)


def _number(written: str) -> float:
    try:
        return float(written)
    except ValueError:
        return math.nan
