"""Fit the weights of the sense model, and write them to weights.json.

The cases are the sense photos of the words from a to l, and the labelled nouns of Flickr8k's dev
captions: by their picture, by their text, and by both.
"""

import json

import numpy as np
from scipy.optimize import minimize

from common import Workbench, report
from senses import caption_cases, photo_cases
from sightword_engine.arrays import Array, softmax
from sightword_query.senses import model

NAMES = [*model.PRIOR, *model.PICTURE, *model.TEXT]
# The cases say little or nothing of these: they have no collection, and few compounds, names or long texts.
ASSUMED = {"translation": 0.7, "compound": 4.0, "instance": -2.0, "overlap": 1.5}
PENALTY = 0.01


def fit_weights(bench: Workbench) -> None:
    """A softmax regression over each case's senses."""
    readers, designs = bench.empty_index("senses").resources.context().senses, []
    photos, captions = [case for case in photo_cases(bench) if case.word < "m"], caption_cases(bench, "dev")
    pictures = bench.index(
        "sense-photos", ({"image": image} for image in {case.image for case in photos + captions})
    ).resources
    for case in photos + captions:
        picture = [pictures.encode_picture(case.image)[1]]
        reader, vector = readers.given(picture).of(case.word), readers.context_vector(case.context)
        inventory = reader.inventory
        sides = [(picture, ""), ([], case.context), (picture, case.context)] if case.context else [(picture, "")]
        for seen, context in sides:
            columns = inventory.traits | {"thing": 0, "subject": 0} | reader.query_features(seen, context, vector)
            design = np.stack([np.broadcast_to(columns.get(name, 0), (1, len(inventory)))[0] for name in NAMES], axis=1)
            designs.append((design, inventory.names.index(case.sense), 1 / len(sides)))
    assumed, total = np.array([ASSUMED.get(name, 0) for name in NAMES]), sum(share for *_, share in designs)

    def loss(weights: Array) -> tuple[float, Array]:
        value, gradient = PENALTY * np.sum((weights - assumed) ** 2), 2 * PENALTY * (weights - assumed)
        for design, answer, share in designs:
            probabilities = softmax(design @ weights)
            value -= share / total * np.log(probabilities[answer])
            gradient += share / total * (probabilities @ design - design[answer])
        return value, gradient

    limits = [(None, -0.1 if name == "log_rank" else None) for name in NAMES]  # with no counts, WordNet's order holds
    best = minimize(loss, assumed, jac=True, bounds=limits)
    report("Log loss", best.fun)
    model.WEIGHTS_FILE.write_text(json.dumps(dict(zip(NAMES, best.x.round(2).tolist(), strict=True)), indent=1) + "\n")


if __name__ == "__main__":
    Workbench.run(__doc__, fit_weights)
