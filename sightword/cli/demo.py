"""A tour of the sample corpus."""

import shlex
import sys
from pathlib import Path

from sightword.cli import display
from sightword.cli.options import EncoderName, TextModelName
from sightword.index import Index

SEARCHES = [
    ("Words find bare pictures and articles alike", "a cup of coffee", None),
    ("A picture finds pictures and text", None, "query-bat.png"),
    ("A picture and words together", "in the snow", "query-toy.png"),
    ("Three pictures are tagged Zibble, and search finds the others", "Zibble on the beach", None),
    ("Something that is not there", "a giraffe", None),
    ("An ambiguous word", "bat", None),
    ("A picture says which bat is meant", "bat", "query-bat.png"),
]


def sample_corpus() -> Path:
    """Inside the installed package, or beside it in a checkout."""
    package = Path(__file__).parents[1]
    return next(
        folder for parent in (package, package.parent) if (folder := parent / "sample_corpus" / "corpus.jsonl").exists()
    ).parent


def demo(encoder: EncoderName = None, text_model: TextModelName = None) -> None:
    """Index the sample corpus and show a few searches. Your own index is not touched.

    Example: sightword demo
    """
    corpus = sample_corpus()
    with Index.of_folder(corpus / "corpus.jsonl", encoder=encoder, text_model=text_model, progress=True) as index:
        print(f"Sample corpus: {len(index)} documents")
        for heading, text, picture in SEARCHES:
            image = picture and str(corpus / "pictures" / picture)
            _show(heading, "search", *([text] if text else []), *(["--image", image] if image else []))
            hits = index.search(text, image, top=3, cutoff=True)
            display.print_senses(hits, explain=False, file=sys.stdout)
            display.print_hits(hits)
            if not hits:
                print("Nothing matches well.")
    _show("Try your own", "search", "a red motorbike", "--index", str(index.path))


def _show(heading: str, *arguments: str) -> None:
    print(f"\n# {heading}\n$ sightword {shlex.join(arguments)}")
