"""Fit the weights of fusion, and write them to model.json."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from common import Workbench, report
from fusion_tasks import Task, all_tasks
from sightword import Query
from sightword_engine.arrays import largest, sigmoid
from sightword_query import pipeline
from sightword_query.clauses import Rankers
from sightword_query.fusion import model
from sightword_query.fusion.structure import muted_for_names, structures
from sightword_query.fusion.training import Sample, fit
from sightword_query.request.options import completed_for_run

PENALTY = 1.5e-4
# For a tag, the loss leans on the encoder more than average precision would. These are added to the fitted
# weights of the picture ranker; they were chosen by MAP on a ninth of Corel's training photos, held out.
TAG_CORRECTIONS = {"picture": -0.3, "picture_raw": -0.3, "bare*lsi": 0.15, "1": 1.2}


def samples_of(task: Task, bench: Workbench) -> Iterator[Sample]:
    """Run a task's queries."""
    context, rng = task.index.resources.context(), np.random.default_rng(0)
    ids, options = np.array(context.snapshot.parts[0].segment.ids.texts()), completed_for_run({})
    for asked, answers in task.queries:
        query = Query(asked) if task.kind == "text" else Query(None, asked)
        prepared = pipeline.prepare(context, query, options, in_full=True)
        (features,) = pipeline.examine(context, prepared.analysed.clauses, prepared.allowed, 10, None).features
        judged = features["bare"] if task.bare_only else prepared.allowed[0]
        relevant = np.isin(ids, list(answers)) & judged
        promise = sum(np.maximum(features[name], 0) for name in ("picture", "passage", "lsi", "bm25", "learned"))
        yield replace(
            Sample.drawn(features, relevant, judged, promise + 3 * features["name_share"], rng), weight=task.weight
        )


def describe(name: str, rankers: Rankers, samples: list[Sample]) -> None:
    """nDCG@10 among the kept documents, and how many answers the scores predict for each real one."""
    discounts = 1 / np.log2(np.arange(2, 12))
    gains, predicted, actual = [], 0.0, 0.0
    for sample in samples:
        log_odds = model.log_odds(rankers, sample.features)
        predicted += sigmoid(log_odds) @ sample.stands_for
        actual += sample.relevant @ sample.stands_for
        if sample.relevant.any():
            top = sample.relevant[largest(log_odds, 10)]
            gains.append(top @ discounts[: len(top)] / discounts[: sample.relevant.sum()].sum())
    report(name, float(np.mean(gains)), f"predicted / actual {predicted / actual:.2f}")


def fit_all(bench: Workbench) -> None:
    """Fit the rankers of all signals together, and of each alone."""
    samples: dict[str, dict[str, list[Sample]]] = {"text": {}, "image": {}}
    for task in all_tasks(bench):
        samples[task.kind].setdefault(task.name, []).extend(samples_of(task, bench))
    weights = {}
    for kind in samples:
        shared = [replace(one, weight=one.weight / len(own)) for own in samples[kind].values() for one in own]
        weights[kind] = {signal: fit(structure, shared, PENALTY) for signal, structure in structures(kind).items()}
        for name, own in samples[kind].items():
            describe(f"{kind} queries, {name}", weights[kind]["all"], own)
    pictures = dict(weights["text"]["all"]["has_picture"])
    for factor, correction in TAG_CORRECTIONS.items():
        name = f"brief*tag_share*{factor}".removesuffix("*1")
        pictures[name] = round(pictures.get(name, 0) + correction, 3)
    weights["text"]["all"] = muted_for_names({**weights["text"]["all"], "has_picture": pictures})
    model.WEIGHTS_FILE.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    Workbench.run(__doc__, fit_all)
