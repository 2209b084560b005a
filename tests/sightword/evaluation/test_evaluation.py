"""`eval`: agreement with trec_eval, comparisons and reports."""

import base64
import io
import json
import re
import subprocess
import sys

import ir_measures
import lxml.html
import numpy as np
import pytest
import pytrec_eval
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from scipy import stats
from typer.testing import CliRunner

from conftest import CORPUS, drawing, fill
from sightword import Document, Query, SightwordError
from sightword.cli import app
from sightword.evaluation import (
    as_markdown,
    as_text,
    assess,
    evaluate,
    read_qrels,
    read_queries,
    read_run,
    write_html,
)

FILES = CORPUS / "queries.jsonl", CORPUS / "qrels.txt"
QUERIES, QRELS = read_queries(FILES[0]), read_qrels(FILES[1])
TREC_NAMES = {
    "nDCG@10": "ndcg_cut_10",
    "nDCG": "ndcg",
    "AP": "map",
    "AP@5": "map_cut_5",
    "RR": "recip_rank",
    "P@5": "P_5",
    "R@5": "recall_5",
    "Rprec": "Rprec",
    "Success@1": "success_1",
    "Bpref": "bpref",
    "NumRet": "num_ret",
}


def command(*arguments):
    result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def run_of(index, queries, **options):
    found = index.search_many(queries.values(), 1000, **options)
    return {id: {hit.id: hit.score for hit in hits} for id, hits in zip(queries, found, strict=True)}


def assert_agrees(report, system, qrels, run):
    expected = pytrec_eval.RelevanceEvaluator(qrels, set(TREC_NAMES.values())).evaluate(run)
    for ours, theirs in TREC_NAMES.items():
        values = [expected.get(id, {}).get(theirs, 0) for id in report.queries]
        assert report.systems[system].per_query[ours] == pytest.approx(values), ours


@pytest.fixture(scope="module")
def compared(sample):
    return assess(sample, QUERIES, QRELS, list(TREC_NAMES), compare=True)


def per_query(values):
    documents = st.dictionaries(st.sampled_from([*"abcdefghijklmé", "B", "a1"]), values, min_size=1)
    return st.fixed_dictionaries(dict.fromkeys("123", documents))


@settings(max_examples=30)
@given(qrels=per_query(st.integers(0, 3)), run=per_query(st.sampled_from([-1.0, 0.0, 0.5, 0.5 + 1e-12, 2.0, 7.0])))
def test_any_run_scores_as_in_trec_eval(sample, qrels, run):
    report = assess(sample, dict.fromkeys(qrels, "x"), qrels, list(TREC_NAMES), runs={"other": run}, only="lexical")
    assert_agrees(report, "other", qrels, run)


@pytest.mark.parametrize("only", [None, "lexical", "embedding", "lsi", "learned"])
def test_each_system_scores_as_its_run_does_in_trec_eval(sample, compared, only):
    assert_agrees(compared, only or "default", QRELS, run_of(sample, QUERIES, only=only))


def test_the_hybrid_is_reciprocal_rank_fusion(sample, compared):
    fused = {id: {} for id in QUERIES}
    for signal in ("lexical", "embedding"):
        for id, scores in run_of(sample, QUERIES, only=signal).items():
            order = sorted(scores, key=lambda one: (np.float32(scores[one]), one), reverse=True)
            for rank, document in enumerate(order, 1):
                fused[id][document] = fused[id].get(document, 0) + 1 / (60 + rank)
    assert_agrees(compared, "hybrid", QRELS, fused)


def test_intervals_and_corrected_tests_agree_with_scipy(compared):
    default, *rivals = compared.systems.values()
    tests = [stats.ttest_rel(rival.per_query["AP"], default.per_query["AP"]) for rival in rivals]
    ordered = sorted(np.nan_to_num([test.pvalue for test in tests], nan=1))  # a rival may equal the default
    for rival, test in zip(rivals, tests, strict=True):
        holm = max(p * (len(tests) - place) for place, p in enumerate(ordered) if not p > test.pvalue)
        found = rival.differences["AP"]
        assert found.p == pytest.approx(min(holm, 1))
        assert [found.low, found.high] == pytest.approx(np.clip(test.confidence_interval(), -1, 1))


def test_a_query_finds_its_own_picture_as_in_a_run(sample):
    assert evaluate(sample, {"1": Query(image=drawing("14"))}, {"1": {"sailing": 1}}, ["RR"], where=None) == {"RR": 1}


def test_query_syntax_is_plain_text(sample):
    assert evaluate(sample, {"1": "-espresso"}, {"1": {"espresso": 1}}, ["RR"], only="lexical") == {"RR": 1}


def test_an_empty_query_scores_zero(sample):
    assert set(assess(sample, {"1": ""}, {"1": {"cat": 1}}, compare=True).means.values()) == {0}


def test_breakdowns_and_worst_queries(sample):
    queries = {"good": "espresso", "bad": "a rocket", "seen": Query(image=drawing("14")), "unjudged": "x"}
    qrels = {"good": {"espresso": 1, "coffee": 1}, "bad": {"snowman": 1}, "seen": {"sailing": 1, "gone": 1}}
    report = assess(sample, queries, qrels, ["RR"])
    system = report.systems["default"]
    assert {kind: group.queries for kind, group in system.by_query_kind.items()} == {"text": 2, "image": 1}
    kinds = {kind: (group.queries, group.means["RR"]) for kind, group in system.by_document_kind.items()}
    assert (kinds["text"], kinds["not in the index"], kinds["picture"][0]) == ((1, 1), (1, 0), 3)
    (worst,) = report.worst
    assert (worst.id, worst.wanted[0].id, worst.score) == ("bad", "snowman", 1 / worst.first_relevant)
    assert re.search("of 4 asked.*'gone'", " ".join(report.notes))


def test_the_command_prints_each_form(sample, tmp_path, compared):
    run = tmp_path / "mine.run"
    run.write_text(command("run", FILES[0], "--only", "lexical", "--index", sample.path))
    arguments = "eval", *FILES, "--measure", "AP", "--only", "lexical", "--index", sample.path
    assert json.loads(command(*arguments, "--json")) == {"AP": compared.systems["lexical"].means["AP"]}
    default, mine = map(json.loads, command(*arguments, "--json", "--run", run).splitlines())
    assert (mine["system"], mine["AP"], mine["differences"]["AP"]["p"]) == ("mine.run", default["AP"], 1)
    assert re.search(rf"\| AP +\| {default['AP']:.4f} \|", command(*arguments, "--markdown"))
    assert re.search(r"(?m)^lexical +0\.\d{4}▼", as_text(compared))


def test_the_page_stands_alone_and_shows_text_as_text(index, tmp_path):
    markup, exif = '<img src="x.png"> | *b* & </table>', Image.Exif()
    exif[0x010F] = "Camera maker"
    Image.open(drawing("14")).convert("RGB").save(photo := tmp_path / "boat.jpg", exif=exif)
    index.add([Document("<b>é", photo), Document("note", text=markup)])
    report = assess(index, {"<i>": markup}, {"<i>": {"<b>e\u0301": 1}}, runs={markup: {"<i>": {"note": 1}}})
    for _ in range(2):  # an earlier report is replaced
        write_html(report, tmp_path / "report.html")
    page = lxml.html.parse(tmp_path / "report.html").getroot()
    assert page.findtext(".//h3") == markup
    assert (len(page.xpath("//svg")), page.xpath("//script | //link | //b | //i | //*[@href]")) == (2, [])
    (source,) = set(page.xpath("//@src"))
    assert not Image.open(io.BytesIO(base64.b64decode(source.removeprefix("data:image/jpeg;base64,")))).getexif()
    assert r'\<img src="x.png"\> \| \*b\*' in as_markdown(report)
    before = photo.read_bytes()
    with pytest.raises(SightwordError, match=r"boat\.jpg exists"):
        write_html(report, photo)
    assert photo.read_bytes() == before


@pytest.mark.parametrize(
    "content",
    [
        "q1 0 a 2\nq1 0 b 0\n",
        "query-id\tcorpus-id\tscore\nq1\ta\t2\nq1\tb\t0\n",
        "\ufeffMy judgements;;\r\nquery;document;grade\r\n;;\r\nq1;a;2\r\nq1;b;0\r\n",
        "Score,Doc ID,Query_ID,Round\n2,a,q1,1\n0,b,q1,1\n",
        '# by topic\n"q1","a","2.0"\n\n"q1","b","0"',
        "q1\t0\ta\t2\r\nq1\t0\tb\t0\r\n".encode("utf-16"),
    ],
)
def test_judgements_as_they_are_saved(tmp_path, content):
    assert read_qrels(fill(tmp_path, {"qrels": content}) / "qrels") == {"q1": {"a": 2, "b": 0}}


def test_a_run_reads_as_in_ir_measures(tmp_path):
    text = "1 Q0 a 1 1e-3 x\n1\tQ0\tb\t2\t-4\tx\n\n2 Q0 a,b 1 7 x\n"
    read = read_run(fill(tmp_path, {"run": text}) / "run")
    assert [(query, *hit) for query in read for hit in read[query].items()] == list(ir_measures.read_trec_run(text))


@pytest.mark.parametrize(
    ("content", "message"),
    [("1 Q0 a 1 0.5 x\n1 Q0 b 2 0,4 x", "run, line 2.*0.5"), ("1 0 a 1", "run, line 1"), ("", "run: it has no hits")],
)
def test_a_bad_run_names_the_place(tmp_path, content, message):
    with pytest.raises(SightwordError, match=message):
        read_run(fill(tmp_path, {"run": content}) / "run")


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"measures": ["precision"]}, "Cannot measure 'precision'"),
        ({"measures": ["P@0"]}, "Cannot measure 'P@0'"),
        ({"qrels": {"Q1": {"cat": 1}}}, r"\(pet, .*\(Q1\)"),
        ({"runs": {"other": {"Q1": {"cat": 1}}}}, "'other' has none"),
        ({"compare": True, "only": "lsi"}, "each signal alone already"),
    ],
)
def test_what_cannot_be_measured_is_explained(sample, given, message):
    with pytest.raises(SightwordError, match=message):
        assess(sample, **{"queries": QUERIES, "qrels": QRELS, **given})


def test_other_commands_do_not_load_evaluation():
    code = "import sys, sightword.cli; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert not {"scipy", "sklearn", "ir_measures", "sightword.evaluation"}.intersection(loaded)


def test_the_errors_of_the_cut_off_and_of_the_scores_are_those_of_searches(sample):
    texts = ["a cup of coffee", "a snowman", "a giraffe", "???", "a sailing boat"]
    hits = {text: sample.search(text, senses=False, top=len(sample)) for text in texts}
    answered, unanswered = texts[:4], texts[1:]
    qrels = {f"a{n}": {hits[text][0].id: 1} for n, text in enumerate(answered)}
    qrels |= {f"u{n}": {"absent": 1, hits[text][0].id: 0} for n, text in enumerate(unanswered)}
    queries = dict(zip(qrels, answered + unanswered, strict=True))
    report = assess(sample, queries, qrels, senses=False)
    found = report.reliability
    assert found.false_rejections.share == np.mean([not hits[text].matches_well for text in answered]) > 0
    assert found.false_acceptances.share == np.mean([hits[text].matches_well for text in unanswered]) > 0
    everything = assess(sample, {"q": "a snowman"}, {"q": {hit.id: 1 for hit in hits["a snowman"]}}).reliability
    assert (everything.false_rejections.share, everything.false_acceptances_withheld.share) == (0, 0)
    gaps = np.zeros(10)
    for id, text in queries.items():
        for hit in hits[text][:10]:
            gaps[int(hit.score * 10)] += hit.score - qrels[id].get(hit.id, 0)
    assert found.calibration_error == pytest.approx(np.abs(gaps).sum() / 80, abs=1e-3)
    assert f"{found.calibration_error:.3f}" in as_text(report)
    assert json.dumps(report.json_rows()[0]["reliability"]["false_acceptances"]["queries"]) == "4"
