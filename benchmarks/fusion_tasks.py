"""The collections and queries that fusion is fitted on, all made from the parts marked for fitting.

Beside the benchmarks as they are, they cover what users bring and no benchmark has: tiny collections, captions about
something else, articles with pictures, names, and telling file names. The mixed collections are in `mixed_tasks`.
"""

import random
import shutil
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from common import Row, Workbench, made_up_word
from sightword import Index
from sightword.evaluation import read_qrels
from sightword_engine import wordnet
from sightword_engine.text.analysis import content_terms, content_words
from sightword_query.fusion.model import GATES

# A text or the path of a picture, and the ids of the relevant documents. That of a page ends in #number.
Asked = tuple[str, set[str]]
# Model-written. A caption that has one word of a line answers each of the others.
SYNONYMS = """
    child kid youngster, bicycle bike, car automobile, ocean sea, dog canine puppy, woman lady, man guy gentleman,
    baby infant, rock stone boulder, grass lawn, street road, forest woods, hat cap, jacket coat, beach shore seaside,
    river stream creek, path trail, motorcycle motorbike, field meadow, sofa couch, city town, boat vessel, shop store,
    jump leap, run sprint, climb ascend, throw toss, smile grin, sleep nap, cyclist biker, mountain peak, pants trousers
"""
# Model-written: things that none of the photos shows, and none of the texts is about.
ABSENT = """
    walrus, harp, igloo, submarine, typewriter, armadillo, chandelier, koala, sewing machine, platypus,
    grand piano, totem pole, hedgehog, lava lamp, chess board, bagpipes, flamingo, meerkat, jukebox, telescope, anvil,
    pineapple tree, porcupine, gramophone, snow globe, hourglass, tarantula, seahorse, pharaoh, sloth,
    chameleon, cactus garden, windmill, treasure chest, dinosaur skeleton, spinning wheel, abacus, toucan,
    beehive, rhinoceros, cuckoo clock, suit of armour, pipe organ, zeppelin, panda, waffle iron, volcano, lobster trap,
    gorilla, origami crane, roulette wheel, peacock, catapult, bonsai, pocket watch, wedding ring, badger,
    jellyfish, sundial, otter, pirate ship, matryoshka, dartboard, hippopotamus
"""
NO_PICTURE, NO_TEXT = ["photo_gate"], ["page_gate", "caption_gate", "article_gate"]
FRAMES = ["{}", "{}", "a {}", "a blue {}", "a big {}", "an old {}", "a white {}", "a little {}", "a {} at night"]
PLACES = [
    "Oslo",
    "Lisbon",
    "Marek",
    "Archive",
    "Kyoto",
    "Hannah",
    "Easter",
    "Tahoe",
    "Workshop",
    "Zoltan",
    "Favourites",
]


@dataclass(frozen=True)
class Task:
    """A collection with judged queries. Tasks of one name share its weight."""

    name: str
    index: Index
    queries: list[Asked]
    weight: float = 1
    kind: str = "text"
    bare_only: bool = False  # whether only the documents without text are judged
    within: bool = False  # whether only the file that has the answer is
    closed: Sequence[str] = ()  # the gates whose units have nothing to do with the queries


def absent(name: str, index: Index, queries: list[Asked], weight: float, kind: str = "text") -> Task:
    """Queries that nothing answers."""
    return Task(f"absent from {name}", index, queries, weight, kind, closed=list(GATES))


def caption_queries(bench: Workbench) -> list[Asked]:
    return [(row["text"], {row["id"].rpartition("-")[0]}) for row in bench.rows("flickr8k-dev/queries.jsonl")]


def word_queries_of(bench: Workbench, ids: set[str], rng: random.Random, count: int) -> list[Asked]:
    """One or two words. A document is relevant if one of its photo's captions, indexed or not, has them or synonyms."""
    said = {row["id"]: row["text"] for row in bench.rows("flickr8k-dev/texts.jsonl") if row["id"] in ids}
    own = [(text, id) for text, answers in caption_queries(bench) for id in answers & ids]
    for text, id in own:
        said[id] += f" {text}"
    stems, lexicon = {id: set(content_terms(text)) for id, text in said.items()}, wordnet.compiled()
    for alike in map(content_terms, SYNONYMS.split(",")):
        stems = {id: own if own.isdisjoint(alike) else own.union(alike) for id, own in stems.items()}
    texts = {word for word in content_words(SYNONYMS) if rng.random() < count / 200}
    for text, _ in rng.choices(own, k=count):
        nouns = [word for word in content_words(text) if lexicon and lexicon.part_of_speech(word) == "n"]
        texts.add(" ".join(rng.sample(nouns, min(len(nouns), rng.choice([1, 1, 2])))))
    asked = [(text, {id for id in ids if stems[id].issuperset(content_terms(text))}) for text in sorted(texts - {""})]
    return [pair for pair in asked if pair[1]]


def absent_phrases(rng: random.Random, count: int) -> list[Asked]:
    """Short queries for what no collection here has."""
    nouns = [noun.strip() for noun in ABSENT.split(",")]
    return [(rng.choice(FRAMES).format(noun), set()) for noun in rng.sample(nouns, count)]


def judged_queries(bench: Workbench, name: str) -> list[Asked]:
    """Those of a set of abstracts that are for fitting."""
    prefix = "fit-" * (name == "scifact")
    qrels, rows = read_qrels(bench.data / name / f"{prefix}qrels.txt"), bench.rows(f"{name}/{prefix}queries.jsonl")
    rows = [row for row in rows if row["id"] in qrels and (name != "cranfield" or int(row["id"]) % 2)]
    return [(row["text"], {id for id, grade in qrels[row["id"]].items() if grade > 0}) for row in rows]


def unanswered(bench: Workbench, rng: random.Random, name: str, count: int) -> list[Asked]:
    """Some of those, for a collection on another subject."""
    return [(text, set()) for text, _ in rng.sample(judged_queries(bench, name), count)]


def flickr(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    queries, captioned = caption_queries(bench), bench.rows("flickr8k-dev/captioned.jsonl")
    for name, weight in (("photos", 1), ("captioned", 12), ("mixed", 12), ("texts", 0.5)):
        index = bench.index("task", bench.rows(f"flickr8k-dev/{name}.jsonl"))
        yield Task(name, index, queries[::2], weight)
        yield absent("flickr", index, absent_phrases(rng, 60) + unanswered(bench, rng, "cranfield", 30), 0.5)
        if name == "texts":
            ids = {row["id"] for row in captioned}
            yield Task("texts, a word or two", index, word_queries_of(bench, ids, random.Random(2), 300), 0.7)
        if name == "mixed":
            yield Task(
                "mixed, a word or two",
                index,
                word_queries_of(bench, {row["id"] for row in captioned}, random.Random(1), 600),
                1.5,
            )
    yield Task("texts", index, [(row["image"], {row["id"]}) for row in captioned[::2]], 2, "image")

    # A third of the photos are bare, and a third carry the caption of another.
    bare = [{"id": row["id"], "image": row["image"]} for row in captioned[::3]]
    movers = captioned[1::3]
    holder = {row["id"]: movers[number - 1]["id"] for number, row in enumerate(movers)}
    moved = [movers[number - 1] | {"text": row["text"]} for number, row in enumerate(movers)]
    asked = [(text, ids | {holder.get(id, id) for id in ids}) for text, ids in queries[::3]]
    yield Task("other captions", bench.index("task", bare + moved + captioned[2::3]), asked, 1.5)

    few = [
        row if number % 40 == 0 else {"id": row["id"], "image": row["image"]} for number, row in enumerate(captioned)
    ]
    few = [
        {"id": row["id"], "text": captioned[number]["text"]} if number % 40 == 1 else row
        for number, row in enumerate(few)
    ]
    yield Task("few captions", bench.index("task", few), queries[::5], 0.5)

    filler = (bench.data / "flickr8k-dev/train-captions.txt").read_text().splitlines()
    articles = [row | {"text": " ".join([row["text"], *rng.sample(filler, 6)])} for row in captioned[1::3]]
    yield Task("articles", bench.index("task", bare + articles + captioned[2::3]), queries[::5], 0.3)

    told = {row["id"]: [row["text"]] for row in captioned}
    for text, (id,) in queries:
        told[id].append(text)
    stories = [{"id": row["id"], "text": " ".join(told[row["id"]] + rng.sample(filler, 5))} for row in captioned[:300]]
    index = bench.index("task", stories + [{"id": row["id"], "text": row["text"]} for row in captioned[300:400]])
    yield Task("articles", index, [(row["image"], {row["id"]}) for row in captioned[:400]], 1, "image")


def tiny(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    queries, captioned = caption_queries(bench), bench.rows("flickr8k-dev/captioned.jsonl")
    for size in [3] * 12 + [10] * 8 + [40] * 3 + [150]:
        chosen = rng.sample(captioned, size)
        rows = [
            {key: value for key, value in row.items() if key != dropped}
            for row in chosen
            for dropped in [rng.choice(["image", "text", ""])]
        ]
        ids, index = {row["id"] for row in rows}, bench.index("task", rows)
        yield Task("tiny", index, [query for query in queries if query[1] <= ids] + rng.sample(queries, size // 2 + 1))
        yield absent("tiny", index, absent_phrases(rng, 10), 2.5)
        yield Task("tiny, a word or two", index, word_queries_of(bench, ids, random.Random(size), 12), 1)
        texts = [{"id": row["id"], "text": row["text"]} for row in chosen]
        yield Task("tiny", bench.index("task", texts), [(row["image"], {row["id"]}) for row in chosen], 0.5, "image")


def cranfield(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    abstracts, queries = bench.rows("cranfield/corpus.jsonl"), judged_queries(bench, "cranfield")
    mixed = bench.rows("flickr8k-dev/mixed.jsonl")
    decoration = [row["image"] for row in bench.rows("corel5k/corpus.jsonl") if row["split"] == "train"][:700]
    illustrated = [
        row | {"image": decoration[number // 2]} if number % 2 else row for number, row in enumerate(abstracts)
    ]
    index = bench.index("task", illustrated + mixed)
    yield Task("illustrated cranfield", index, queries, 0.7, closed=NO_PICTURE)
    yield Task("photos among cranfield", index, caption_queries(bench)[::4], 0.5)
    yield Task(
        "photos among cranfield",
        index,
        [(row["image"], {row["id"]}) for row in bench.rows("flickr8k-dev/photos.jsonl")[::2]],
        0.2,
        "image",
    )

    # A few articles among many photos must not turn up for everything, yet be found for their own subject.
    articles = [row for row in abstracts if row["id"] in {min(ids) for _, ids in queries[::5] if ids}]
    photos = [row for row in bench.rows("corel5k/corpus.jsonl") if row["split"] == "train"][::9]
    index = bench.index("task", articles + [{"id": f"c{row['id']}", "image": row["image"]} for row in photos])
    words = sorted({tag for row in photos for tag in row["tags"]})
    yield Task(
        "few articles",
        index,
        [(word, {f"c{row['id']}" for row in photos if word in row["tags"]}) for word in words],
        0.5,
        closed=NO_TEXT,
    )
    yield Task("few articles, their subjects", index, queries, 0.2)


def names(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """A folder in which some documents have a name in their caption or in their file's or folder's name."""
    folder = bench.folder / "named"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    descriptions = {next(iter(ids)): text for text, ids in caption_queries(bench)}
    queries: list[Asked] = []
    in_place: dict[str, set[str]] = {}
    for number, row in enumerate(bench.rows("flickr8k-dev/mixed.jsonl")):
        stem, text = f"{number}", row.get("text")
        name = made_up_word(rng) if number % 5 == 0 else ""
        if name and text and rng.random() < 0.6:
            text = f"{name.title()}. {text}"
        elif name:
            stem = f"{name}-{number}"
        elif number % 5 == 1:  # ordinary words, which fit the document or do not
            about = descriptions[row["id"] if rng.random() < 0.5 else rng.choice(list(descriptions))]
            stem = "-".join([*rng.sample(content_terms(about) * 2, 2), stem])
        if number % 5 == 2:
            place = PLACES[int(len(PLACES) * rng.random() ** 2)]
            (folder / place).mkdir(exist_ok=True)
            stem = f"{place}/{stem}"
        if text:
            (folder / f"{stem}.txt").write_text(text)
        if "image" in row:
            (folder / f"{stem}.jpg").symlink_to(row["image"])
        ids = {str(folder / f"{stem}.{'jpg' if 'image' in row else 'txt'}")}
        if number % 5 == 2:
            in_place.setdefault(place, set()).update(ids)
            queries += [(f"{descriptions[row['id']]} {place}", ids)] * (number % 4 == 0)
        if name:
            queries += [(name, ids), (rng.choice(["photo of {}", "{} last summer", "where is {}"]).format(name), ids)]
        if number % 2 == 0:
            queries.append((descriptions[row["id"]], ids))
    index = bench.empty_index("task")
    index.sync(folder)
    yield Task("names", index, queries, 0.5)
    yield Task("folders", index, list(in_place.items()), 0.3)


def corel(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    train = [row for row in bench.rows("corel5k/corpus.jsonl") if row["split"] == "train"]
    rng.shuffle(train)
    words = (bench.data / "corel5k/words.txt").read_text().split()

    def word_queries(rows: list[Row]) -> list[Asked]:
        return [(word, {row["id"] for row in rows if word in row["tags"]}) for word in words]

    def keeping(rows: list[Row], *keys: str) -> list[Row]:
        return [{key: row[key] for key in ("id", *keys)} for row in rows]

    yield Task("bare corel", bench.index("task", keeping(train[:1000], "image")), word_queries(train[:1000]), 0.5)
    rows = (
        keeping(train[:1200], "image") + keeping(train[1200:1800], "image", "tags") + keeping(train[1800:2000], "tags")
    )
    index = bench.index("task", rows)
    yield Task("mixed corel", index, word_queries(train[:2000]), 0.5)
    yield Task("mixed corel, bare", index, word_queries(train[:1200]), 0.3, bare_only=True)
    alike = [
        (
            query["image"],
            {row["id"] for row in train[:2000] if 2 * len(tags & set(row["tags"])) >= len(tags | set(row["tags"]))},
        )
        for query in train[2000:2300]
        for tags in [set(query["tags"])]
    ]
    yield Task("mixed corel", index, alike, 1, "image")
    yield absent("tags", index, absent_phrases(rng, 40), 0.3)
    for start in range(6):
        index = bench.index("task", few := rows[start::50])
        shown = [pair for pair in word_queries(train[start:2000:50]) if pair[1]]
        yield Task("tiny corel", index, rng.sample(shown, len(few) // 2), 0.5)
        yield absent("few tags", index, absent_phrases(rng, 25), 2)
    yield Task("tiny corel", index, alike, 0.5, "image")

    index = bench.index("task", keeping(train[:900], "image") + keeping(train[900:], "image", "tags"))
    yield Task("tagged corel", index, word_queries(train[:900]), 3, bare_only=True)
    disguise = {word: made_up_word(rng) for word in words}
    disguised = [row | {"tags": [disguise[tag] for tag in row["tags"]]} for row in train[900:2100]]
    index = bench.index("task", keeping(train[:900], "image") + keeping(disguised, "image", "tags"))
    yield Task("made-up tags", index, [(disguise[word], ids) for word, ids in word_queries(train[:2100])], 0.4)


def taught(bench: Workbench, rng: random.Random) -> Iterator[Task]:
    """Bare photos, of which a few have a name. The queries are the name, alone and with a word that goes with it."""
    train = [row for row in bench.rows("corel5k/corpus.jsonl") if row["split"] == "train"]
    for _ in range(10):
        rows = rng.sample(train, 1000)
        counts = Counter(tag for row in rows for tag in row["tags"])
        tags: dict[str, list[str]] = {row["id"]: [] for row in rows}
        alone: list[Asked] = []
        combined: list[Asked] = []
        for word in rng.sample([word for word, count in counts.items() if 18 <= count <= 80], 3):
            name, members = made_up_word(rng).title(), [row for row in rows if word in row["tags"]]
            for row in rng.sample(members, rng.choice([3, 5, 12])):
                tags[row["id"]].append(name)
            alone.append((name, {row["id"] for row in members}))
            for other, _ in Counter(tag for row in members for tag in row["tags"] if tag != word).most_common(4):
                combined.append((f"{name} {other}", {row["id"] for row in members if other in row["tags"]}))
        index = bench.index("task", ({"id": row["id"], "image": row["image"], "tags": tags[row["id"]]} for row in rows))
        yield Task("taught name", index, alone, 0.4)
        yield Task("taught name, bare", index, alone, 0.2, bare_only=True)
        yield Task("taught name and word", index, combined, 0.4)


TASKS = flickr, tiny, cranfield, names, corel, taught  # each task's index lasts until the next is made
