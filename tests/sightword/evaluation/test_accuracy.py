"""`accuracy`: annotations, region labels and senses against gold labels."""

import numpy as np
import pytest
from PIL import Image

from conftest import drawing, fill, json_lines, sightword, write_rows
from sightword import SightwordError
from sightword.evaluation import (
    GoldMask,
    GoldSense,
    evaluate_annotations,
    evaluate_regions,
    evaluate_senses,
    read_gold_masks,
    read_gold_senses,
    read_gold_tags,
)


def test_annotations_are_averaged_over_words(sample, tmp_path):
    """Both pictures are given "Zibble". Its precision is 1/2 and its recall 1; those of "beach ball" are 0."""
    rows = f"ID;Image;Tags\r\ntoy-beach;;beach ball\r\n;{drawing('13')};ZIBBLE, beach ball\r\n"
    gold = read_gold_tags(fill(tmp_path, {"gold.csv": rows}) / "gold.csv")
    scores = evaluate_annotations(sample, gold, words=1, only="learned")
    assert [scores[name] for name in ("precision", "recall", "F1", "N+")] == pytest.approx([1 / 4, 1 / 2, 1 / 3, 1])


def test_regions_are_scored_by_labelled_pixels(sample, tmp_path):
    """The mask is the product's own labelling, with the left half given to a class that it never names."""
    regions = sample.annotate_regions(drawing("12"))
    classes = [*sorted({region.words[0].word for region in regions}), "no such thing"]
    mask = sum(region.mask * (classes.index(region.words[0].word) + 1) for region in regions)
    mask[:, : len(mask) // 2], mask[:3] = len(classes), 0
    Image.fromarray(np.kron(mask, np.ones((3, 5))).astype("u1")).save(tmp_path / "mask.png")
    gold = read_gold_masks(write_rows(tmp_path / "gold.jsonl", [{"id": "toy-beach", "mask": "mask.png"}]))
    assert evaluate_regions(sample, gold, classes)["pixel_accuracy"] == 0.5
    with pytest.raises(SightwordError, match=r"mask\.png.*list them all"):
        evaluate_regions(sample, gold, classes[:-1])
    Image.new("RGB", (8, 8)).save(tmp_path / "colour.png")
    with pytest.raises(SightwordError, match="one channel"):
        evaluate_regions(sample, [GoldMask(tmp_path / "colour.png", id="toy-beach")], classes)


def test_the_command_scores_senses_beside_the_first_sense(sample, tmp_path):
    rows = [{"word": "mouse", "sense": f"mouse.n.0{n}", "image": drawing(name)} for n, name in ((1, "05"), (4, "06"))]
    gold = write_rows(tmp_path / "gold.jsonl", rows)
    (scores,) = json_lines(sightword("accuracy", "senses", gold, "--json", "--index", sample.path))
    assert (scores["cases"], scores["accuracy"], scores["baseline"]) == (2, 1, 0.5)


def test_a_sense_that_the_word_lacks_is_missed(sample):
    assert evaluate_senses(sample, [GoldSense("mouse", "bat.n.01")])["accuracy"] == 0


@pytest.mark.parametrize(
    ("reader", "content", "message"),
    [
        (read_gold_tags, '{"id": "a"}', 'line 1.*list of "tags"'),
        (read_gold_tags, '{"tags": ["a"]}', 'needs an "image"'),
        (read_gold_masks, '{"id": "a"}', 'needs a "mask"'),
        (read_gold_senses, '{"word": "bat"}', 'its "sense"'),
        (read_gold_senses, '{"word": "bat", "sense": "bat.n.01", "image": "gone.jpg"}', r"no picture .*gone\.jpg"),
    ],
)
def test_bad_gold_names_the_place(tmp_path, reader, content, message):
    with pytest.raises(SightwordError, match=message):
        reader(fill(tmp_path, {"gold.jsonl": f"{content}\n{content}"}) / "gold.jsonl")
