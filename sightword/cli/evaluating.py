"""The commands that measure and tune retrieval."""

import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from sightword.cli.options import (
    AsJson,
    IndexFolder,
    Only,
    Top,
    Where,
    is_given,
    open_index,
    parse_where,
    print_json,
    refuse_together,
)
from sightword.defaults import DEPTH, MEASURES, WORST
from sightword_engine.system.reporting import printable

Queries = Annotated[Path | None, typer.Argument(metavar="[QUERIES]", help="Rows with id, and text, image or both.")]
Judgements = Annotated[Path | None, typer.Argument(metavar="[QRELS]", help="Judgements, in TREC or BEIR form.")]


def evaluate(
    context: typer.Context,
    queries: Queries = None,
    qrels: Judgements = None,
    measure: Annotated[list[str] | None, typer.Option(metavar="NAME", help="An ir_measures name: P@5.")] = None,
    compare: Annotated[bool, typer.Option("--compare", help="Also score each signal, and rank fusion.")] = False,
    run: Annotated[list[Path] | None, typer.Option(metavar="FILE", help="Also score this TREC run.")] = None,
    worst: Annotated[int, typer.Option(min=0, metavar="N", help="List the N worst queries.")] = WORST,
    top: Top = DEPTH,
    where: Where = None,
    only: Only = None,
    as_json: AsJson = False,
    details: Annotated[bool, typer.Option("--details", help="Print JSON with intervals and breakdowns.")] = False,
    markdown: Annotated[bool, typer.Option("--markdown", help="Print Markdown.")] = False,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page with plots and pictures.")
    ] = None,
    folder: IndexFolder = None,
) -> None:
    """Measure search against judgements or, with no files, by the collection's own captions and tags.

    Example: sightword eval queries.jsonl qrels.txt --compare --html report.html
    """
    from sightword import evaluation

    is_detailed = details or compare or run
    refuse_together({"--markdown": markdown, "--details" if details else "--json": as_json or details})
    refuse_together({"--worst": is_given(context, "worst"), "--json alone": as_json and not (is_detailed or html)})
    if html:
        evaluation.require_free(html)
    index, measures = open_index(folder), measure or MEASURES
    if queries and qrels:
        report = evaluation.assess(
            index,
            evaluation.read_queries(queries),
            evaluation.read_qrels(qrels),
            measures,
            compare=compare,
            runs={name: evaluation.read_run(path) for name, path in _named(run or [], evaluation.BUILT_IN).items()},
            worst=worst,
            top=top,
            where=parse_where(where),
            only=only,
        )
    elif queries or run or where:
        raise typer.BadParameter("give both files, or else no file, --run or --where", param_hint="QUERIES QRELS")
    else:
        report = evaluation.hold_out(index, measures, compare=compare, worst=worst, top=top, only=only)
    if html:
        evaluation.write_html(report, html)
    if markdown:
        print(evaluation.as_markdown(report))
        return
    if as_json or details:
        for row in report.json_rows() if is_detailed else [report.means]:
            print_json(row)
    else:
        print(evaluation.as_text(report))
    _tell(report.notes)


def tune(
    context: typer.Context,
    queries: Queries = None,
    qrels: Judgements = None,
    measure: Annotated[str, typer.Option(metavar="NAME", help="The measure that must rise.")] = MEASURES[0],
    where: Where = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Measure the gain, and keep nothing.")] = False,
    reset: Annotated[bool, typer.Option("--reset", help="Go back to the shipped weights.")] = False,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Tune the ranking to your judgements. The result is kept only if it does better on held-out queries.

    Example: sightword tune queries.jsonl qrels.txt
    """
    from sightword import evaluation

    if reset and not (queries or dry_run or where or as_json or is_given(context, "measure")):
        was_tuned = evaluation.reset_tuning(open_index(folder))
        _tell(["Search uses the shipped weights again." if was_tuned else "This index was not tuned."])
        return
    if reset or not (queries and qrels):
        raise typer.BadParameter("give both files, or else --reset alone", param_hint="QUERIES QRELS")
    asked, judgements = evaluation.read_queries(queries), evaluation.read_qrels(qrels)
    tuning = evaluation.tune(open_index(folder), asked, judgements, measure, dry_run=dry_run, where=parse_where(where))
    _tell(tuning.notes)
    if as_json:
        print_json(asdict(tuning))
        return
    gain = tuning.gain
    print(f"{tuning.measure} over {tuning.queries:,} queries")
    print(f"shipped weights         {tuning.shipped:.4f}")
    print(f"tuned, cross-validated  {tuning.tuned:.4f}")
    print(f"gain                   {gain.mean:+.4f}  (95% interval {gain.low:+.3f} to {gain.high:+.3f})")
    if tuning.kept:
        print("Kept: search now uses the tuned weights. To go back: sightword tune --reset")
    else:
        reason = "the gain may be luck" if gain.mean > 0 else "it is no better"
        reason = "this was a dry run" if tuning.better else reason
        print(f"Not kept, since {reason}. The index is unchanged.")


def _named(paths: list[Path], taken: Iterable[str]) -> dict[str, Path]:
    """Each goes by its file's name or, where that is taken, by its whole path."""
    names = [*taken, *(path.name for path in paths)]
    return {path.name if names.count(path.name) == 1 else str(path.absolute()): path for path in paths}


def _tell(notes: Iterable[str]) -> None:
    for note in notes:
        print(printable(note), file=sys.stderr)
