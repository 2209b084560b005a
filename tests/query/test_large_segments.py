"""Long documents in a segment that is too large to be scored in full, against scoring everything.

The limits are lowered to make it so. The texts are model-written.
"""

import shutil
from itertools import permutations

import pytest

from articles import SUBJECTS, article
from conftest import drawing, ids
from sightword import Document, Index, Query
from sightword_query.retrieval.scan import CANDIDATES

LOWERED = {
    "sightword_engine.store.segments.vectors.EXHAUSTIVE_LIMIT": 16,
    "sightword_query.retrieval.scan.CANDIDATES": dict.fromkeys(CANDIDATES, 4),
    "sightword_query.retrieval.scan.FEW_ALLOWED": 8,
}
QUERIES = ["who won the soccer game", "sourdough", "a boat at sea", Query(image=drawing("15")), "Quarnstrom"]
OPTIONS = [{}, {"where": {"shelf": 1}}, {"passages": True}, {"within": "council-software"}]


def documents(sample):
    for number, (first, last) in enumerate(list(permutations(SUBJECTS, 2))[::2]):
        text = f"{article(first, 1, seed=number)}\n\n{article(last, 1, seed=number)}" + " Quarnstrom." * (number == 9)
        yield Document(f"{first}-{last}", text=text, fields={"shelf": number % 2})
    for number, hit in enumerate(sample.search(kind="picture", top=100)):
        yield Document(hit.id, hit.picture, fields={"shelf": number % 2})


@pytest.fixture(scope="module", params=[False, True], ids=["whole", "after deletions"])
def path(request, built, tmp_path_factory):
    with Index(shutil.copytree(built, tmp_path_factory.mktemp("large") / "index")) as index:
        if request.param:
            index.remove(sorted({index.search(query)[0].id for query in QUERIES[:-1]}))
    return index.path


@pytest.fixture(scope="module")
def built(sample, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, Index(tmp_path_factory.mktemp("large") / "index") as index:
        for name, value in LOWERED.items():
            patch.setattr(name, value)
        index.add([])
        shutil.copy(sample.path / "encodings.sqlite", index.path)
        index.add(documents(sample))
    return index.path


def answers(index):
    both = index.search("sourdough", plus="classical music", top=1)  # each is met by another passage
    return [both, *(hits for options in OPTIONS for hits in index.search_many(QUERIES, 3, senses=False, **options))]


def test_the_hits_agree_with_scoring_everything(path, monkeypatch):
    exact = answers(Index(path))
    for name, value in LOWERED.items():
        monkeypatch.setattr(name, value)
    found = answers(Index(path))
    assert exact[0][0].segment.passages.searchable and not found[0][0].segment.is_small
    for hits, expected in zip(found, exact, strict=True):
        assert ids(hits) == ids(expected)
        assert [hit.start for hit in hits] == [hit.start for hit in expected]
        assert [hit.score for hit in hits] == pytest.approx([hit.score for hit in expected], abs=0.02)
