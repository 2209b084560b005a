"""`tune`. The queries are model-written."""

import random
import re
import shutil

import pytest

from conftest import fill, sightword, write_rows
from sightword import Index, SightwordError
from sightword.evaluation import assess, evaluate, reset_tuning, tune
from sightword_query.fusion.structure import ALL
from sightword_query.fusion.weights import read_weights, tuned_file

ARTICLES = {
    "echolocation": ("a drawing of a bat flying at night", "a bat in a cave"),
    "choosing-a-bat": ("my new bat", "a drawing of a baseball bat"),
    "mice-in-winter": ("the mouse is back", "a drawing of a grey mouse"),
    "cleaning-a-mouse": ("a spare mouse", "a drawing of a computer mouse"),
    "crane-migration": ("a crane, early in the morning", "a drawing of a bird in a marsh"),
    "tower-cranes": ("the crane arrived", "a drawing of a building site"),
    "espresso": ("a photo of a cup of coffee", "a red cup and saucer with a spoon"),
    "reaching-orbit": ("a rocket at dusk", "a smiling astronaut"),
    "cat-naps": ("a photo of a tabby cat", "the face of a cat"),
}
# This user wants the article, though the words describe a picture.
QUERIES = {f"{id}{n}": text for id, texts in ARTICLES.items() for n, text in enumerate(texts)}
QRELS = {id: {id[:-1]: 1} for id in QUERIES}


@pytest.fixture
def copy(sample, tmp_path):
    return Index(shutil.copytree(sample.path, tmp_path / "copy"))


def test_a_gain_is_kept_until_it_is_reset(copy):
    tuning = tune(copy, QUERIES, QRELS)
    assert tuning.kept
    assert tuning.tuned > tuning.shipped + 0.1
    assert Index(copy.path).search("a photo of a cup of coffee")[0].id == "espresso"
    systems = assess(copy, QUERIES, QRELS, ["nDCG@10"], compare=True).systems
    assert systems["default"].means["nDCG@10"] > systems["untuned"].means["nDCG@10"] == tuning.shipped
    assert [reset_tuning(copy), reset_tuning(copy)] == [True, False]
    assert evaluate(copy, QUERIES, QRELS, ["nDCG@10"]) == {"nDCG@10": tuning.shipped}


def test_a_dry_run_keeps_nothing(copy, tmp_path):
    queries = write_rows(tmp_path / "queries.jsonl", [{"id": id, "text": text} for id, text in QUERIES.items()])
    qrels = fill(tmp_path, {"qrels.txt": "".join(f"{id} 0 {id[:-1]} 1\n" for id in QUERIES)}) / "qrels.txt"
    printed = sightword("tune", queries, qrels, "--dry-run", "--index", copy.path).stdout
    assert re.search(r"(?s)gain +\+0\.[1-9].*Not kept, since this was a dry run", printed)
    assert not reset_tuning(copy)


def test_random_judgements_are_not_learned(copy):
    rng, ids = random.Random(0), sorted(hit.id for hit in next(copy.search_many(["anything"], 1000)))
    assert not tune(copy, QUERIES, {id: {rng.choice(ids): 1} for id in QUERIES}).kept
    assert not reset_tuning(copy)


def test_a_few_queries_are_too_few(copy):
    with pytest.raises(SightwordError, match=r"needs 10 queries.*there are 1\."):
        tune(copy, QUERIES, {"espresso0": {"espresso": 1}})


SHIPPED = tuned_file(read_weights(), ALL).decode()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("{", "damaged"),
        ("[1]", "damaged"),
        ('{"version": 2, "text": {"all": {}}}', "missing"),
        (SHIPPED.replace('"1"', '"magic"'), "no feature 'magic'"),
        (SHIPPED.replace('"version": 2', '"version": 3'), "version 3"),
    ],
    ids=lambda text: text[:20].strip(),
)
def test_unusable_weights_name_the_way_out(copy, content, cause):
    (copy.path / "fusion.json").write_text(content)
    with pytest.raises(SightwordError, match=f"{cause}.*tune --reset"):
        copy.search("cat", only="lexical")
    assert reset_tuning(copy)
    assert copy.search("cat", only="lexical")


def test_weights_without_a_version_are_of_the_first_and_ignored(copy, caplog):
    before = copy.search("cat")[0].score
    (copy.path / "fusion.json").write_text('{"text": {"lexical": {"has_lexical": {"1": -1}}}}')
    assert (copy.search("cat")[0].score, caplog.text.count("of an earlier release")) == (before, 1)
