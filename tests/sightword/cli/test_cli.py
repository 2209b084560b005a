import re

import ir_measures
import pytest
import typer

from conftest import CORPUS, drawing, fill, json_lines, sightword, write_rows
from sightword import Document, SightwordError
from sightword.cli import app
from sightword.evaluation import evaluate, read_qrels, read_queries


def test_index_search_status_and_remove(index, tmp_path):
    folder = fill(tmp_path / "files", {"my boat.png": drawing("14"), "b.png": drawing("15"), "bad.jpg": b""})
    at = {"SIGHTWORD_INDEX": str(index.path)}
    result = sightword("index", folder, **at)
    assert "2 added" in result.stdout
    assert "bad.jpg" in result.stderr
    (hit,) = json_lines(sightword("search", "a", "sailing", "ship", "--top", "1", "--json", **at))
    assert (hit["id"], 0 < hit["score"] < 1) == (str(folder / "my boat.png"), True)
    assert sightword("search", "--image", drawing("15"), "--self", "--paths", **at).stdout.splitlines()[0] == str(
        folder / "b.png"
    )
    sightword("remove", folder / "b.png", **at)
    assert json_lines(sightword("status", "--json", **at))[0]["documents"] == 1


def test_no_match_is_not_an_error(sample):
    result = sightword("search", "qqq", "--only", "lexical", "--where", "colour=red", "--index", sample.path)
    assert result.stdout == ""
    assert "'colour'" in result.stderr


def test_eval_agrees_with_scoring_the_run(sample):
    files = CORPUS / "queries.jsonl", CORPUS / "qrels.txt"
    run = ir_measures.read_trec_run(sightword("run", files[0], "--index", sample.path).stdout)
    expected = ir_measures.calc_aggregate([ir_measures.AP], ir_measures.read_trec_qrels(str(files[1])), run)
    (scores,) = json_lines(sightword("eval", *files, "--json", "--index", sample.path))
    assert scores["AP"] == pytest.approx(expected[ir_measures.AP])


def test_ids_and_captions_stay_text(index, tmp_path):
    index.add([Document("a b\x1b[2J", text="oak \x1b]0;title\x07"), Document("c", text="elm")])
    assert "\x1b" not in sightword("search", "oak", "--index", index.path).stdout
    queries = write_rows(tmp_path / "q.jsonl", [{"id": "q 1", "text": "oak"}, {"id": "2", "text": "zzz"}])
    run = sightword("run", queries, "--only", "lexical", "--index", index.path).stdout
    assert run.split()[:4] == ["q%201", "Q0", "a%20b%1B[2J", "1"]
    qrels = fill(tmp_path, {"qrels.tsv": "query-id\tcorpus-id\tscore\nq 1\ta b\x1b[2J\t1\n2\tc\t1\n"}) / "qrels.tsv"
    assert evaluate(index, read_queries(queries), read_qrels(qrels), ["RR"], only="lexical") == {"RR": 0.5}


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_qrels, "1 0 a 1\n1 0 b high\n", "line 2"),
        (read_qrels, "1 0 5\n1 0 7\n", "line 1"),
        (read_qrels, "1 0 a 1\n1 0 a 2\n", "another grade"),
        (read_qrels, "", "no judgements"),
        (read_queries, '{"id": 1, "text": "a"}\n{"id": 1, "text": "b"}', "line 2.*twice"),
        (read_queries, '{"id": 1, "query": "a"}', "needs"),
        (read_queries, '{"id": 1, "image": "gone.jpg"}', "gone.jpg"),
    ],
)
def test_bad_evaluation_files_name_the_place(tmp_path, reader, content, message):
    with pytest.raises(SightwordError, match=message):
        reader(fill(tmp_path, {"file": content}) / "file")


def test_a_failure_is_one_line_with_the_next_step(tmp_path):
    (line,) = sightword("search", "x", "--index", tmp_path / "none", check=False).stderr.splitlines()
    assert "sightword index" in line


def test_every_command_and_option_is_documented():
    manual = "".join(page.read_text() for page in (CORPUS.parent / "docs").glob("*.md"))
    for name, command in typer.main.get_command(app).commands.items():
        assert "Example: sightword" in command.help
        assert f"sightword {name}" in manual
        for option in (option for parameter in command.params for option in parameter.opts if option.startswith("--")):
            assert re.search(rf"{option}\b", manual), option
