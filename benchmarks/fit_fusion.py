"""Fit the gates, the rankers, the calibration and the cut-off of fusion, and write them to weights.json.

The present weights choose the likely mistakes and the hits for feedback, so fit twice after a large change.
"""

import json
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import partial, update_wrapper

import numpy as np
from scipy.optimize import minimize

import fusion_tasks
import mixed_tasks
from common import Workbench, report
from fusion_samples import Example, gather, gathered
from sightword_engine.arrays import Array, largest, sigmoid
from sightword_query.fusion.model import Model, calibration_features, features_in, log_odds
from sightword_query.fusion.structure import ALL, CONTEXT, SIGNED, Structure, structures
from sightword_query.fusion.training import Sample, fit
from sightword_query.fusion.weights import WEIGHTS_FILE
from sightword_query.signals.feedback import FIRST_PASS

TASKS = (*fusion_tasks.TASKS, *mixed_tasks.TASKS)
PENALTY, GATE_PENALTY = 1.5e-4, 5e-4
MISS_COST = 2  # of saying that nothing matches when something does, beside the opposite mistake
RECALL_WEIGHT = 16  # the square of the F-measure's beta: hiding a right hit is worse than showing a wrong one
CALIBRATION = (*CONTEXT, "low", "high")
DISCOUNTS = 1 / np.log2(np.arange(2, 12))


def fit_all(bench: Workbench) -> None:
    """Fit the model of all signals together, and of each alone."""
    weights = {}
    for kind in ("text", "image"):
        examples = [one for tasks in TASKS for one in gathered(bench, tasks.__name__) if one.kind == kind]
        models = {name: fit_model(structure, examples) for name, structure in structures(kind).items()}
        describe(models[ALL], examples)
        weights[kind] = {name: asdict(model) for name, model in models.items()}
    WEIGHTS_FILE.write_text(json.dumps(weights, indent=1) + "\n")


def weighted(examples: list[Example], power: float = 1) -> list[Example]:
    """The queries of one task share its weight."""
    counts = Counter(one.task for one in examples)
    return [
        replace(one, sample=replace(one.sample, weight=one.sample.weight**power / counts[one.task])) for one in examples
    ]


def fit_model(structure: Structure, examples: list[Example]) -> Model:
    """Each step builds on those before."""
    # A task that weighs much for its ranking is no commoner for that, so the gates take the root of its weight.
    labelled = weighted([replace(one, peaks=one.judged_peaks) for one in examples if one.answered], power=0.5)
    examples = weighted(examples)
    model = _gates(structure, labelled)
    model = _gates(structure, [_credited(one, model) for one in labelled])
    samples = [_gated(one, model) for one in examples]
    model = replace(model, rankers=fit(structure.rankers, samples, PENALTY))
    if "feedback" in features_in(structure.rankers):
        articles = [one.sample for one in examples if one.task in mixed_tasks.WEIGHTS]
        model = replace(model, first_pass=fit({"has_text": [*CONTEXT, *FIRST_PASS]}, articles, PENALTY))
    model = replace(model, calibration=_calibration(model, samples))
    return replace(model, cutoff=_cutoff(model, labelled), tail=_tail(model, samples)) if model.gates else model


def describe(model: Model, examples: list[Example]) -> None:
    """For each task: nDCG@10 among the kept documents, the share that is said to match, and the calibration."""
    for task in dict.fromkeys(one.task for one in examples):
        own = [one for one in examples if one.task == task]
        tops = [(sample, *_top_ten(model, sample)) for sample in (_gated(one, model) for one in own)]
        gains = [
            right @ DISCOUNTS[: len(right)] / DISCOUNTS[: round(float(sample.relevant @ sample.stands_for))].sum()
            for sample, _, right in tops
            if sample.relevant.any()
        ]
        matched = np.mean([_chance(model, one) >= model.cutoff for one in own])
        predicted = np.mean(
            [
                model.probability(odds, {name: own[0] for name, own in sample.features.items()}).sum()
                for sample, odds, _ in tops
            ]
        )
        detail = f"matched {matched:.2f}; answers in the top ten {np.mean([right.sum() for *_, right in tops]):.2f}"
        report(f"{own[0].kind} queries, {task}", float(np.mean(gains or 0)), f"{detail}, predicted {predicted:.2f}")


def _gates(structure: Structure, examples: list[Example]) -> Model:
    return Model(gates={gate: _gate(gate, terms, examples) for gate, terms in structure.gates.items()})


def _credited(example: Example, model: Model) -> Example:
    """An answer is credited to its likeliest gate: a photo need not show all that its caption says."""
    chances, known = model.chances(example.peaks), example.answered
    best = max((gate for gate in chances if known.get(gate)), key=chances.__getitem__, default=None)
    return replace(example, answered={gate: is_open for gate, is_open in known.items() if gate == best or not is_open})


def _gate(gate: str, terms: Sequence[str], examples: list[Example]) -> dict[str, float]:
    seen = [one for one in examples if gate in one.peaks and gate in one.answered]
    design = np.array([[one.peaks[gate][term] for term in terms] for one in seen])
    labels, shares = np.array([one.answered[gate] for one in seen]), np.array([one.sample.weight for one in seen])
    return _logistic(terms, design, labels, shares, penalty=GATE_PENALTY)


def _calibration(model: Model, samples: list[Sample]) -> dict[str, float]:
    designs, labels, shares = [], [], []
    for sample in samples:
        known = np.isfinite(odds := log_odds(model.rankers, sample.features))
        own = sample.features | calibration_features(odds) | {"1": np.ones(len(odds))}
        designs.append(np.stack([own[name][known] for name in CALIBRATION], axis=1))
        labels.append(sample.relevant[known])
        shares.append(sample.weight * sample.stands_for[known])
    return _logistic(CALIBRATION, np.concatenate(designs), np.concatenate(labels), np.concatenate(shares), penalty=0)


def _tail(model: Model, samples: list[Sample]) -> float:
    """That with the best F-measure of the hits that are kept."""
    tried, total = 2 ** np.linspace(-8, -1, 29), 0
    for sample in (sample for sample in samples if sample.relevant.any()):
        scores, right = (
            model.probability(log_odds(model.rankers, sample.features), sample.features),
            sample.stands_for * sample.relevant,
        )
        kept = scores >= tried[:, None] * scores.max()
        total += sample.weight * (kept @ right) / (RECALL_WEIGHT * right.sum() + kept @ sample.stands_for)
    return round(float(tried[np.argmax(total)]), 3)


def _cutoff(model: Model, examples: list[Example]) -> float:
    """Queries with an answer weigh as much in all as those without, times `MISS_COST`."""
    chances, shares = np.array([(_chance(model, one), one.sample.weight) for one in examples]).T
    answered, tried = np.array([any(one.answered.values()) for one in examples]), np.arange(1, 100) / 100
    missed = np.average(chances[answered] < tried[:, None], axis=1, weights=shares[answered])
    passed = np.average(chances[~answered] >= tried[:, None], axis=1, weights=shares[~answered])
    return float(tried[np.argmin(MISS_COST * missed + passed)])


def _logistic(terms: Sequence[str], design: Array, labels: Array, shares: Array, penalty: float) -> dict[str, float]:
    """The first column is the intercept's. Only the `SIGNED` weights may be negative."""
    shares, scale = shares / (shares @ labels), np.maximum(design.std(axis=0), 0.3)
    design, penalised = design / scale, penalty * (np.arange(len(scale)) > 0)

    def loss(weights: Array) -> tuple[float, Array]:
        scores = design @ weights
        value = shares @ (np.logaddexp(0, scores) - labels * scores) + penalised @ weights**2
        return value, (shares * (sigmoid(scores) - labels)) @ design + 2 * penalised * weights

    best = minimize(
        loss, np.zeros(len(scale)), jac=True, bounds=[(None if term in SIGNED else 0, None) for term in terms]
    )
    return {term: weight for term, weight in zip(terms, (best.x / scale).round(3).tolist(), strict=True) if weight}


def _chance(model: Model, example: Example) -> float:
    return max(model.chances(example.peaks).values(), default=1)


def _gated(example: Example, model: Model) -> Sample:
    sample, gates = example.sample, model.gate_features(example.peaks)
    return replace(
        sample, features=sample.features | {name: np.full(len(sample.relevant), one) for name, one in gates.items()}
    )


def _top_ten(model: Model, sample: Sample) -> tuple[Array, Array]:
    """Their log-odds, and whether each is relevant."""
    odds = log_odds(model.rankers, sample.features)
    top = largest(odds, min(10, np.isfinite(odds).sum())) if np.isfinite(odds).any() else np.empty(0, int)
    return odds[top], sample.relevant[top]


PARTS: list[Callable[[Workbench], None]] = [
    *(update_wrapper(partial(gather, tasks=one), one) for one in TASKS),
    fit_all,
]

if __name__ == "__main__":
    Workbench.run(__doc__, *PARTS)
