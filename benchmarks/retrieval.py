"""Ranking quality on Flickr8k and Cranfield, what tuning adds, and the accuracy of the int8 encoder."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np

from common import Workbench, report
from sightword.evaluation import Tuning, assess, evaluate, hold_out, tune
from sightword_engine.arrays import Array
from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.base import Encoder
from sightword_engine.encoders.siglip import cache
from sightword_engine.encoders.siglip.prepare import prepare
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.io.pictures import PictureData
from sightword_engine.system.parallel import in_parallel
from sightword_engine.system.reporting import Reporter

MEASURE = "nDCG@10"


def flickr(bench: Workbench) -> None:
    """Captions as queries over three corpora, and photos as queries over captions."""
    for corpus, prefix in (("photos", ""), ("captioned", ""), ("mixed", ""), ("texts", "image-")):
        index = bench.index("flickr", bench.rows(f"flickr8k-test/{corpus}.jsonl"))
        found = assess(index, *bench.judged("flickr8k-test", prefix), [MEASURE], compare=corpus == "mixed")
        for name, system in found.systems.items():
            kinds = ", ".join(f"{kind} {group.means[MEASURE]:.3f}" for kind, group in system.by_document_kind.items())
            label = f"Flickr8k {corpus}, {prefix}queries, {name}, {MEASURE}"
            report(label, system.means[MEASURE], kinds if corpus == "mixed" else "")


def cranfield(bench: Workbench) -> None:
    """The even queries, before and after tuning on the odd ones."""
    index, (queries, qrels) = bench.index("cranfield", bench.rows("cranfield/corpus.jsonl")), bench.judged("cranfield")
    even, odd = ({id: query for id, query in queries.items() if int(id) % 2 == rest} for rest in (0, 1))
    for name, system in assess(index, even, qrels, [MEASURE], compare=True).systems.items():
        report(f"Cranfield, {name}, {MEASURE}", system.means[MEASURE])
    _report_tuning("Cranfield", tune(index, odd, qrels))
    report(f"Cranfield, tuned, {MEASURE}", evaluate(index, even, qrels, [MEASURE])[MEASURE])


def tuned(bench: Workbench) -> None:
    """Weights are tuned on Flickr8k's mixed dev collection, and then rank the test one."""
    index = bench.index("flickr", bench.rows("flickr8k-dev/mixed.jsonl"))
    _report_tuning("Flickr8k mixed", tune(index, *bench.judged("flickr8k-dev")))
    index.sync(bench.manifest("flickr", bench.rows("flickr8k-test/mixed.jsonl")), force=True)
    report(f"Flickr8k mixed, tuned, {MEASURE}", evaluate(index, *bench.judged("flickr8k-test"), [MEASURE])[MEASURE])


def _report_tuning(name: str, tuning: Tuning) -> None:
    outcome = f"shipped {tuning.shipped:.3f}; {'kept' if tuning.kept else 'not kept'}"
    report(f"{name}, tuning queries, cross-validated, {MEASURE}", tuning.tuned, outcome)


def held_out(bench: Workbench) -> None:
    """What `eval` says with no judgements."""
    for corpus in ("flickr8k-test/captioned", "corel5k/corpus", "cranfield/corpus"):
        found = hold_out(bench.index("held-out", bench.rows(f"{corpus}.jsonl")), [MEASURE])
        report(f"Held out from {corpus}, {MEASURE}", found.means[MEASURE], found.summary[1])


def comparing(bench: Workbench) -> None:
    """The whole command `eval --compare` on 2,000 queries, beside encoding them on every core."""
    index, folder = bench.index("flickr", bench.rows("flickr8k-test/mixed.jsonl")), bench.data / "flickr8k-test"
    texts = [row["text"] for row in bench.rows("flickr8k-test/queries.jsonl")]
    encode = EncoderChoice.named(None).load(Reporter(), threads=1).text
    command = [sys.executable, "-m", "sightword", "eval", folder / "queries.jsonl", folder / "qrels.txt", "--compare"]
    encoding = _seconds(lambda: list(in_parallel(encode, texts)))
    whole = _seconds(
        lambda: subprocess.run([*map(str, command), "--index", index.path], check=True, capture_output=True)
    )
    for clock, alone, compared in zip(("elapsed", "CPU"), encoding, whole, strict=True):
        detail = f"{compared:.1f} s against {alone:.1f} s; at most 1.5"
        report(f"eval --compare over encoding its queries, {clock} time", compared / alone, detail)


def _seconds(work: Callable[[], object]) -> tuple[float, float]:
    """Elapsed, and on all CPUs with child processes."""
    before = os.times()
    work()
    after = os.times()
    return after.elapsed - before.elapsed, sum(after[:4]) - sum(before[:4])


def encoder(bench: Workbench) -> None:
    """The default and `--fast` beside the float towers with every token. The bare photos are ranked by cosine alone."""
    photos, (queries, qrels) = bench.rows("flickr8k-test/photos.jsonl"), bench.judged("flickr8k-test")
    numbers = {row["id"]: number for number, row in enumerate(photos)}
    answers = np.array([numbers[next(iter(qrels[id]))] for id in queries])
    texts = [query.text or "" for query in queries.values()]

    def picture_vectors(model: Encoder) -> Array:
        return np.array(
            list(in_parallel(lambda row: model.picture(PictureData(row["image"]).pixels(224)).vector, photos)), "f4"
        )

    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        prepare(cache.fetch(None, Reporter()), Path(folder), quantised=False)
        exact = Siglip(Path(folder), threads=1)
        sides = {"float": (picture_vectors(exact), np.array(list(in_parallel(exact.text, texts))))}
    for choice in (EncoderChoice.named(None).made_fast(fast) for fast in (False, True)):
        sides[str(choice)] = picture_vectors(choice.load(Reporter(), threads=1)), np.array(bench.text_vectors(texts))
    for name, (pictures, asked) in sides.items():
        cosines = asked @ pictures.T
        ranks = (cosines > cosines[np.arange(len(asked)), answers, None]).sum(axis=1)
        near = (np.vecdot(own, reference).mean() for own, reference in zip(sides[name], sides["float"], strict=True))
        detail = "cosine to float: pictures {:.3f}, texts {:.3f}".format(*near)
        report(f"Flickr8k photos, {name}, {MEASURE}", np.mean((ranks < 10) / np.log2(ranks + 2)), detail)


QUALITY = flickr, cranfield, tuned, held_out, encoder

if __name__ == "__main__":
    Workbench.run(__doc__, *QUALITY, comparing)
