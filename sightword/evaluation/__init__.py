"""Measuring search, annotation and senses, and tuning search to judgements."""

from sightword.defaults import DEPTH, MEASURES, WORST
from sightword.evaluation.accuracy.annotations import GoldTags, evaluate_annotations, read_gold_tags
from sightword.evaluation.accuracy.regions import GoldMask, evaluate_regions, read_gold_masks
from sightword.evaluation.accuracy.senses import GoldSense, evaluate_senses, read_gold_senses
from sightword.evaluation.io.inputs import read_queries, read_words
from sightword.evaluation.io.trec import Qrels, Run, read_qrels, read_run, run_id, trec_lines
from sightword.evaluation.report.findings import Report
from sightword.evaluation.report.page import as_html, require_free, write_html
from sightword.evaluation.report.tables import as_markdown, as_text
from sightword.evaluation.retrieval.assess import assess, evaluate
from sightword.evaluation.retrieval.holdout import hold_out
from sightword.evaluation.retrieval.systems import BUILT_IN
from sightword.evaluation.retrieval.tuning import Tuning, reset_tuning, tune

__all__ = [
    "BUILT_IN",
    "DEPTH",
    "MEASURES",
    "WORST",
    "GoldMask",
    "GoldSense",
    "GoldTags",
    "Qrels",
    "Report",
    "Run",
    "Tuning",
    "as_html",
    "as_markdown",
    "as_text",
    "assess",
    "evaluate",
    "evaluate_annotations",
    "evaluate_regions",
    "evaluate_senses",
    "hold_out",
    "read_gold_masks",
    "read_gold_senses",
    "read_gold_tags",
    "read_qrels",
    "read_queries",
    "read_run",
    "read_words",
    "require_free",
    "reset_tuning",
    "run_id",
    "trec_lines",
    "tune",
    "write_html",
]
