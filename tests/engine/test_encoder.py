import subprocess
import sys
import time

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from conftest import drawing, fill, sightword
from sightword import Index, SightwordError
from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.batching import Batcher
from sightword_engine.encoders.siglip import cache
from sightword_engine.encoders.siglip.graph import Activations, Graph, quantise
from sightword_engine.encoders.siglip.lift import EVEN_ODDS, lift_for, lifted
from sightword_engine.io.pictures import PictureData
from sightword_engine.system.parallel import in_parallel
from sightword_engine.system.reporting import Reporter

# The first 24 components that transformers gives in float, times 1,000.
BOAT_PICTURE = [27, 15, 8, -5, 33, 49, -2, 17, 0, -2, -26, -27, -18, 20, 19, 2, 13, 30, -14, -72, -17, -27, -11, -14]
BOAT_TEXT = [-5, -13, 21, 7, 323, 24, -9, -4, 10, -7, -16, -23, -1, -10, 2, -8, 32, 1, 11, -25, 11, 12, -49, -9]


@pytest.fixture(scope="module")
def encoder():
    return EncoderChoice.named(None).load(Reporter(), threads=2)


def test_int8_vectors_match_the_float_model(encoder):
    picture = encoder.picture(PictureData(drawing("14")).pixels(224)).vector
    assert picture[:24] * 1000 == pytest.approx(BOAT_PICTURE, abs=9)
    assert encoder.text("A sailing boat")[:24] * 1000 == pytest.approx(BOAT_TEXT, abs=5)


def test_a_fast_index_remembers_it_and_does_not_mix(tmp_path, sample, encoder):
    sightword(
        "index",
        fill(tmp_path / "files", {"a.png": drawing("14"), "b.png": drawing("15")}),
        "--fast",
        "--index",
        tmp_path / "i",
    )
    index = Index(tmp_path / "i")
    assert (index.status().encoder, index.search("a snowman")[0].id) == (
        "siglip2 --fast",
        str(tmp_path / "files/b.png"),
    )
    photo = PictureData(sample.get("cat").image).pixels(224)
    fast = EncoderChoice.named(None).made_fast(True).load(Reporter(), threads=1)
    assert 0.93 < fast.picture(photo).vector.astype("f4") @ encoder.picture(photo).vector < 0.998
    with pytest.raises(SightwordError, match="not siglip2 --fast"):
        Index(sample.path, fast=True).add([])


@pytest.mark.parametrize("colour", ["white", "black"])
def test_a_plain_picture_survives_merging(encoder, colour):
    assert np.linalg.norm(encoder.picture(Image.new("RGB", (9, 9), colour)).vector) == pytest.approx(1, abs=0.01)


def test_regions_follow_the_shapes_in_a_picture(encoder):
    patch_map = encoder.picture(PictureData(drawing("14")).pixels(224)).patch_map
    sky, sand, sail = patch_map[0, 6], patch_map[12, 7], patch_map[5, 10]
    assert len({sky, sand, sail}) == 3
    assert patch_map[12, 9] == sand
    assert len(np.unique(patch_map)) <= 16


@given(st.integers(0, 99))
def test_no_two_neighbouring_weights_can_saturate_sixteen_bits(seed):
    weight = np.random.default_rng(seed).standard_t(3, (64, 16)).astype("f4")
    integers, scales = quantise(weight)
    pairs = integers.astype(int).reshape(-1, 2, 16)
    assert 255 * max(pairs.clip(min=0).sum(axis=1).max(), -pairs.clip(max=0).sum(axis=1).min()) < 2**15
    assert np.abs(integers * scales - weight).max() <= scales.max() * 0.501


def test_the_worst_case_product_is_right_on_this_cpu():
    """On x86 without VNNI, plain int8 weights would lose half of this sum."""
    zeros = np.zeros(64, "f4")
    graph = Graph({"p": Activations(zeros, zeros, zeros + 1)})
    y = graph.product("p", graph.input("x", "f4", [8, 64]), np.ones((64, 16), "f4"), np.zeros(16, "f4"))
    session = onnxruntime.InferenceSession(graph.model({"y": y}).SerializeToString())
    assert session.run(None, {"x": np.ones((8, 64), "f4")})[0] == pytest.approx(64, rel=0.01)


def test_preparing_survives_an_interruption_and_a_rival(tmp_path):
    """Two processes race over what a killed one left. The slow export is replaced by a slow note."""
    key = cache.model_key(None)
    fill(tmp_path, {f"{key}-graphs-{cache.GRAPHS}.draft/half-written": "x"})
    script = f"""
import time
from sightword_engine.encoders.siglip import cache, prepare
def note(checkpoint, target):
    print("prepared"); time.sleep(0.5); (target / "model").write_text("whole")
prepare.prepare = note
cache.cache_folder = lambda: cache.Path({str(tmp_path)!r})
assert [path.name for path in cache.prepared_folder({key!r}, None, cache.Reporter()).iterdir()] == ["model"]
"""
    rivals = [subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert "".join(rival.communicate()[0] for rival in rivals) == "prepared\n"
    assert [rival.returncode for rival in rivals] == [0, 0]


def test_a_folder_with_the_same_weights_is_the_same_encoder(sample):
    folder = cache.fetch(None, Reporter()).folder
    assert Index(sample.path, encoder=folder).search("a tabby cat")[0].id == "cat"


def test_a_wrong_encoder_is_explained(sample, tmp_path):
    with pytest.raises(SightwordError, match="no encoder 'clip'"):
        Index(tmp_path / "new", encoder="clip").add([])
    folder = fill(tmp_path / "model", {"model.safetensors": "junk", "tokenizer.model": "junk"})
    with pytest.raises(SightwordError, match="made with the encoder siglip2"):
        Index(sample.path, encoder=folder).search("x")
    assert (
        "not a SigLIP checkpoint"
        in sightword(
            "prepare", "--encoder", folder, "--index", tmp_path / "new", check=False, SIGHTWORD_CACHE=str(tmp_path)
        ).stderr
    )


def test_a_failed_download_says_what_to_do(tmp_path):
    offline = {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path), "SIGHTWORD_CACHE": str(tmp_path)}
    stderr = sightword("prepare", "--index", tmp_path / "new", check=False, **offline).stderr
    assert "1.5 GB" in stderr
    assert "--encoder" in stderr


def test_a_text_search_loads_nothing_heavy_and_no_network_client(sample):
    script = (
        f"import sys, sightword.cli; sightword.Index({str(sample.path)!r}).search('a red bat'); print(*sys.modules)"
    )
    loaded = set(subprocess.check_output([sys.executable, "-c", script], text=True).split())
    assert loaded.isdisjoint({"huggingface_hub", "nltk", "sklearn", "scipy", "onnx", "whoosh", "faiss"})
    assert loaded.isdisjoint({"torch", "transformers", "dask", "distributed"})


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ('{"model_type": "siglip2"}', "NaFlex"),
        ('{"model_type": "clip"}', "family 'clip'"),
        ('{"vision_config": {"hidden_act": "relu"}}', "sets hidden_act to relu"),
        ("{", "Cannot read"),
        ("{}", "has no tokenizer.model or spiece.model"),
    ],
)
def test_another_kind_of_model_is_refused(tmp_path, config, message):
    with pytest.raises(SightwordError, match=message):
        EncoderChoice.named(fill(tmp_path, {"config.json": config}))


def test_a_hub_name_is_pinned_to_its_commit(tmp_path, monkeypatch):
    commit, shards = "c" * 40, '{"weight_map": {"x": "2.safetensors", "y": "1.safetensors"}}'
    files = {"config.json": "{}", "preprocessor_config.json": "{}", "model.safetensors.index.json": shards}
    files |= {"spiece.model": "", "1.safetensors": "a", "2.safetensors": "bc"}
    repository = fill(tmp_path / "models--owner--model", {"refs/main": commit})
    fill(repository / "snapshots" / commit, files)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    choice = EncoderChoice.named("owner/model")
    assert choice == EncoderChoice(f"owner/model@{commit}", "siglip1-ba7816bf8f01-1") == choice.named(choice.name)
    with pytest.raises(SightwordError, match=r"Cannot download config\.json of owner/other"):
        EncoderChoice.named("owner/other")


@pytest.mark.parametrize("even_odds", [0.05, 0.11, 0.2])
def test_another_model_is_lifted_to_the_scale_of_the_default(even_odds):
    lift = lift_for(np.log(100), -100 * even_odds)
    text, picture = (
        lifted(np.array([1.0, 0]), lift),
        lifted(np.array([even_odds, (1 - even_odds**2) ** 0.5]), abs(lift)),
    )
    assert (text @ picture, text @ text, picture @ picture) == pytest.approx((EVEN_ODDS, 1, 1), abs=0.001)


def test_calls_that_arrive_during_a_batch_make_the_next():
    sizes = []

    def work(numbers):
        sizes.append(len(numbers))
        while len(sizes) == 1 and sizes[0] + len(batcher._waiting) < 9:
            time.sleep(0.001)
        return [1 / number for number in numbers]

    batcher = Batcher(work, 4)
    assert list(in_parallel(batcher, range(1, 10), 9)) == [1 / number for number in range(1, 10)]
    assert max(sizes) == 4
    with pytest.raises(ZeroDivisionError):
        batcher(0)
