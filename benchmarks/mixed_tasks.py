"""The tasks of fusion that have long texts: alone, and in one collection with photos. Some queries have no answer."""

import random
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

import pypdfium2

from common import Row, Workbench, made_up_word
from fusion_tasks import (
    NO_PICTURE,
    NO_TEXT,
    SYNONYMS,
    Asked,
    Task,
    absent,
    absent_phrases,
    caption_queries,
    judged_queries,
    unanswered,
    word_queries_of,
)
from sightword import Index
from sightword.evaluation import read_qrels
from sightword_engine import wordnet
from sightword_engine.text.analysis import STOP_WORDS, content_terms, content_words, stem, words

# A query with many answers pulls less on the weights than one with a single answer, so such sets weigh more.
WEIGHTS = {"cranfield": 9, "scifact": 4, "nfcorpus": 20}
OTHER_SUBJECT = {"cranfield": "scifact", "scifact": "cranfield", "nfcorpus": "cranfield"}


def abstracts(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """Each set whole, and in small parts."""
    for name, other in OTHER_SUBJECT.items():
        rows, queries = bench.rows(f"{name}/corpus.jsonl"), judged_queries(bench, name)
        missing = absent_phrases(rng, 50) + unanswered(bench, rng, other, 80) + _nobodys(caption_queries(bench)[::60])
        index = bench.index("task", rows)
        yield Task(name, index, queries, WEIGHTS[name])
        yield absent("abstracts", index, missing, 1)
        for size in (3, 3, 10, 10, 30, 100, 250):
            asked = rng.sample(queries, min(size, 100))
            ids = {min(answers) for _, answers in asked if answers} | {row["id"] for row in rng.sample(rows, size // 2)}
            index = bench.index("task", (row for row in rows if row["id"] in ids))
            yield Task("few abstracts", index, [(text, answers & ids) for text, answers in asked], 1.5)
            yield absent("few abstracts", index, rng.sample(missing, len(asked) // 2 + 3), 0.7)


def books(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """Half of the abstracts are bound into long documents, in which they must be found as well as the others.

    The titles alone are short texts in which, unlike in captions, the very words matter.
    """
    rows, holders, documents = bench.rows("scifact/corpus.jsonl"), dict[str, str](), list[Row]()
    for start in range(0, len(rows), 80):
        bound = rows[start : start + 40]
        holders |= {row["id"]: f"book {start}" for row in bound}
        documents += [
            {"id": f"book {start}", "text": "\n\n".join(row["text"] for row in bound)},
            *rows[start + 40 : start + 80],
        ]
    documents = documents[:1300]
    asked = [(text, {holders.get(id, id) for id in ids}) for text, ids in judged_queries(bench, "scifact")]
    ids = {row["id"] for row in documents}
    titles = [{"id": row["id"], "text": row["title"]} for row in rows]
    yield Task("titles", bench.index("task", titles), judged_queries(bench, "scifact")[::2], 1.5)
    yield Task("books", bench.index("task", documents), [pair for pair in asked if pair[1] & ids], 1.5)


def notes(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """Short texts beside long ones, with no picture."""
    short, long = bench.rows("flickr8k-dev/texts.jsonl")[:300], bench.rows("nfcorpus/corpus.jsonl")[::4]
    index, ids, long_ids = bench.index("task", short + long), {row["id"] for row in short}, {row["id"] for row in long}
    yield Task("notes among articles", index, word_queries_of(bench, ids, rng, 200), 2)
    yield Task("notes among articles", index, [pair for pair in caption_queries(bench)[::3] if pair[1] <= ids], 2)
    asked = [(text, answers & long_ids) for text, answers in judged_queries(bench, "nfcorpus")]
    yield Task("articles among notes", index, [pair for pair in asked if pair[1]], 2)

    # A few notes, alone or beside photos of other things, are asked for by synonyms that they do not have.
    photos = [
        {"id": row["id"], "image": row["image"]}
        for row in bench.rows("corel5k/corpus.jsonl")
        if row["split"] == "train"
    ]
    lines = [content_words(line) for line in SYNONYMS.split(",")]
    for size in (2, 3, 3, 5, 5, 10, 10, 20, 40, 100) * 2:
        rows = rng.sample(bench.rows("flickr8k-dev/texts.jsonl"), size)
        said = {row["id"]: set(content_terms(row["text"])) for row in rows}
        index = bench.index("task", rows + long[: size // 3] + photos[size::700][: rng.choice([0, 2, 6])])
        unsaid = (
            (word, line) for line in lines for word in line if not any(stem(word) in own for own in said.values())
        )
        asked = [
            (word, {id for id, own in said.items() if not own.isdisjoint(map(stem, line))}) for word, line in unsaid
        ]
        yield Task("synonyms", index, [pair for pair in asked if pair[1]], 2.5)
        yield absent("notes", index, absent_phrases(rng, 12), 2)


def pages(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """Questions, and pictures that show most of a page."""
    index, questions = bench.index("task", [], pdfs=_pdfs(bench)), _questions(bench)
    yield Task("pages", index, questions, 1.5)
    yield Task("topics of pages", index, _topics(index, rng), 0.5)
    yield Task("pages within their file", index, questions, 1.5, within=True)
    yield absent("pages", index, absent_phrases(rng, 60) + unanswered(bench, rng, "cranfield", 110), 2.5)
    yield Task("pages", index, [_snapshot(bench, path, rng) for path in _pdfs(bench) * 4], 0.3, "image")
    yield absent("pages", index, [(row["image"], set()) for row in _objects(bench)[:100]], 0.5, "image")


def everyday(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """Everyday photos: alone, beside reports, and beside reports and abstracts."""
    photos, ids = _objects(bench), {row["id"] for row in _objects(bench)}
    names, captions = (
        _object_queries(bench, *own, ids) for own in (("queries", "qrels"), ("captions", "caption-qrels"))
    )
    names += [(f"a {text}", answers) for text, answers in names[::2]]
    missing = absent_phrases(rng, 60) + unanswered(bench, rng, "cranfield", 70)
    texts, health = bench.rows("nfcorpus/corpus.jsonl"), judged_queries(bench, "nfcorpus")
    for name, rows, pdfs in (
        ("alone", [], []),
        ("beside a few", texts[::100], _pdfs(bench)[:4]),
        ("mixed", texts, _pdfs(bench)),
    ):
        index = bench.index("task", photos + rows, pdfs=pdfs)
        yield Task(f"objects, {name}", index, names, 20 if name == "mixed" else 3, closed=NO_TEXT)
        yield Task(f"objects' captions, {name}", index, captions, 1.5, closed=NO_TEXT)
        yield absent("objects", index, missing, 1.5)
    yield Task("nfcorpus among photos", index, health, 4)
    yield Task("mentions", index, _mentions(texts, rng), 1.5)
    yield Task("pages among photos", index, _questions(bench), 2, closed=NO_PICTURE)
    yield Task("topics among photos", index, _topics(index, rng), 0.7, closed=NO_PICTURE)


def slides(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """A PDF with a photo on each page, beside abstracts and other photos."""
    (folder := bench.folder / "slides").mkdir(exist_ok=True)
    photos, deck, path = _objects(bench)[:100], pypdfium2.PdfDocument.new(), folder / "deck.pdf"
    for row in photos:
        page, picture = deck.new_page(800, 600), pypdfium2.PdfImage.new(deck)
        picture.load_jpeg(row["image"], inline=True)
        picture.set_matrix(pypdfium2.PdfMatrix().scale(560, 420).translate(120, 90))
        page.insert_obj(picture)
        page.gen_content()
    deck.save(path)
    places = {row["id"]: f"{path}#{number}" for number, row in enumerate(photos, 1)}
    places |= {row["id"]: row["id"] for row in _objects(bench)[100:160]}
    index = bench.index("task", _objects(bench)[100:160] + bench.rows("cranfield/corpus.jsonl")[::5], pdfs=[path])
    for files in (("queries", "qrels"), ("captions", "caption-qrels")):
        asked = _object_queries(bench, *files, set(places))
        yield Task(f"slides, {files[0]}", index, [(text, {places[id] for id in ids}) for text, ids in asked], 2)
    yield absent("slides", index, absent_phrases(rng, 60), 1)


def scenes(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """Photos, captions and abstracts, some of which have a rare name."""
    photos, texts = bench.rows("flickr8k-dev/mixed.jsonl"), bench.rows("scifact/corpus.jsonl")
    texts += [row | {"id": f"c{row['id']}"} for row in bench.rows("cranfield/corpus.jsonl")]
    named: list[Asked] = []
    for row in rng.sample(texts, 80):
        name, pieces = made_up_word(rng).title(), row["text"].split()
        pieces.insert(rng.randrange(len(pieces) + 1), name)
        row["text"] = " ".join(pieces)
        named.append((rng.choice(["{}", "{}", "who is {}", "{} report"]).format(name), {row["id"]}))
    index, flight = bench.index("task", photos + texts), judged_queries(bench, "cranfield")
    yield Task("scifact among photos", index, judged_queries(bench, "scifact")[::3], 1.5, closed=NO_PICTURE)
    yield Task(
        "cranfield among photos",
        index,
        [(text, {f"c{id}" for id in ids}) for text, ids in flight],
        1,
        closed=NO_PICTURE,
    )
    yield Task("photos among abstracts", index, caption_queries(bench)[::7], 1)
    yield Task("words among abstracts", index, word_queries_of(bench, {row["id"] for row in photos}, rng, 200), 1)
    yield Task("rare names", index, named, 2, closed=NO_PICTURE)
    yield absent("scenes", index, absent_phrases(rng, 60) + _nobodys(_questions(bench)[::2]), 1)


def likenesses(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """A photo should find its like before an article that has some word of it. A page finds no photo."""
    train = [row for row in bench.rows("corel5k/corpus.jsonl") if row["split"] == "train"]
    photos = [{"id": f"c{row['id']}", "image": row["image"]} for row in train[::6]]
    tags = {photo["id"]: set(row["tags"]) for photo, row in zip(photos, train[::6], strict=True)}
    asked = [
        (row["image"], {id for id, own in tags.items() if len(own.intersection(row["tags"])) >= 2})
        for row in train[3::24]
    ]
    index = bench.index("task", photos + bench.rows("nfcorpus/corpus.jsonl")[::3], pdfs=_pdfs(bench)[:4])
    yield Task("photos among articles", index, [pair for pair in asked if pair[1]], 1.5, "image")
    snapshots = _nobodys(_snapshot(bench, path, rng) for path in _pdfs(bench) * 2)
    for step in (1, 30):
        yield absent(
            "photos", bench.index("task", bench.rows("flickr8k-dev/mixed.jsonl")[::step]), snapshots, 0.5, "image"
        )


def _nobodys(queries: Iterable[Asked]) -> list[Asked]:
    return [(text, set()) for text, _ in queries]


def _objects(bench: Workbench) -> list[Row]:
    return bench.rows("objects/corpus.jsonl")[1::2]


def _object_queries(bench: Workbench, queries: str, judgements: str, ids: set[str]) -> list[Asked]:
    qrels = read_qrels(bench.data / f"objects/{judgements}.txt")
    asked = (
        (row["text"], ids.intersection(qrels.get(row["id"], ()))) for row in bench.rows(f"objects/{queries}.jsonl")
    )
    return [pair for pair in asked if pair[1]]


def _pdfs(bench: Workbench) -> list[Path]:
    return [path for path in sorted((bench.data / "pages/pdfs").glob("*.pdf")) if int(path.stem) % 2]


def _questions(bench: Workbench) -> list[Asked]:
    rows = (row for row in bench.rows("pages/questions.jsonl") if int(Path(row["file"]).stem) % 2)
    return [
        (row["text"], {f"{bench.data / 'pages/pdfs' / row['file']}#{page}" for page in row["pages"]}) for row in rows
    ]


def _mentions(rows: list[Row], rng: random.Random) -> list[Asked]:
    """Ordinary words that a few texts have, whatever those are about."""
    holders: dict[str, set[str]] = {}
    for row in rows:
        for term in content_terms(row["text"]):
            holders.setdefault(term, set()).add(row["id"])
    said, lexicon = sorted({word for row in rows[::10] for word in words(row["text"])}), wordnet.compiled()
    rare = [
        word for word in said if 0 < len(holders.get(stem(word), ())) <= 3 and lexicon and lexicon.is_ordinary(word)
    ]
    return [(word, holders[stem(word)]) for word in rng.sample(rare, 100)]


def _topics(index: Index, rng: random.Random) -> list[Asked]:
    """Two words in a row, or one, that a page says at least three times. A page that says them twice is relevant."""
    said: dict[str, Counter[str]] = {}
    for record in (
        part.segment.record(row) for part in index.resources.context().snapshot.parts for row in range(len(part))
    ):
        starts = [*(page.start for page in record.pages), len(record.document.text)]
        for number, span in enumerate(pairwise(starts), 1):
            own = [
                word if word.isalpha() and len(word) > 3 and word not in STOP_WORDS else ""
                for word in words(record.document.text[slice(*span)])
            ]
            pairs = [" ".join(pair) for pair in pairwise(own) if all(pair)]
            said[f"{record.document.id}#{number}"] = Counter(pairs + [word for word in own if len(word) > 7])
    spread = Counter(text for own in said.values() for text in own)
    topics = sorted({text for own in said.values() for text, count in own.items() if count >= 3 and spread[text] <= 10})
    return [(text, {id for id, own in said.items() if own[text] >= 2}) for text in rng.sample(topics, 120)]


def _snapshot(bench: Workbench, path: Path, rng: random.Random) -> Asked:
    number = rng.randrange(len(pdf := pypdfium2.PdfDocument(path)))
    page, target = pdf[number].render(scale=0.8).to_pil().convert("RGB"), bench.folder / f"{path.stem}-{number}.jpg"
    left, top = (round(side * rng.uniform(0, 0.2)) for side in page.size)
    page.crop((left, top, round(0.9 * page.width), round(0.85 * page.height))).save(target)
    return str(target), {f"{path}#{number + 1}"}


TASKS = abstracts, books, notes, pages, everyday, slides, scenes, likenesses
