"""Ranking quality on Flickr8k and Cranfield, and the accuracy of the int8 encoder."""

import tempfile
from pathlib import Path

import numpy as np

from common import Workbench, report
from sightword.evaluation import evaluate, read_qrels, read_queries
from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.siglip import cache
from sightword_engine.encoders.siglip.prepare import prepare
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.parallel import in_parallel
from sightword_engine.pictures import PictureData
from sightword_engine.reporting import Reporter


def flickr(bench: Workbench) -> None:
    """Captions as queries over three corpora, and photos as queries over captions."""
    folder = bench.data / "flickr8k-test"
    for corpus, prefix in (("photos", ""), ("captioned", ""), ("mixed", ""), ("texts", "image-")):
        index = bench.index("flickr", bench.rows(f"flickr8k-test/{corpus}.jsonl"))
        queries, qrels = read_queries(folder / f"{prefix}queries.jsonl"), read_qrels(folder / f"{prefix}qrels.txt")
        report(
            f"Flickr8k {corpus}, {prefix}queries, nDCG@10",
            evaluate(index, queries, qrels, ["nDCG@10"], top=10)["nDCG@10"],
        )


def cranfield(bench: Workbench) -> None:
    """The even queries."""
    index, qrels = (
        bench.index("cranfield", bench.rows("cranfield/corpus.jsonl")),
        read_qrels(bench.data / "cranfield/qrels.txt"),
    )
    queries = {
        id: query for id, query in read_queries(bench.data / "cranfield/queries.jsonl").items() if int(id) % 2 == 0
    }
    for only in (None, "lexical", "lsi", "embedding"):
        report(
            f"Cranfield, {only or 'all signals'}, nDCG@10",
            evaluate(index, queries, qrels, ["nDCG@10"], only=only)["nDCG@10"],
        )


def encoder(bench: Workbench) -> None:
    """Cosines between the int8 towers and the same graphs in float."""
    pictures = [row["image"] for row in bench.rows("flickr8k-test/photos.jsonl")[::20]]
    texts = [row["text"] for row in bench.rows("flickr8k-test/queries.jsonl")[::40]]
    with tempfile.TemporaryDirectory(dir=bench.folder) as folder:
        prepare(cache.fetch(None, Reporter()), Path(folder), quantised=False)
        both = Siglip(Path(folder), threads=1), EncoderChoice.named(None).load(Reporter(), threads=1)
        for name, cosines in (
            (
                "pictures",
                in_parallel(
                    lambda path: np.vecdot(
                        *(one.picture(PictureData(path).pixels(224)).vector.astype("f4") for one in both)
                    ),
                    pictures,
                ),
            ),
            ("texts", in_parallel(lambda text: np.vecdot(*(one.text(text) for one in both)), texts)),
        ):
            values = np.array(list(cosines))
            report(
                f"int8 against float, {len(values)} {name}, mean cosine", values.mean(), f"lowest {values.min():.4f}"
            )


if __name__ == "__main__":
    Workbench.run(__doc__, flickr, cranfield, encoder)
