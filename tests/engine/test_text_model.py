import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from conftest import drawing, fill
from sightword import Document, Index
from sightword_engine.encoders.sentence import ENGLISH, TextModel, TextModelChoice
from sightword_engine.encoders.sentence.checkpoint import Checkpoint
from sightword_engine.encoders.sentence.prepare import prepare
from sightword_engine.encoders.siglip.prepare import CALIBRATION_TEXTS
from sightword_engine.errors import SightwordError
from sightword_engine.system.reporting import Reporter

PASSAGES = {
    "how do I make a loaf": "Knead the dough, let it rise overnight, and bake it in a hot oven.",
    "curing an infection": "The doctor prescribed antibiotics, and the fever was gone within three days.",
    "company earnings": "Revenue grew by 12% in the third quarter, and profit doubled.",
}
ODD_TEXTS = ["", " \n", "\ud800 a\0b", "山上的雪 ☃", "ab " * 1_000_000, "a" * 1_000_000]
CONFIG = {"hidden_size": 16, "num_attention_heads": 2, "num_hidden_layers": 1, "max_position_embeddings": 40}


@pytest.fixture(scope="module")
def english():
    return ENGLISH.load(Reporter(), 1)


@pytest.fixture
def tiny(tmp_path, monkeypatch):
    """A random checkpoint with a unigram tokenizer, as multilingual models have."""
    monkeypatch.setattr("sightword_engine.encoders.sentence.choice.cache_folder", lambda: tmp_path / "cache")
    random = np.random.default_rng(0)
    pieces = ["<s>", "</s>", "<unk>", "▁", "a", "b", "c", "ab", "▁a", "bc", "▁abc", "ca", "雪", "q"]
    tokenizer = Tokenizer(models.Unigram([(piece, -random.uniform(1, 9)) for piece in pieces], 2, False))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Metaspace()
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 1)])
    tables = {"word": len(pieces), "position": 40, "token_type": 2}
    shapes = {f"embeddings.{name}_embeddings.weight": (rows, 16) for name, rows in tables.items()}
    dense = ["attention.self.query", "attention.self.key", "attention.self.value", "attention.output.dense"]
    layer = dict.fromkeys([*dense, "intermediate.dense", "output.dense"], (16, 16))
    layer |= dict.fromkeys(["attention.output.LayerNorm", "output.LayerNorm"], (16,))
    parts = {f"encoder.layer.0.{name}": shape for name, shape in layer.items()} | {"embeddings.LayerNorm": (16,)}
    for name, shape in parts.items():
        shapes |= {f"{name}.weight": shape, f"{name}.bias": (16,)}
    files = {
        "config.json": json.dumps(CONFIG),
        "1_Pooling/config.json": '{"pooling_mode_mean_tokens": true}',
        "tokenizer.json": tokenizer.to_str(),
    }
    folder = fill(tmp_path / "tiny", files)
    save_file(
        {name: random.normal(size=shape).astype("f4") for name, shape in shapes.items()}, folder / "model.safetensors"
    )
    return folder


def load(folder):
    return TextModelChoice.named(str(folder), Reporter()).load(Reporter(), 1)


def test_a_query_finds_its_passage_without_a_shared_word(english):
    scores = np.stack([*map(english.query, PASSAGES)]) @ np.stack([*map(english.passage, PASSAGES.values())]).T
    assert scores.argmax(axis=1).tolist() == [0, 1, 2]


def test_int8_stays_close_to_float(english, tmp_path):
    prepare(Checkpoint.fetch(ENGLISH.name, Reporter()), tmp_path, quantised=False)
    exact = TextModel(tmp_path, 1)
    assert min(english.passage(text) @ exact.passage(text) for text in [*PASSAGES, *PASSAGES.values()]) > 0.99


def test_any_text_gives_the_same_unit_vector_on_any_thread(english, tiny):
    for model in (english, load(tiny)):
        vectors = np.stack([*map(model.passage, ODD_TEXTS)])
        assert vectors.dtype == "f4"
        assert np.allclose(np.linalg.norm(vectors, axis=1), 1)
        with ThreadPoolExecutor(3) as pool:
            assert np.array_equal([*pool.map(model.passage, ODD_TEXTS)], vectors)


def test_256_tokens_are_read(english):
    for words, is_read in ((253, True), (254, False)):
        cat, dog = (english.passage("the " * words + last) for last in ("cat", "dog"))
        assert np.array_equal(cat, dog) != is_read


def test_a_unigram_vocabulary_on_disk_cuts_as_the_original(tiny):
    model, original = load(tiny), Tokenizer.from_file(str(tiny / "tokenizer.json"))
    random = np.random.default_rng(0)
    for text in ["", "??", *("".join(random.choice(list("aAbbcc 雪?"), 25)) for _ in range(100))]:
        assert model.token_ids(text) == original.encode(text).ids


def test_pooling_and_prefixes_change_the_key_and_the_vectors(tiny):
    key, mean = TextModelChoice.named(tiny).key, load(tiny)
    e5 = tiny.rename(tiny.with_name("e5-tiny"))
    assert TextModelChoice.named(e5).key != key
    assert np.array_equal(load(e5).query("abc"), mean.query("query: abc"))
    assert np.array_equal(load(e5).passage("abc"), mean.query("passage: abc"))
    fill(e5.rename(tiny), {"1_Pooling/config.json": '{"pooling_mode_cls_token": true}'})
    assert not np.allclose(load(tiny).query("abc"), mean.query("abc"), atol=0.01)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("config.json", '{"model_type": "mpnet"}', "model_type is 'mpnet'"),
        ("config.json", "{}", "hidden_size"),
        ("config.json", json.dumps(CONFIG | {"num_hidden_layers": 2}), "do not fit"),
        ("modules.json", '[{"type": "sentence_transformers.models.Dense"}]', "Dense module"),
        ("1_Pooling/config.json", '{"pooling_mode_max_tokens": true}', "max_tokens"),
        ("tokenizer.json", "{", "damaged"),
        ("model.safetensors", "nothing", "damaged"),
    ],
)
def test_what_cannot_be_run_is_refused(tiny, name, content, message):
    with pytest.raises(SightwordError, match=message):
        load(fill(tiny, {name: content}))


def test_a_changed_folder_is_not_taken_for_the_model_of_an_index(tiny):
    choice = TextModelChoice.named(tiny)
    fill(tiny, {"config.json": json.dumps(CONFIG | {"num_attention_heads": 4})})
    with pytest.raises(SightwordError, match="needs the text model"):
        choice.load(Reporter(), 1)


def test_names():
    for name in ("english", "sentence-transformers/all-MiniLM-L6-v2", pickle.loads(pickle.dumps(ENGLISH))):
        assert TextModelChoice.named(name) == ENGLISH
    with pytest.raises(SightwordError, match="no text model 'englsh'"):
        TextModelChoice.named("englsh")


def test_another_model_reads_the_texts_again_and_no_picture(index, tiny, encoded):
    index.add([Document("boat", drawing("14"), text="A regatta"), Document("note", text="abc")])
    Index(index.path, text_model=tiny).learn(if_needed=True)
    index.add(Document("more", text="ca"))
    assert (index.status().text_model, index.search("regatta")[0].id, encoded) == (str(tiny), "boat", [])


def test_a_model_that_puts_all_texts_close_together_is_centred(tiny):
    model = load(tiny)
    vectors = np.stack([model.query(text) for text in CALIBRATION_TEXTS])
    assert (vectors @ vectors.T).mean() < 0.2
