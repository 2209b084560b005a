"""Answering queries from one generation."""

import numpy as np

from sightword_engine.arrays import Array, largest
from sightword_engine.models.calibration import WORD_SIGNALS
from sightword_engine.store import vectors
from sightword_engine.store.generation import Generation
from sightword_query import fusion, subject
from sightword_query.blocks import Block
from sightword_query.combining import joint_probability
from sightword_query.cues import Cue
from sightword_query.evidence import OWN_KIND, Candidates, gather
from sightword_query.filters import conditions, narrowed
from sightword_query.hits import Context, Hit
from sightword_query.learned import predicted
from sightword_query.lexical import Columns, Lexicon
from sightword_query.options import Options

MIN_CANDIDATES = 200  # from each signal, in a large segment
PROPOSING = ("bm25", "name_share", *WORD_SIGNALS)


class Searcher:
    """Safe across threads. Small segments are scored in full; large ones by candidates from each signal."""

    def __init__(self, generation: Generation, weights: fusion.Weights) -> None:
        self.generation, self.weights = generation, weights
        self._size = len(generation)
        self._lexicon = Lexicon(generation.parts)
        blocks = [Block.standing_for(number, part, self._size) for number, part in enumerate(generation.parts)]
        self._standing = Candidates(blocks, self._size) if self._size else None

    def allowed(self, options: Options) -> list[Array]:
        """For each segment, whether each row passes the filters."""
        parts = self.generation.parts
        return narrowed([part.alive for part in parts], parts, conditions(options, parts))

    def search(self, cues: list[Cue], allowed: list[Array], options: Options) -> list[Hit]:
        """The best allowed documents for all of `cues` together, best first."""
        if self._standing is None or not cues:
            return []
        candidates, evidence = self.examine(cues, allowed, options)
        each = self.log_odds(cues, evidence, options.only)
        kept = np.concatenate([allowed[block.number][block.rows] for block in candidates.blocks])
        scores = kept * joint_probability(each, [cue.weight for cue in cues], candidates.weights)
        best = largest(scores, options.top)
        peaks = [float(log_odds.max(where=kept, initial=-np.inf)) for log_odds in each]
        best, context = best[scores[best] > 0], Context(self, cues, options.only, peaks)
        found = zip(candidates.parts[best].tolist(), candidates.rows[best].tolist(), scores[best].tolist(), strict=True)
        return [context.hit((number, row), score) for number, row, score in found]

    def experts(self, cue: Cue, only: str | None) -> fusion.Experts:
        """Those of every signal, or of one. None apply if the signal cannot read the cue."""
        if cue.subject:
            return {} if only else subject.EXPERTS
        return self.weights[cue.kind].get(only or "all", {})

    def log_odds(self, cues: list[Cue], evidence: list[dict[str, Array]], only: str | None) -> list[Array]:
        """Of each candidate, by each cue."""
        return [
            np.where(cue.bare_only & own["has_text"], -np.inf, fusion.log_odds(self.experts(cue, only), own))
            for cue, own in zip(cues, evidence, strict=True)
        ]

    def probabilities(
        self, cues: list[Cue], candidates: Candidates, evidence: list[dict[str, Array]], only: str | None
    ) -> Array:
        """That each candidate is relevant."""
        return joint_probability(self.log_odds(cues, evidence, only), [cue.weight for cue in cues], candidates.weights)

    def examine(
        self, cues: list[Cue], allowed: list[Array], options: Options
    ) -> tuple[Candidates, list[dict[str, Array]]]:
        """The documents worth scoring, and each cue's evidence on them."""
        assert self._standing is not None
        matches = [self._match(cue, options.only) for cue in cues]
        blocks = list(self._standing.blocks)
        for standing, part in zip(self._standing.blocks, self.generation.parts, strict=True):
            if len(standing.rows) < len(part):
                promising = self._promising(standing.number, cues, matches, allowed[standing.number], options.top)
                rows = np.setdiff1d(promising, standing.rows)
                blocks.append(Block(standing.number, part, rows, np.zeros(len(rows), "f4")))
        candidates = Candidates(blocks, self._size) if len(blocks) > len(self._standing.blocks) else self._standing
        return candidates, [gather(cue, candidates, found) for cue, found in zip(cues, matches, strict=True)]

    def _match(self, cue: Cue, only: str | None) -> list[Columns]:
        """What postings say of every row of each segment."""
        if cue.subject:
            return [{"subject": subject.log_odds_of(cue.subject, part.segment)} for part in self.generation.parts]
        lexical = zip(self.generation.parts, self._lexicon.match(cue.words), strict=True)
        return [columns | predicted(part.segment, cue.taught, only) for part, columns in lexical]

    def _promising(self, number: int, cues: list[Cue], matches: list[list[Columns]], allowed: Array, top: int) -> Array:
        """The allowed rows that some signal ranks high. A strict filter leaves few enough to score them all."""
        segment, allowed_count = self.generation.parts[number].segment, np.count_nonzero(allowed)
        if allowed_count <= vectors.EXHAUSTIVE_LIMIT // 2:
            return np.flatnonzero(allowed)
        wanted = max(MIN_CANDIDATES * len(cues), 2 * top)
        before_filter = int(wanted * len(segment) / allowed_count)
        found = []
        for cue, matched in (pair for pair in zip(cues, matches, strict=True) if pair[0].weight > 0):
            for name in ("pictures", "passages", "latent"):
                probe = cue.latent if name == "latent" else (name == OWN_KIND[cue.kind] and cue.whitened) or cue.plain
                if probe:
                    found.append(getattr(segment, name).nearest(probe.direction, before_filter))
            for scores in (matched[number][name] for name in PROPOSING if name in matched[number]):
                rows = np.flatnonzero(allowed & (scores > 0))
                found.append(rows[largest(scores[rows], wanted)])
        rows = np.concatenate(found)
        return rows[allowed[rows]]
