"""After retrieval: showing each sense of a single word whose hits split among senses."""

from dataclasses import replace

import numpy as np

from sightword_engine.arrays import Array
from sightword_query.results.hits import Hit, Hits
from sightword_query.senses.documents import Documents
from sightword_query.senses.induction import MIN_DOCUMENTS, likeness
from sightword_query.senses.inventory import Inventory
from sightword_query.senses.reader import WordReader

CLEAR = 0.6  # the probability from which a hit stands for a sense
ON_TOPIC = 0.2  # the score from which a hit counts as being about the word
EXAMINED = 40  # hits beyond those asked for, which may move up or show another sense
MAX_READ = 200  # hits
FEW_HITS = 20  # among fewer, one hit is enough to show a sense
UNRELATED = 2  # the likeness up to which two induced senses are worth a word to the user


def diversified(hits: list[Hit], reader: WordReader, page: int) -> Hits:
    """If the hits really split, the first `page` of them gets the best hit of each sense."""
    about = [hit for hit in hits[: min(page + EXAMINED, MAX_READ)] if hit.score >= ON_TOPIC]
    if len(about) < 2:
        return Hits(hits)
    documents, groups = Documents.of_hits(about), reader.inventory.groups
    of_senses = reader.in_documents(documents)
    of_groups = {group: of_senses[:, groups == group].sum(axis=1) for group in np.unique(groups).tolist()}
    members = {group: np.flatnonzero(shares >= CLEAR) for group, shares in of_groups.items()}
    distinct = _distinct(members, documents, reader.inventory)
    if len(distinct) < 2:
        return Hits(hits)
    senses = []
    for group in distinct:
        sense = reader.senses(of_senses[members[group]].mean(axis=0))[0]
        senses.append(replace(sense, probability=float(of_groups[group].mean())))
        for position in np.flatnonzero(of_groups[group] > 0.5):
            about[position].sense = sense.name
    leaders = [members[group][0] for group in distinct][:page]
    others = [position for position in range(len(hits)) if position not in leaders]
    order = sorted(leaders + others[: page - len(leaders)]) + others[page - len(leaders) :]
    return Hits([hits[position] for position in order], senses=senses)


def _distinct(members: dict[int, Array], documents: Documents, inventory: Inventory) -> list[int]:
    """The groups that have hits, commonest first, less any that is close to a commoner one."""
    fewest = 1 if len(documents) < FEW_HITS else MIN_DOCUMENTS
    distinct: list[int] = []
    for group in sorted(members, key=lambda group: -len(members[group])):
        if len(members[group]) < fewest or inventory.close[group, distinct].any():
            continue
        # One dog photographed in two places falls into two clusters, but that is no second sense.
        rivals = distinct if inventory.candidates[group].synset is None else []
        if all(
            likeness(documents, inventory)[np.ix_(members[group], members[other])].mean() <= UNRELATED
            for other in rivals
        ):
            distinct.append(group)
    return distinct
