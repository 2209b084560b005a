"""The translation model's EM, on pictures and words drawn from a known model."""

import numpy as np

from sightword_engine.models.barnard.mixture import Mixture
from sightword_engine.models.barnard.translation import Blobs, Translation
from sightword_engine.models.tagger.pairs import Pairs

CONCEPTS, WORDS, FEATURES, PICTURES, REGIONS = 6, 12, 8, 3000, 3


def test_em_recovers_the_concepts_and_their_words():
    """A picture's one word comes from one of its regions, and nothing says from which."""
    rng = np.random.default_rng(0)
    means = 4 * np.eye(CONCEPTS, FEATURES)
    table = np.kron(np.eye(CONCEPTS), [0.7, 0.3])  # each concept has two words of its own
    concepts = rng.integers(CONCEPTS, size=(PICTURES, REGIONS))
    points = (means[concepts] + rng.normal(size=(PICTURES, REGIONS, FEATURES))).astype("f4")
    named = concepts[np.arange(PICTURES), rng.integers(REGIONS, size=PICTURES)]
    words = rng.multinomial(1, table[named]).argmax(axis=1)
    blobs = Blobs(points, np.tile(np.arange(CONCEPTS), (PICTURES, REGIONS, 1)), np.ones((PICTURES, REGIONS), bool))
    rough = Mixture(means + rng.normal(0, 0.7, means.shape), np.ones(means.shape), np.zeros(CONCEPTS))

    fitted = Translation.fit(blobs, Pairs(np.arange(PICTURES), words, PICTURES, WORDS), rough)

    assert np.abs(fitted.concepts.means - means).max() < 0.2 < np.abs(rough.means - means).mean()
    # Half the distance between two rows is the probability that is misplaced. Counting co-occurrences misplaces 0.56.
    assert np.abs(fitted.table - table).sum(axis=1).max() / 2 < 0.25
    assert (np.argsort(-fitted.table)[:, :2] == np.argsort(-table)[:, :2]).all()
    assert (fitted.region_words(blobs).argmax(axis=2) == table.argmax(axis=1)[concepts]).mean() > 0.95
