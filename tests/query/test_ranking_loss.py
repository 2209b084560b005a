import numpy as np
import pytest

from sightword_query.fusion.training import RankingLoss, Sample

STRUCTURE = {"has_picture": ["1", "picture", "picture*bm25"], "has_text": ["1", "bm25"]}


def drawn_sample(rng, size=30):
    """Some documents have both rankers, and some have none."""
    features = {name: rng.random(size) < 0.7 for name in STRUCTURE}
    features |= {name: rng.normal(size=size) for name in ("picture", "bm25")}
    return Sample(features, rng.random(size) < 0.2, rng.uniform(1, 5, size), rng.uniform(0.5, 2))


@pytest.mark.parametrize("seed", range(3))
def test_the_gradient_is_the_slope_of_the_loss(seed):
    rng = np.random.default_rng(seed)
    loss = RankingLoss(STRUCTURE, [drawn_sample(rng) for _ in range(8)])
    weights, step = rng.normal(0, 0.7, 5), 0.003
    slopes = [(loss(weights + move)[0] - loss(weights - move)[0]) / (2 * step) for move in step * np.eye(5)]
    assert loss(weights)[1] == pytest.approx(slopes, abs=1e-3)
