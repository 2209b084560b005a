"""Encode the common nouns through which a picture finds articles, and write them to nouns.safetensors."""

from typing import cast

import numpy as np

from sightword_engine.encoders import EncoderChoice
from sightword_engine.encoders.siglip.runtime import Siglip
from sightword_engine.store import packing
from sightword_engine.store.segments.vectors import Vectors
from sightword_engine.system.reporting import Reporter
from sightword_query.annotation.zero_shot import NOUNS_FILE, NounAnnotator, Nouns


def fit_nouns(*_: object) -> None:
    """With the default encoder."""
    choice, reporter = EncoderChoice.named(None), Reporter()
    nouns = NounAnnotator.common(cast(Siglip, choice.load(reporter, threads=1)), choice.key, reporter)
    packing.save(NOUNS_FILE, Nouns(nouns.spellings, Vectors.of(nouns.vectors, np.ones(len(nouns.vectors), "i8"))))


if __name__ == "__main__":
    fit_nouns()
