"""Fit the weights of fusion, and write them to fusion.json."""

import json
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from common import Workbench, report
from fusion_tasks import Task, all_tasks
from sightword_engine.arrays import largest, sigmoid
from sightword_query import fusion
from sightword_query.cues import image_cue, text_cue
from sightword_query.experts import STRUCTURE, muted_for_names
from sightword_query.fitting import Sample, fit
from sightword_query.learned import taught_words, without
from sightword_query.options import Options

PENALTY = 1.5e-4
# For a tag, the loss leans on the encoder more than average precision would. These are added to the fitted
# weights of the picture expert; they were chosen by MAP on a ninth of Corel's training photos, held out.
TAG_CORRECTIONS = {"picture": -0.3, "picture_raw": -0.3, "bare*lsi": 0.15, "1": 1.2}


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
        yield replace(
            Sample.drawn(evidence, relevant, judged, promise + 3 * evidence["name_share"], rng), weight=task.weight
        )


def describe(name: str, experts: fusion.Experts, samples: list[Sample]) -> None:
    """nDCG@10 among the kept documents, and how many answers the scores predict for each real one."""
    discounts = 1 / np.log2(np.arange(2, 12))
    gains, predicted, actual = [], 0.0, 0.0
    for sample in samples:
        log_odds = fusion.log_odds(experts, sample.evidence)
        predicted += sigmoid(log_odds) @ sample.stands_for
        actual += sample.relevant @ sample.stands_for
        if sample.relevant.any():
            top = sample.relevant[largest(log_odds, 10)]
            gains.append(top @ discounts[: len(top)] / discounts[: sample.relevant.sum()].sum())
    report(name, float(np.mean(gains)), f"predicted / actual {predicted / actual:.2f}")


def fit_all(bench: Workbench) -> None:
    """Fit every model in `STRUCTURE`."""
    samples: dict[str, dict[str, list[Sample]]] = {cue: {} for cue in STRUCTURE}
    for task in all_tasks(bench):
        samples[task.cue].setdefault(task.name, []).extend(samples_of(task, bench))
    weights = {}
    for cue, structures in STRUCTURE.items():
        shared = [replace(one, weight=one.weight / len(own)) for own in samples[cue].values() for one in own]
        weights[cue] = {signal: fit(structure, shared, PENALTY) for signal, structure in structures.items()}
        for name, own in samples[cue].items():
            describe(f"{cue} queries, {name}", weights[cue]["all"], own)
    pictures = dict(weights["text"]["all"]["has_picture"])
    for factor, correction in TAG_CORRECTIONS.items():
        name = f"brief*tag_share*{factor}".removesuffix("*1")
        pictures[name] = round(pictures.get(name, 0) + correction, 3)
    weights["text"]["all"] = muted_for_names({**weights["text"]["all"], "has_picture": pictures})
    fusion.WEIGHTS_FILE.write_text(json.dumps(weights, indent=1) + "\n")


if __name__ == "__main__":
    Workbench.run(__doc__, fit_all)
