"""Fit the weights of fusion, and write them to fusion.json.

The loss has two terms: a softmax over each query's documents, which trains the ranking, and a
logistic loss on each document, which makes the score a probability.
"""

import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize

from common import Workbench, report
from fusion_tasks import Task, all_tasks
from sightword_engine.arrays import Array, largest, sigmoid
from sightword_engine.models.calibration import WORD_SIGNALS
from sightword_query import fusion
from sightword_query.cues import image_cue, text_cue
from sightword_query.learned import taught_words, without
from sightword_query.options import Options

HARD, EASY, MAX_RELEVANT = 50, 15, 30  # documents kept of each query: likely mistakes, random others, answers
TOP_HEAVY = 0.5  # 0 would be the plain softmax loss, which is led by answers that rank too low to matter
CALIBRATION = 0.03  # the weight of the logistic term
PENALTY = 1.5e-4
# Odds fall almost in step with the size of a collection. This is not fitted: the tasks have too few sizes,
# and experts that disagreed on it would favour one kind of document in a large collection.
SIZE_WEIGHT = -0.8


def by_length(*names: str) -> list[str]:
    """A weight for short texts, and one for long ones."""
    return [f"{length}*{name}" for length in ("short", "long") for name in names]


CONTEXT = ["1", "size", "brief"]
PICTURE = ["picture", "picture_raw", "wordy*picture_rarity", "brief*picture"]
PASSAGE = ["short*passage", "short*passage_raw", "long*beyond_lsi*passage", "long*beyond_lsi*passage_raw"]
PASSAGE += ["brief*short*passage"]
LSI = by_length("lsi", "lsi_raw")
WORDS = [*by_length("bm25", "bm25_of_best", "text_share"), "all_words", "brief*all_words", "rarest_word"]
NAMES = ["name_share", "all_names", "name_share*rarest_name"]
# Where the collection has taught the query's words, the encoder counts for less.
DISCOUNTS = ["names", "only_names", "only_names*picture", "only_names*picture_raw", "brief*taught_share"]
DISCOUNTS += ["brief*taught_share*picture_raw", "brief*tag_share", "brief*tag_share*picture"]
DISCOUNTS += ["brief*tag_share*picture_raw"]
TAUGHT = [f"brief*{name}" for name in ("learned", "learned_squared", "bare*dictionary", "bare*translation")]
TAUGHT += ["brief*tag_share*learned", "brief*tag_share*bare*lsi", "learned", "names*novel", "names*novel_squared"]
TAUGHT += DISCOUNTS
# Every other weight is kept from going below zero.
SIGNED = {*CONTEXT, *DISCOUNTS, "has_both", "long", "brief*picture", "brief*short*passage"}
# For a tag, the loss leans on the encoder more than average precision would. These are added to the fitted
# weights of the picture expert; they were chosen by MAP on a ninth of Corel's training photos, held out.
TAG_CORRECTIONS = {"picture": -0.3, "picture_raw": -0.3, "bare*lsi": 0.15, "1": 1.2}
ALIKE = ["picture", "picture_raw", "copy"]
SEEN = ["passage", "passage_raw", "passage_rarity"]


def three_experts(
    picture: list[str], text: list[str], captioned: Sequence[str] = ("has_both",)
) -> dict[str, list[str]]:
    """An expert for pictures, one for text, and one for both together.

    Without `captioned`, a picture counts the same with text or without.
    """
    return {
        "has_picture": [*CONTEXT, *captioned, *picture],
        "has_text": [*CONTEXT, "has_both", "long", *text],
        "has_both": list(dict.fromkeys([*CONTEXT, "long", *(name for name in picture + text if "bare" not in name)])),
    }


STRUCTURE = {
    "text": {
        "all": three_experts([*PICTURE, "bare*lsi", *TAUGHT, *NAMES], [*PASSAGE, *LSI, *WORDS, *NAMES]),
        "embedding": three_experts(PICTURE, by_length("passage", "passage_raw")),
        "lexical": {"has_lexical": [*CONTEXT, "bm25", "bm25_of_best", "name_share"]},
        "lsi": {"has_lsi": [*CONTEXT, "lsi", "lsi_raw"]},
        **{signal: {"has_taught": [*CONTEXT, signal, f"brief*{signal}"]} for signal in WORD_SIGNALS},
    },
    "image": {
        "all": three_experts([*ALIKE, "lsi"], [*SEEN, "lsi"], captioned=[]),
        "embedding": three_experts(ALIKE, SEEN, captioned=[]),
        "lsi": {"has_lsi": [*CONTEXT, "lsi", "lsi_raw"]},
    },
}


@dataclass(frozen=True)
class Sample:
    """Some of one query's documents."""

    task: str
    cue: str
    weight: float
    evidence: dict[str, Array]
    relevant: Array
    stands_for: Array  # how many documents each one represents


def samples_of(task: Task, bench: Workbench) -> Iterator[Sample]:
    """Run a task's queries."""
    handle, rng = task.index._handle, np.random.default_rng(0)
    searcher = handle.searcher()
    models, (part,) = searcher.generation.models, searcher.generation.parts
    ids, asked = np.array(part.segment.ids.texts()), [query for query, _ in task.queries]
    if task.cue == "text":
        names = [[word for word in taught_words(text, models.words) if word.is_own_name] for text in asked]
        spoken = list(map(without, asked, names))
        vectors = dict(zip(spoken, bench.text_vectors(spoken), strict=True))
        cues = [text_cue(text, vectors.__getitem__, models) for text in asked]
    else:
        cues = [image_cue(handle.encode_picture(path)[1], models) for path in asked]
    for cue, (_, answers) in zip(cues, task.queries, strict=True):
        _, (evidence,) = searcher.examine([cue], [part.alive], Options())
        judged = evidence["bare"] if task.bare_only else part.alive
        relevant = np.isin(ids, list(answers)) & judged
        promise = sum(np.maximum(evidence[name], 0) for name in ("picture", "passage", "lsi", "bm25", "learned"))
        wrong = np.flatnonzero(judged & ~relevant)
        wrong = wrong[largest((promise + 3 * evidence["name_share"])[wrong], len(wrong))]
        groups = [(np.flatnonzero(relevant), MAX_RELEVANT), (wrong[:HARD], HARD), (wrong[HARD:], EASY)]
        kept = [rng.permutation(group)[:limit] for group, limit in groups]
        shares = [
            np.full(len(some), len(group) / max(len(some), 1)) for some, (group, _) in zip(kept, groups, strict=True)
        ]
        rows = np.concatenate(kept)
        columns = {name: np.broadcast_to(column, len(ids))[rows] for name, column in evidence.items()}
        yield Sample(task.name, task.cue, task.weight, columns, relevant[rows], np.concatenate(shares))


def feature(name: str, evidence: dict[str, Array]) -> Array:
    """The column that a weight of this name multiplies."""
    return np.asarray(math.prod(evidence[factor] for factor in name.split("*") if factor != "1"), "f4")


def fit(structure: dict[str, list[str]], samples: list[Sample]) -> dict[str, dict[str, float]]:
    """The weights of each expert."""
    evidence = {name: np.concatenate([sample.evidence[name] for sample in samples]) for name in samples[0].evidence}
    usable = np.any([evidence[applies] for applies in structure], axis=0)
    evidence = {name: column[usable] for name, column in evidence.items()}
    query = np.repeat(np.arange(len(samples)), [len(sample.relevant) for sample in samples])[usable]
    relevant = np.concatenate([sample.relevant for sample in samples])[usable]
    stands_for = np.concatenate([sample.stands_for for sample in samples])[usable]
    sizes = Counter(sample.task for sample in samples)
    per_query = np.array([sample.weight / sizes[sample.task] for sample in samples])
    importance = (
        stands_for * (per_query / np.maximum(np.bincount(query, stands_for * relevant, len(samples)), 1))[query]
    )
    right = np.flatnonzero(relevant)

    rows = [np.flatnonzero(evidence[applies]) for applies in structure]
    designs = [
        np.stack([np.broadcast_to(feature(name, evidence), len(query))[own] for name in names], axis=1, dtype="f4")
        for names, own in zip(structure.values(), rows, strict=True)
    ]
    spreads = [np.maximum(design.std(axis=0), 0.3) for design in designs]  # only to help the optimiser
    bounds = np.cumsum([design.shape[1] for design in designs])[:-1]
    scale = np.concatenate(spreads)
    names = [name for names in structure.values() for name in names]
    penalised = PENALTY * np.array([name != "1" for name in names])

    def loss(scaled: Array) -> tuple[float, Array]:
        weights = np.split((scaled / scale).astype("f4"), bounds)
        each = [np.exp((design @ own).clip(-60, 60), dtype="f8") for design, own in zip(designs, weights, strict=True)]
        odds = np.zeros(len(query))
        for own, expert_odds in zip(rows, each, strict=True):
            odds[own] += expert_odds
        rivals = np.bincount(query, odds * stands_for * ~relevant, len(samples))[query[right]]
        nearness = (1 + rivals / odds[right]) ** -TOP_HEAVY
        value = importance[right] @ (1 - nearness) / TOP_HEAVY
        value += CALIBRATION * (importance @ np.log1p(odds) - importance[right] @ np.log(odds[right]))
        pull = importance[right] * nearness / (odds[right] + rivals)
        slope = np.bincount(query[right], pull, len(samples))[query] * stands_for * ~relevant
        slope[right] -= pull * rivals / odds[right]
        slope += CALIBRATION * importance * (1 / (1 + odds) - relevant / odds)
        gradient = [
            (slope[own] * part).astype("f4") @ design for own, part, design in zip(rows, each, designs, strict=True)
        ]
        return value + penalised @ scaled**2, np.concatenate(gradient) / scale + 2 * penalised * scaled

    start = np.array([-8.0 if name == "1" else 0.0 if name in SIGNED else 0.2 for name in names]) * scale
    limits = [
        (SIZE_WEIGHT * spread,) * 2 if name == "size" else (None if name in SIGNED else 0, None)
        for name, spread in zip(names, scale, strict=True)
    ]
    best = minimize(loss, start, jac=True, bounds=limits, method="L-BFGS-B", options={"maxiter": 300, "maxcor": 40})
    return {
        applies: {name: round(float(weight), 3) for name, weight in zip(names, own, strict=True) if abs(weight) > 0.005}
        for (applies, names), own in zip(structure.items(), np.split(best.x / scale, bounds), strict=True)
    }


def describe(experts: fusion.Experts, samples: list[Sample]) -> None:
    """For each task, nDCG@10 among the kept documents, and how many answers the scores predict for each real one."""
    discounts = 1 / np.log2(np.arange(2, 12))
    for task in dict.fromkeys(sample.task for sample in samples):
        gains, predicted, actual = [], 0.0, 0.0
        for sample in (sample for sample in samples if sample.task == task):
            log_odds = fusion.log_odds(experts, sample.evidence)
            predicted += sigmoid(log_odds) @ sample.stands_for
            actual += sample.relevant @ sample.stands_for
            if sample.relevant.any():
                top = sample.relevant[largest(log_odds, 10)]
                gains.append(top @ discounts[: len(top)] / discounts[: sample.relevant.sum()].sum())
        report(
            f"{samples[0].cue} queries, {task}", float(np.mean(gains)), f"predicted / actual {predicted / actual:.2f}"
        )


def fit_all(bench: Workbench) -> None:
    """Fit every model in `STRUCTURE`."""
    samples = [sample for task in all_tasks(bench) for sample in samples_of(task, bench)]
    weights = {}
    for cue, structures in STRUCTURE.items():
        own = [sample for sample in samples if sample.cue == cue]
        weights[cue] = {signal: fit(structure, own) for signal, structure in structures.items()}
        describe(weights[cue]["all"], own)
    pictures = weights["text"]["all"]["has_picture"]
    for factor, correction in TAG_CORRECTIONS.items():
        name = f"brief*tag_share*{factor}".removesuffix("*1")
        pictures[name] = round(pictures.get(name, 0) + correction, 3)
    # From the handful of pictures that a name has, the visual terms add only noise.
    pictures |= {f"only_names*{name}": -weight for name, weight in pictures.items() if "bare" in name}
    fusion.WEIGHTS_FILE.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    Workbench.run(__doc__, fit_all)
