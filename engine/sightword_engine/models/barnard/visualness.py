"""Visualness (Barnard, section 4), with the collection's own pictures in place of a web search."""

import numpy as np

from sightword_engine.arrays import Array, sample
from sightword_engine.models.barnard.translation import Blobs, starting_concepts
from sightword_engine.models.tagger.pairs import Pairs
from sightword_engine.models.visual.codebook import Codebook, cluster, nearest
from sightword_engine.models.visual.pictures import Pictures

COMPONENTS = 250  # of a generic mixture
MIXTURES = 3  # with different starting points
GENERIC_PICTURES = 2000
ROUNDS = 5
MODEL_COMPONENTS = 4  # the paper's m
WORD_SHARE = 0.05  # the prior odds that a region of the word's pictures shows the word
DOUBT = 0.05  # P(X|r) of a region outside the word's model
TRIALS = 12  # random sets of pictures of each size


def visualness(examples: Pictures, pairs: Pairs, background: Pictures, codebook: Codebook) -> tuple[Array, Array]:
    """For each word, by how many bits the entropy of its regions lies below chance, and chance's own spread.

    Entropy falls with the number of pictures whatever the word, so chance is the same procedure
    run on as many random pictures. Objects show in what regions mean, colour words in their colours:
    a word gets the better of the two.
    """
    background = background[sample(len(background), GENERIC_PICTURES)]
    counts = np.maximum(pairs.counts(), 1)
    sizes = np.unique(np.geomspace(1, counts.max(), 12).round().astype(int))
    trials = _random_pairs(np.unique(pairs.pictures), np.repeat(sizes, TRIALS), pairs.picture_count)
    gains, spreads = [], []
    for view in (lambda pictures: codebook.points(pictures.regions), Pictures.colours):
        generic, own = view(background)[background.present], view(examples)
        mixtures = [_components(generic, own, seed) for seed in range(MIXTURES)]
        entropy, chance = (  # equation 11: the mean over the mixtures
            np.mean([_entropies(*mixture, examples.present, some) for mixture in mixtures], axis=0)
            for some in (pairs, trials)
        )
        chance = chance.reshape(len(sizes), TRIALS)
        gains.append(np.interp(np.log(counts), np.log(sizes), chance.mean(axis=1)) - entropy)
        spreads.append(np.interp(np.log(counts), np.log(sizes), chance.std(axis=1)))
    return np.max(gains, axis=0).astype("f4"), np.max(spreads, axis=0).astype("f4")


def _components(generic: Array, regions: Array, seed: int) -> tuple[Array, Array]:
    """Fit a generic mixture. Returns the component of each of `regions`, and each component's share P(c)."""
    size = min(COMPONENTS, len(generic) // 12 + 1)
    centroids = cluster(generic, size, seed)
    nearby, cosines = nearest(generic[None], centroids, 3)
    mixture = starting_concepts(Blobs(generic[None], nearby, np.ones((1, len(generic)), bool)), cosines, size)
    nearby = nearest(regions, centroids, 3)[0]
    likeliest = mixture.posteriors(regions, nearby).argmax(axis=-1)[..., None]
    masses = np.exp(mixture.log_priors) + 1
    return np.take_along_axis(nearby, likeliest, axis=-1)[..., 0], masses / masses.sum()


def _entropies(components: Array, shares: Array, present: Array, pairs: Pairs) -> Array:
    """Weigh each word's regions by iteration (equations 7 to 9), then take their entropy (10 and 11).

    A region belongs to one component, so all words are done at once, a component at a time. A
    component counts once in a picture, or one large plain area would pass for a pattern.
    """
    holds = np.zeros((pairs.picture_count, len(shares)), "f4")
    holds[np.nonzero(present)[0], components[present]] = 1
    regions = pairs.matrix().T @ holds
    others = _normalised(holds.sum(axis=0, keepdims=True) + shares)  # the model of "non-X"
    expected = others * regions.sum(axis=1, keepdims=True)
    in_model = ((expected - regions) / np.sqrt(expected + 1)).argsort(axis=1).argsort(axis=1) < MODEL_COMPONENTS
    belongs = np.ones_like(regions)
    for _ in range(ROUNDS):
        of_word = WORD_SHARE * _normalised(regions * belongs * in_model)  # equations 7 and 8, for the top m
        belongs = (of_word + DOUBT * others) / (of_word + others)  # equation 9
    weighted = _normalised(regions * belongs)  # equation 10
    entropies: Array = -(weighted * np.log2(weighted + 1e-12)).sum(axis=1)
    return entropies


def _random_pairs(pictures: Array, sizes: Array, picture_count: int) -> Pairs:
    rng = np.random.default_rng(0)
    chosen = np.concatenate([rng.choice(pictures, size, replace=False) for size in sizes])
    return Pairs(chosen, np.repeat(np.arange(len(sizes)), sizes), picture_count, len(sizes))


def _normalised(counts: Array) -> Array:
    shares: Array = counts / (counts.sum(axis=1, keepdims=True) + 1e-12)
    return shares
