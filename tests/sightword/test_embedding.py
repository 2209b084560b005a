import asyncio
import gc
import subprocess
import sys
import weakref
from concurrent.futures import ThreadPoolExecutor
from importlib.resources import files

import pytest
from langchain_core.retrievers import BaseRetriever

from conftest import drawing, fill, ids
from sightword import Document, Query
from sightword.langchain import SightwordRetriever

QUERIES = ["a cup of coffee", "Zibble on the beach", "bat", "a rocket at dusk"]
HOST_PROGRAM = """
import gc, locale, logging, multiprocessing, os, random, re, signal, sys, threading, warnings
import numpy, PIL.Image

def state():
    root = logging.getLogger()
    return {
        "logging": (root.level, root.handlers[:], root.manager.disable, logging.getLoggerClass()),
        "signals": [signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)],
        "interpreter": (sys.getswitchinterval(), sys.getrecursionlimit(), gc.get_threshold(), gc.isenabled()),
        "hooks": (sys.stdout, sys.stderr, sys.excepthook, warnings.showwarning),
        "random": (random.getstate(), numpy.random.get_state()[1].tobytes()),
        "libraries": (numpy.geterr(), numpy.get_printoptions(), PIL.Image.MAX_IMAGE_PIXELS),
        "process": (os.getcwd(), locale.setlocale(locale.LC_ALL), threading.active_count()),
        # scikit-learn sets two variables of OpenMP when it is imported
        "environment": {name: value for name, value in os.environ.items() if not re.search("^KMP_|TELEMETRY", name)},
    }

before = state()
from sightword import Index
with Index(sys.argv[1]) as index:
    assert index.sync(sys.argv[2]).skipped
    assert index.search('"oak" boat', syntax=True, where={"unknown": 1}) == []
    assert all(index.search_many(["oak", "boat"]))
assert not (changed := [name for name, value in state().items() if value != before[name]]), changed
multiprocessing.set_start_method("spawn")
"""


def scored(hits):
    return [(hit.id, pytest.approx(hit.score, abs=1e-5)) for hit in hits]


def test_a_host_program_hears_nothing_and_keeps_its_state(index, tmp_path):
    folder = fill(tmp_path / "files", {"a.png": drawing("14"), "b.txt": "oak", "broken.jpg": b""})
    result = subprocess.run([sys.executable, "-c", HOST_PROGRAM, index.path, folder], capture_output=True, text=True)
    assert (result.stderr, result.stdout, result.returncode) == ("", "", 0)


def test_searches_side_by_side_equal_those_in_turn(sample):
    alone = [scored(sample.search(text)) for text in QUERIES]
    with ThreadPoolExecutor(4) as pool:
        together = [[(hit.id, hit.score) for hit in hits] for hits in pool.map(sample.search, QUERIES * 3)]
    assert together == alone * 3


def test_threads_write_while_others_search(index):
    index.add(Document("first", drawing("14")))

    def write_and_find(name):
        index.add(Document(name, drawing("15"), fields={"own": name}))
        return ids(index.search("snow", where={"own": name}))

    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(write_and_find, "abc")) == [["a"], ["b"], ["c"]]
    assert len(index) == 4


def test_an_old_snapshot_is_freed_without_the_collector(index):
    index.add(Document("a", drawing("01"), text="A bat, seen on our walk home."))
    gc.disable()
    try:
        assert index.search('"bat"', syntax=True, fold=True, cutoff=True)
        old = weakref.ref(index.resources.context().snapshot)
        index.add(Document("b", drawing("02")))
        index.search("bat")
        assert old() is None
    finally:
        gc.enable()


def test_search_many_answers_in_order(sample):
    found = sample.search_many(["an astronaut", Query(image=drawing("14")), "a brick wall"], top=1)
    assert list(map(ids, found)) == [["astronaut"], ["sailing"], ["bricks"]]


@pytest.mark.parametrize("package", ["sightword", "sightword_engine", "sightword_indexer", "sightword_query"])
def test_types_are_shipped(package):
    assert files(package).joinpath("py.typed").is_file()


def test_the_langchain_retriever(sample):
    retriever = SightwordRetriever(index=sample, k=2, search_kwargs={"kind": "text"})
    assert isinstance(retriever, BaseRetriever)
    documents, hits = retriever.invoke("making coffee"), sample.search("making coffee", top=2, kind="text")
    assert [(document.id, document.metadata["score"]) for document in documents] == scored(hits)
    assert (documents[0].page_content, documents[0].metadata["title"]) == (hits[0].passage, "Pulling an espresso")
    (photo,) = asyncio.run(retriever.ainvoke("coffee", k=1, kind="bare"))
    assert photo.metadata["image"].endswith("coffee.png")
    chain = retriever | (lambda found: found[0].id)
    assert chain.batch(["making coffee", "why cats sleep"]) == ["espresso", "cat-naps"]
