"""After retrieval: weighing the hits by the senses that the query means."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sightword_engine.text.analysis import content_terms
from sightword_query.results.hits import Hit, Hits
from sightword_query.senses import model
from sightword_query.senses.diversify import ON_TOPIC
from sightword_query.senses.documents import Documents
from sightword_query.senses.expand import Pick

OTHER_SENSE = 0.15  # a document this unlikely to have the chosen sense is about another


def reranked(hits: list[Hit], picks: Sequence[Pick], *, asked: bool, drop: bool) -> Hits:
    """`asked` says that the user chose the sense. With `drop`, the hits about another are left out."""
    for pick in picks if hits else ():
        documents = Documents.of_hits(hits)
        of_senses = pick.reader.in_documents(documents)
        of_group = of_senses[:, pick.still_open].sum(axis=1)
        factors = (of_senses[:, pick.sense] if asked else of_group) / of_senses.max(axis=1)
        written = documents.have(dict.fromkeys(content_terms(pick.choice.word), 1)) > 0
        # A rare sense is unlikely before any evidence, and no evidence is no reason to leave a hit out.
        prior = model.probabilities(pick.reader.inventory, {})[0, pick.still_open].sum()
        on_topic = written | np.array([hit.score >= ON_TOPIC for hit in hits])
        elsewhere = of_group < np.minimum(OTHER_SENSE, prior / np.where(on_topic, 2, 20))
        pick.choice.passed_over = int(np.sum(elsewhere & on_topic))
        labelled = (of_group > 0.5) & on_topic & (asked or (elsewhere & on_topic).any())
        # A sense that was only inferred moves nothing but the hits that clearly mean another.
        factors = factors if asked else np.where(elsewhere, factors, 1)
        hits = [
            replace(
                hit,
                score=hit.score * float(np.clip(factor, 1e-6, 1)),
                sense=pick.choice.sense.name if has_it else None,
            )
            for hit, factor, has_it, dropped in zip(hits, factors, labelled, elsewhere, strict=True)
            if not (drop and dropped)
        ]
        if not hits:
            break
    return Hits(sorted(hits, key=lambda hit: -hit.score), choices=[pick.choice for pick in picks])
