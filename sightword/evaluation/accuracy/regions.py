"""The accuracy of region labels, against masks of classes."""

import os
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sightword.evaluation.accuracy.subjects import picture_of
from sightword.evaluation.io.inputs import input_rows
from sightword.index import Index
from sightword_engine.arrays import Array
from sightword_engine.documents import ImageInput
from sightword_engine.errors import SightwordError, UnreadableError
from sightword_engine.system.parallel import in_parallel
from sightword_engine.text.analysis import fold


@dataclass(frozen=True)
class GoldMask:
    """For a picture or the indexed document `id`: an image whose value n is class n, from 1. 0 is not scored."""

    mask: str | os.PathLike[str]
    image: ImageInput | None = None
    id: str | None = None


def read_gold_masks(path: str | os.PathLike[str]) -> list[GoldMask]:
    """From rows with `image` or `id`, and a `mask`, which is by default `masks/ID.png`."""
    gold = []
    for row in input_rows(path, ("id", "image", "mask"), example := '{"image": "a.jpg", "mask": "a.png"}'):
        image, id = row.subject()
        if not os.path.isfile(mask := row.picture("mask") or os.path.join(row.folder, "masks", f"{id}.png")):
            raise row.error(f'a row needs a "mask", or an "id" and a file masks/ID.png; write it as {example}')
        gold.append(GoldMask(mask, image, id))
    return gold


def evaluate_regions(index: Index, gold: Sequence[GoldMask], classes: Sequence[str]) -> dict[str, float]:
    """Label each region with one word, and score the labelled pixels. Means are over the classes that occur."""
    numbers = {fold(name): number for number, name in enumerate(classes, 1)}
    size = len(classes) + 1

    def tallies(case: GoldMask) -> Array:
        """For each class: its pixels, those given it, and those given it rightly."""
        truth = _read_mask(case.mask, len(classes))
        regions = index.annotate_regions(picture_of(index, case.image, case.id))
        labels = [numbers.get(fold(region.words[0].word), 0) if region.words else 0 for region in regions]
        patches = np.select([region.mask for region in regions], labels)
        down, across = (((np.arange(side) + 0.5) * len(patches) / side).astype(int) for side in truth.shape)
        true, given = truth[truth > 0], patches[np.ix_(down, across)][truth > 0]
        return np.array([np.bincount(some, minlength=size) for some in (true, given, true[true == given])])

    each = index.resources.reporter.track(in_parallel(tallies, gold), "Labelling", len(gold), "pictures")
    totals = sum(each, np.zeros((3, size), int))
    true, given, right = totals[:, totals[0] > 0]
    if not len(true):
        raise SightwordError("The masks have no labelled pixel. Give a pixel the line number of its class, from 1.")
    return {
        "pictures": len(gold),
        "classes": len(true),
        "pixel_accuracy": float(right.sum() / true.sum()),
        "class_accuracy": float(np.mean(right / true)),
        "mean_IoU": float(np.mean(right / (true + given - right))),
    }


def _read_mask(path: str | os.PathLike[str], classes: int) -> Array:
    from PIL import Image

    try:
        with Image.open(path) as image:
            mask = np.asarray(image).astype(int)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise UnreadableError(path, "not a readable mask; save it as a greyscale or palette PNG") from error
    if mask.ndim != 2:
        raise UnreadableError(path, "a mask has one channel of class numbers; save it as a greyscale or palette PNG")
    if classes < 255:
        mask[mask == 255] = 0  # "void" in PASCAL VOC and the sets that follow it
    if len(unknown := mask[(mask < 0) | (mask > classes)]):
        raise UnreadableError(path, f"it has the value {unknown[0]}, and there are {classes} classes; list them all")
    return mask
