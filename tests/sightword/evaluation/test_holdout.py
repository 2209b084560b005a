"""`eval` with no judgements."""

import random
import re
import shutil
import tempfile

import pytest

from conftest import drawing, execute, fill, write_rows
from sightword import Document, Index, SightwordError
from sightword.evaluation import evaluate, hold_out
from sightword.evaluation.retrieval import holdout


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and "-shm" not in path.name}


def test_held_out_words_reach_no_model_and_no_file(index, tmp_path, monkeypatch, encoded):
    """Each document has a word of its own, wherever words can be, and a copy of each picture has it too."""
    rng = random.Random(0)
    secrets = ["".join(rng.choices("bcdfghjkmpqvwxz", k=12)) for _ in range(15)]
    photos = fill(tmp_path / "photos", {f"{word}.png": drawing(f"{n:02}") for n, word in enumerate(secrets[:10], 1)})
    rows = [
        {"id": f"{kind}{n}", "image": photos / f"{word}.png", "text": f"{kind} of {word}", "note": word}
        for n, word in enumerate(secrets[:10])
        for kind in ("photo", "copy")
    ]
    rows += [{"id": f"text{n}", "title": word, "text": f"All about {word}."} for n, word in enumerate(secrets[10:])]
    index.sync(write_rows(tmp_path / "rows.jsonl", rows))
    before, seen, report_on = contents(index.path), {}, holdout.report_on

    def spy(resources, trials, *arguments, **options):
        snapshot = resources.context().snapshot
        records = [part.segment.record(row) for part in snapshot.parts for row in range(len(part))]
        seen.update(trials=trials, folder=resources.folder, words=" ".join(one.text + one.names for one in records))
        seen["files"] = re.sub(rb"\w+\.png", b"", b"".join(contents(resources.folder).values()))  # paths are not text
        return report_on(resources, trials, *arguments, **options)

    monkeypatch.setattr(holdout, "report_on", spy)
    hold_out(index, compare=True)
    asked = {trial.id: trial.query.text.split()[-1] for trial in seen["trials"]}
    assert {trial.kind for trial in seen["trials"]} == {"caption", "passage"}
    assert {word for word in secrets if word.encode() in seen["files"]} == set(secrets) - set(asked.values())
    assert not any(word in seen["words"] for word in asked.values())
    assert (contents(index.path) == before, seen["folder"].exists(), encoded) == (True, False, [])
    qrels = {trial.id: trial.grades for trial in seen["trials"]}
    assert evaluate(index, asked, qrels, ["R@10"], only="lexical") == {"R@10": 1}  # the index itself knows them


def test_the_findings_are_told_in_words(sample, tmp_path, monkeypatch):
    """The model was given as a folder that has gone since: what was prepared from it is enough."""
    copy = shutil.copytree(sample.path, tmp_path / "index")
    execute(copy / "catalog.sqlite", "UPDATE settings SET encoder_name = CAST('/gone/model' AS BLOB)")
    (temporary := tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(temporary))
    report = hold_out(Index(copy), ["RR"])
    assert report.means["RR"] > 0.3  # chance is 0.12
    assert re.search("hid all the words of 3 pictures.*by its caption has too few queries", " ".join(report.summary))
    assert not list(temporary.iterdir())


def test_bare_pictures_have_nothing_to_hold_out(index):
    index.add(Document("a", drawing("01")))
    with pytest.raises(SightwordError, match=r"too few captions.*eval QUERIES QRELS"):
        hold_out(index)
