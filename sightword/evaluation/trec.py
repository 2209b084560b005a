"""TREC's files: judgements and runs."""

import math
import os
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from urllib.parse import quote

import numpy as np

from sightword_engine.errors import UnreadableError
from sightword_engine.files import read_text
from sightword_engine.rows import MAX_FILE_BYTES
from sightword_query.hits import Hit

AWKWARD_IN_ID = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udc7f\udd00-\udfff]")
QRELS_LINE = "query-id 0 document-id grade"
RUN_LINE = "query-id Q0 document-id rank score name"

Qrels = dict[str, dict[str, int]]  # for each query, each judged document's grade
Run = dict[str, dict[str, float]]  # for each query, each found document's score


def read_qrels(path: str | os.PathLike[str]) -> Qrels:
    """Judgements, as TREC's `query 0 document grade` or BEIR's `query document grade` under a header."""
    qrels: Qrels = {}
    columns = 0
    for number, cells, separator in _lines(path, spaced_width=4):
        columns = columns or len(cells)
        grade = re.fullmatch(r"([-+]?\d{1,9})(\.0*)?", cells[-1])
        lacks_grade = len(cells) == 3 and not separator and cells[1] in ("0", "Q0")
        if not grade or len(cells) != columns or columns not in (3, 4) or lacks_grade or not (cells[0] and cells[-2]):
            raise UnreadableError(f"{path}, line {number}", f"write it as: {QRELS_LINE}")
        if qrels.setdefault(run_id(cells[0]), {}).setdefault(run_id(cells[-2]), int(grade[1])) != int(grade[1]):
            raise UnreadableError(f"{path}, line {number}", f"'{cells[-2]}' has another grade further up; keep one")
    if not qrels:
        raise UnreadableError(path, f"it has no judgements; write one on each line: {QRELS_LINE}")
    return qrels


def read_run(path: str | os.PathLike[str]) -> Run:
    """Another system's hits, as `query Q0 document rank score name`. As in trec_eval, the scores give the order."""
    run: Run = {}
    for number, cells, _ in _lines(path, spaced_width=6):
        try:
            query, _, document, _, written, _ = cells
            if math.isnan(score := float(written)):
                raise ValueError(written)
        except ValueError as error:
            advice = f"write it as: {RUN_LINE}, with a score such as 0.5 and no spaces within an id"
            raise UnreadableError(f"{path}, line {number}", advice) from error
        if run.setdefault(run_id(query), {}).setdefault(sys.intern(run_id(document)), score) != score:
            raise UnreadableError(f"{path}, line {number}", f"'{document}' has another score further up; keep one")
    if not run:
        raise UnreadableError(path, f"it has no hits; write one on each line: {RUN_LINE}")
    return run


def run_id(id: str) -> str:
    """An id as a run spells it: whitespace and control characters are percent-encoded."""
    return AWKWARD_IN_ID.sub(lambda match: quote(match[0], errors="surrogatepass"), id)


def id_bytes(spelled_id: str) -> bytes:
    """What trec_eval compares to break a tie: the later id comes first."""
    return spelled_id.encode(errors="surrogateescape")


def in_rank_order(scores: Mapping[str, float]) -> list[str]:
    """One query's documents, spelled as in a run, in trec_eval's order. It keeps scores in single precision."""
    ids = list(map(run_id, scores))
    with np.errstate(over="ignore"):
        rounded = np.array(list(scores.values()), "f4").tolist()
    return [id for *_, id in sorted(zip(rounded, map(id_bytes, ids), ids, strict=True), reverse=True)]


def trec_lines(query_id: str, hits: Iterable[Hit]) -> Iterator[str]:
    """One query's part of a TREC run."""
    query_id = run_id(query_id)
    return (f"{query_id} Q0 {run_id(hit.id)} {rank} {hit.score!r} sightword\n" for rank, hit in enumerate(hits, 1))


def _lines(path: str | os.PathLike[str], spaced_width: int) -> Iterator[tuple[int, list[str], str | None]]:
    """The number, cells and separator of each line that is not blank, a comment or a heading."""
    started = False
    for number, line in enumerate(map(str.strip, read_text(os.fspath(path), MAX_FILE_BYTES).split("\n")), 1):
        cells, separator = line.split(), None
        if line.count("\t") > 1:
            separator = "\t"
        elif len(cells) < spaced_width or cells[0].endswith((",", ";")):
            separator = next((mark for mark in ";," if line.count(mark) > 1), None)
        if separator or '"' in line:
            cells = [cell.strip().strip('"') for cell in line.split(separator)]
        is_heading = not started and not any(character.isdigit() for character in "".join(cells[1:]))
        if any(cells) and not cells[0].startswith("#") and not is_heading:
            started = True
            yield number, cells, separator
