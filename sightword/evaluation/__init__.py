"""Measuring search, annotation and senses, and tuning search to judgements."""

from sightword.defaults import DEPTH, MEASURES, WORST
from sightword.evaluation.annotations import GoldTags, evaluate_annotations, read_gold_tags
from sightword.evaluation.holdout import hold_out
from sightword.evaluation.inputs import read_queries, read_words
from sightword.evaluation.page import as_html, require_free, write_html
from sightword.evaluation.regions import GoldMask, evaluate_regions, read_gold_masks
from sightword.evaluation.report import Report
from sightword.evaluation.retrieval import assess, evaluate
from sightword.evaluation.senses import GoldSense, evaluate_senses, read_gold_senses
from sightword.evaluation.systems import BUILT_IN
from sightword.evaluation.tables import as_markdown, as_text
from sightword.evaluation.trec import Qrels, Run, read_qrels, read_run, run_id, trec_lines
from sightword.evaluation.tuning import Tuning, reset_tuning, tune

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
