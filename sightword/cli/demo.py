"""A tour of the sample corpus."""

import shlex
import sys
from pathlib import Path

from sightword.cli import display
from sightword.cli.options import EncoderName
from sightword.cli.upkeep import summary
from sightword.index import Index
from sightword_engine.encoders import EncoderChoice
from sightword_engine.files import cache_folder
from sightword_engine.store.encodings import text_digest

SEARCHES = [
    ("Words find bare photos and articles alike", "a cup of coffee", None),
    ("A picture finds pictures and text", None, "query-bat.png"),
    ("A picture and words together", "in the snow", "query-toy.png"),
    ("Three pictures are tagged Zibble, which teaches the name", "Zibble on the beach", None),
    ("An ambiguous word", "bat", None),
    ("A picture says which bat is meant", "bat", "query-bat.png"),
]


def sample_corpus() -> Path:
    """Inside the installed package, or beside it in a checkout."""
    package = Path(__file__).parents[1]
    return next(
        folder for parent in (package, package.parent) if (folder := parent / "sample_corpus" / "corpus.jsonl").exists()
    ).parent


def demo(encoder: EncoderName = None) -> None:
    """Index the sample corpus and show a few searches. Your own index is not touched.

    Example: sightword demo
    """
    corpus = sample_corpus()
    folder = cache_folder() / f"demo-{text_digest(f'{corpus} {EncoderChoice.named(encoder).key}')[1:9]}"
    with Index(folder, encoder=encoder, progress=True) as index:
        print(f"Sample corpus: {summary(index.sync(corpus / 'corpus.jsonl', force=True))}")
        for heading, text, picture in SEARCHES:
            image = picture and str(corpus / "pictures" / picture)
            _show(heading, "search", *([text] if text else []), *(["--image", image] if image else []))
            hits = index.search(text, image, top=3)
            display.print_senses(hits, explain=False, file=sys.stdout)
            display.print_hits(hits)
    _show("Try your own", "search", "a red motorbike", "--index", str(folder))


def _show(heading: str, *arguments: str) -> None:
    print(f"\n# {heading}\n$ sightword {shlex.join(arguments)}")
