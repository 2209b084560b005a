"""The commands that measure."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from sightword import evaluation
from sightword.cli.options import AsJson, IndexFolder, Only, Top, Where, open_index, parse_where, print_json
from sightword.cli.searching import QueriesFile


def evaluate(
    queries: QueriesFile,
    qrels: Annotated[Path, typer.Argument(metavar="QRELS", help="Judgements, in TREC or BEIR form.")],
    measure: Annotated[list[str] | None, typer.Option(metavar="NAME", help="An ir_measures name: P@5.")] = None,
    top: Top = evaluation.DEPTH,
    where: Where = None,
    only: Only = None,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Measure retrieval against judgements.

    Example: sightword eval queries.jsonl qrels.txt --measure nDCG@10
    """
    asked, judgements = evaluation.read_queries(queries), evaluation.read_qrels(qrels)
    scores = evaluation.evaluate(
        open_index(folder),
        asked,
        judgements,
        measure or evaluation.MEASURES,
        top=top,
        where=parse_where(where),
        only=only,
    )
    ids = set(map(evaluation.run_id, asked))
    if ids != judgements.keys():
        both = len(ids & judgements.keys())
        print(
            f"Scored the {both} queries in both files, of {len(ids)} asked and {len(judgements)} judged.",
            file=sys.stderr,
        )
    if as_json:
        print_json(scores)
    else:
        for name, value in scores.items():
            print(f"{name:<10} {value:.4f}")
