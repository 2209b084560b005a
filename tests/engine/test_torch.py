"""The torch path and other checkpoints, on the CPU. Run with `make test-torch`."""

import io
import json
import shutil
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np
import pytest
import sentencepiece

from conftest import CORPUS, drawing, fill, json_lines, sightword
from sightword import Index, SightwordError
from sightword_engine.arrays import unit
from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.siglip import cache
from sightword_engine.encoders.siglip.checkpoint import Checkpoint
from sightword_engine.encoders.siglip.prepare import prepare
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.io.files import cache_folder
from sightword_engine.io.pictures import PictureData
from sightword_engine.system.reporting import Reporter

torch, transformers = pytest.importorskip("torch"), pytest.importorskip("transformers")
accelerated = pytest.importorskip("sightword_engine.encoders.siglip.accelerated")

PICTURES = [PictureData(drawing(name)).pixels(224) for name in ("02", "14", "15")]
TEXTS = ["A sailing boat", "It's a RED bat,  at night!", "word " * 100]


def together(work, items):
    with ThreadPoolExecutor(len(items)) as pool:
        return list(pool.map(work, items))


def cosine(one, other):
    return np.vecdot(unit(np.asarray(one, "f4")), unit(np.asarray(other, "f4")))


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    """Random weights, as SigLIP 1, in bfloat16 shards. Its towers differ, and its patches leave pixels over."""
    folder, tokenizer = tmp_path_factory.mktemp("small"), io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter((CORPUS / "corpus.jsonl").read_text().lower().splitlines()),
        model_writer=tokenizer,
        vocab_size=900,
        model_type="bpe",
        pad_id=0,
        eos_id=1,
        unk_id=2,
        bos_id=-1,
        minloglevel=2,
    )
    (folder / "spiece.model").write_bytes(tokenizer.getvalue())
    vision = {"hidden_size": 72, "num_attention_heads": 3, "num_hidden_layers": 5, "image_size": 130, "patch_size": 14}
    text = {"hidden_size": 40, "num_attention_heads": 2, "num_hidden_layers": 2, "max_position_embeddings": 16}
    text |= {"vocab_size": 900, "projection_size": 72, "intermediate_size": 96}
    torch.manual_seed(0)
    config = transformers.SiglipConfig(text_config=text, vision_config=vision | {"intermediate_size": 100})
    transformers.SiglipModel(config).to(torch.bfloat16).save_pretrained(folder, max_shard_size="200KB")
    assert len(Checkpoint(folder).weights()) > 1
    return folder


@pytest.fixture(scope="module")
def small_in_float(small, tmp_path_factory):
    folder = tmp_path_factory.mktemp("float")
    prepare(Checkpoint(small), folder, quantised=False)
    return folder


def test_the_default_model_gives_the_vectors_and_regions_of_onnx():
    choice = EncoderChoice.named(None)
    ours, usual = choice.load(Reporter(), 1, "cpu"), choice.load(Reporter(), 2)
    for one, other in zip(together(ours.picture, PICTURES), map(usual.picture, PICTURES), strict=True):
        assert cosine(one.vector, other.vector) > 0.99
        assert cosine(one.regions[one.patch_map], other.regions[other.patch_map]).mean() > 0.9
    assert cosine(together(ours.text, TEXTS), [usual.text(text) for text in TEXTS]).min() > 0.99


def test_half_precision_is_close_for_the_default_model():
    choice = EncoderChoice.named(None)
    half = accelerated.AcceleratedSiglip(
        cache.prepared_folder(choice.key, None, Reporter()), cache.fetch(None, Reporter()), "cpu", half=True
    )
    usual = choice.load(Reporter(), 2)
    assert cosine(half.picture(PICTURES[1]).vector, usual.picture(PICTURES[1]).vector) > 0.99
    assert cosine(half.text(TEXTS[0]), usual.text(TEXTS[0])) > 0.99
    assert half._pictures._work._model.dtype == half._texts._work._model.dtype == torch.float16


def test_another_shape_matches_transformers_on_both_paths(small, small_in_float):
    model = transformers.SiglipModel.from_pretrained(small, dtype=torch.float32)
    tokens = transformers.SiglipTokenizer(str(small / "spiece.model"))(
        TEXTS, padding="max_length", max_length=16, truncation=True, return_tensors="pt"
    ).input_ids
    pixels = np.stack([picture.resize((130, 130), 3) for picture in PICTURES]).transpose(0, 3, 1, 2)
    with torch.no_grad():
        truth = model(input_ids=tokens, pixel_values=torch.tensor(pixels / 127.5 - 1).float())
    paths = Siglip(small_in_float, 1), accelerated.AcceleratedSiglip(small_in_float, Checkpoint(small), "cpu")
    encodings = [together(encoder.picture, PICTURES) for encoder in paths]
    for encoder, pictures in zip(paths, encodings, strict=True):
        assert [encoder.token_ids(text) for text in TEXTS] == tokens.tolist()
        assert cosine([picture.vector[:72] for picture in pictures], truth.image_embeds).min() > 0.9999
        assert cosine(np.stack(together(encoder.text, TEXTS))[:, :72], truth.text_embeds).min() > 0.9999
    for one, other in zip(*encodings, strict=True):
        assert (one.patch_map.shape, one.regions.shape) == ((9, 9), (12, 188))
        assert cosine(one.regions[one.patch_map], other.regions[other.patch_map]).mean() > 0.99


def test_an_index_from_a_device_is_searched_and_extended_without_torch(small, tmp_path):
    model = shutil.copytree(small, tmp_path / "model")
    own = {"SIGHTWORD_CACHE": str(tmp_path / "cache"), "SIGHTWORD_INDEX": str(tmp_path / "index")}
    shutil.copytree(
        cache_folder(), tmp_path / "cache", ignore=lambda _, names: [n for n in names if "wordnet" not in n]
    )
    photos = fill(tmp_path / "photos", {f"{name}.png": drawing(name) for name in ("02", "14", "15")})
    fill(photos, {"soup.md": "Lentil soup"})
    built = sightword("index", photos, "--encoder", model, "--device", "cpu", **own)
    assert "4 added" in built.stdout
    assert "UNEXPECTED" not in built.stderr

    blocker = "import sys; sys.modules.update(torch=None, transformers=None)"
    own["PYTHONPATH"] = ":".join([str(fill(tmp_path / "site", {"sitecustomize.py": blocker})), *sys.path])
    assert "torch extra" in sightword("index", photos, "--device", "cpu", check=False, **own).stderr
    PICTURES[1].save(tmp_path / "new.bmp")
    hits = json_lines(sightword("search", "--image", tmp_path / "new.bmp", "--json", **own))
    assert next(hit["id"] for hit in hits if "image" in hit).endswith("14.png")
    assert len(sightword("run", CORPUS / "queries.jsonl", "--only", "embedding", **own).stdout.splitlines()) >= 4
    assert "soup.md" in sightword("search", "lentils", "--explain", **own).stdout
    assert "1 added" in sightword("index", fill(photos, {"01.png": drawing("01")}), **own).stdout


@pytest.mark.parametrize(("device", "message"), [("cuda:99", "finds no device cuda:99"), ("gpu", "Use cuda")])
def test_an_absent_device_is_refused_before_any_work(tmp_path, device, message):
    for write in (lambda index: index.sync(CORPUS), lambda index: index.add([])):
        with pytest.raises(SightwordError, match=message):
            write(Index(tmp_path / "index", device=device))
    assert not (tmp_path / "index").exists()


def test_a_config_that_does_not_fit_the_weights_is_refused(small, tmp_path):
    model = shutil.copytree(small, tmp_path / "model")
    config = json.loads((model / "config.json").read_text())
    config["vision_config"]["num_hidden_layers"] = 4
    fill(model, {"config.json": json.dumps(config)})
    with pytest.raises(SightwordError, match="do not fit its config"):
        prepare(Checkpoint(model), tmp_path)


def test_a_batch_shrinks_to_fit_the_device():
    def forward(model, batch):
        if len(batch) > fits:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return [batch * 2]

    tower, fits = accelerated.DeviceTower(torch.nn.Identity, forward, "cpu", half=False), 3
    assert np.ravel(tower(list(np.arange(10.0)[:, None]))).tolist() == list(range(0, 20, 2))
    fits = 0
    with pytest.raises(SightwordError, match="failed on cpu: CUDA out of memory"):
        tower([np.ones(1)])


def test_an_overflow_in_half_precision_falls_back_to_float():
    def forward(model, batch):
        return [batch.to(model.weight.dtype) * 1000]

    tower = accelerated.DeviceTower(lambda: torch.nn.Linear(1, 1), forward, "cpu", half=True)
    assert tower([np.array([1000.0])])[0][0] == 1e6


def test_towers_take_turns_on_the_device():
    def forward(model, batch):
        with suppress(threading.BrokenBarrierError):
            both_inside.wait(0.2)
        return [batch]

    both_inside = threading.Barrier(2)
    towers = [accelerated.DeviceTower(torch.nn.Identity, forward, "cpu", half=False) for _ in range(2)]
    together(lambda tower: tower([np.ones(1)]), towers)
    assert both_inside.broken
