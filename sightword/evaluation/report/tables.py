"""A report as tables, for the terminal and for Markdown."""

import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from sightword.evaluation.report.findings import (
    DEFAULT,
    SIGNIFICANT,
    Estimate,
    Failure,
    Group,
    Reliability,
    Report,
    System,
)
from sightword_engine.system.reporting import printable

QUERY_WIDTH = 70
MARKDOWN_SYNTAX = re.compile(r"[\\`*_\[\]<>|&~$#]|:(?=//)|(?<=www)\.")


@dataclass(frozen=True)
class Table:
    """Plain text, the header first. Columns hold figures, except for those that are `worded`."""

    title: str
    rows: list[list[str]]
    footnote: str = ""
    worded: tuple[int, ...] = (0,)


def figure_tables(report: Report) -> Iterator[Table]:
    """The scores, the tests, the breakdowns and the reliability."""
    title = counted(len(report.queries), "query", "queries")
    if len(report.systems) == 1:
        scores = report.systems[DEFAULT].scores.items()
        rows = [[measure, f"{score.mean:.4f}", _span(score)] for measure, score in scores]
        yield Table(title, [["measure", "mean", "95% interval"], *rows])
    else:
        yield _comparison(report, title)
        yield _tests(report)
    yield from _breakdown(report, "kind of query", lambda system: system.by_query_kind)
    yield from _breakdown(report, "kind of relevant document", lambda system: system.by_document_kind)
    if report.reliability:
        yield _reliability(report.reliability)


def as_text(report: Report) -> str:
    """For a terminal. The notes are left to the caller."""
    blocks = [list(map(printable, report.summary))]
    for table in _all_tables(report):
        lines = ("  ".join(row).rstrip() for row in _padded(table, printable))
        blocks.append([table.title, *lines, table.footnote])
    return _joined(blocks)


def as_markdown(report: Report) -> str:
    """GitHub's Markdown."""
    blocks = [[_escaped(paragraph)] for paragraph in (*report.summary, *report.notes)]
    for table in _all_tables(report):
        header, *rows = _padded(table, _escaped)
        rule = ["-" * max(len(cell) - 1, 2) + "-:"[column not in table.worded] for column, cell in enumerate(header)]
        lines = [f"| {' | '.join(row)} |" for row in (header, rule, *rows)]
        blocks += [[f"### {table.title}"], lines, [_escaped(table.footnote)]]
    return _joined(blocks)


def counted(count: int, one: str, many: str = "") -> str:
    """As in "1 tag" and "2,000 tags"."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def shortened(text: str, width: int) -> str:
    """On one line of at most `width` characters."""
    line = " ".join(text.split())
    return line if len(line) <= width else f"{line[: width - 1]}…"


def _all_tables(report: Report) -> Iterator[Table]:
    yield from figure_tables(report)
    if report.worst:
        rows = [[one.id, f"{one.score:.3f}", str(one.first_relevant or "none"), _asked(one)] for one in report.worst]
        yield Table("Worst queries", [["id", report.main_measure, "first relevant", "query"], *rows], worded=(0, 3))


def _comparison(report: Report, title: str) -> Table:
    def cell(system: System, measure: str) -> str:
        difference = system.differences.get(measure)
        mark = "▲▼"[difference.mean < 0] if difference and difference.p < SIGNIFICANT else " "
        return f"{system.scores[measure].mean:.4f}{mark}"

    rows = [[name, *(cell(system, measure) for measure in report.means)] for name, system in report.systems.items()]
    footnote = f"▲ better or ▼ worse than the default: p < {SIGNIFICANT} in a paired t-test with Holm's correction."
    return Table(title, [["system", *(f"{measure} " for measure in report.means)], *rows], footnote)


def _tests(report: Report) -> Table:
    measure = report.main_measure
    rows = [["system", measure, "95% interval", "difference", "95% interval", "p", "wins", "losses"]]
    for name, system in report.systems.items():
        tested = [""] * 5
        if change := system.differences.get(measure):
            p = "<0.001" if change.p < 0.001 else f"{change.p:.3f}"
            tested = [f"{change.mean:+.4f}", _span(change, "+"), p, f"{change.wins:,}", f"{change.losses:,}"]
        rows.append([name, f"{system.scores[measure].mean:.4f}", _span(system.scores[measure]), *tested])
    return Table("Against the default", rows)


def _breakdown(report: Report, by: str, groups_of: Callable[[System], dict[str, Group]]) -> Iterator[Table]:
    """With one system, every measure; with several, the first."""
    groups, measure = groups_of(report.systems[DEFAULT]), report.main_measure
    if len(groups) < 2:
        return
    if len(report.systems) == 1:
        rows = [
            [kind, f"{group.queries:,}", *(f"{mean:.4f}" for mean in group.means.values())]
            for kind, group in groups.items()
        ]
        yield Table(f"By {by}", [["kind", "queries", *report.means], *rows])
    else:
        rows = [
            [name, *(f"{group.means[measure]:.4f}" for group in groups_of(system).values())]
            for name, system in report.systems.items()
        ]
        header = ["system", *(f"{kind} ({group.queries:,})" for kind, group in groups.items())]
        yield Table(f"{measure} by {by}", [header, *rows])


def _reliability(found: Reliability) -> Table:
    rates = {
        "has an answer, but nothing matches well": found.false_rejections,
        "has no answer, but something matches": found.false_acceptances,
        "its answers filtered out, something matches": found.false_acceptances_withheld,
    }
    rows = [[name, f"{rate.queries:,}", f"{rate.share:.1%}"] for name, rate in rates.items() if rate.queries]
    error = found.calibration_error
    footnote = "" if error is None else f"Expected calibration error of the top ten hits' scores: {error:.3f}. "
    footnote += "An unjudged document counts as not relevant."
    return Table("Errors of the cut-off", [["the query", "queries", "wrong"], *rows], footnote)


def _span(estimate: Estimate, sign: str = "") -> str:
    return f"{estimate.low:{sign}.3f} to {estimate.high:{sign}.3f}"


def _asked(failure: Failure) -> str:
    names = [os.path.basename(one) if isinstance(one, str | os.PathLike) else "a picture" for one in failure.pictures]
    return shortened(" ".join([*(f"[{name}]" for name in names), failure.text]), QUERY_WIDTH)


def _padded(table: Table, escape: Callable[[str], str]) -> list[list[str]]:
    rows = [list(map(escape, row)) for row in table.rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    sides = ["<" if column in table.worded else ">" for column in range(len(widths))]
    return [[f"{cell:{side}{width}}" for cell, side, width in zip(row, sides, widths, strict=True)] for row in rows]


def _escaped(text: str) -> str:
    return MARKDOWN_SYNTAX.sub(r"\\\g<0>", printable(text))


def _joined(blocks: list[list[str]]) -> str:
    return "\n\n".join("\n".join(filter(None, block)) for block in blocks if any(block))
