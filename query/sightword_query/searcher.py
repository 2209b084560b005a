"""Answering queries from one generation."""

from functools import cached_property

import numpy as np

from sightword_engine.arrays import Array, largest
from sightword_engine.models.calibration import WORD_SIGNALS
from sightword_engine.store.generation import Generation
from sightword_query import fusion, subject
from sightword_query.blocks import Block
from sightword_query.combining import joint_probability
from sightword_query.cues import Cue
from sightword_query.evidence import SHORT_TEXT, Candidates, gather
from sightword_query.filters import conditions, narrowed
from sightword_query.hits import Context, Hit
from sightword_query.learned import predicted
from sightword_query.lexical import Columns, Lexicon, Match
from sightword_query.options import Options
from sightword_query.proposing import Proposer

PEAKS = 3


class Searcher:
    """Safe across threads. Small segments are scored in full; large ones by candidates from each signal."""

    def __init__(self, generation: Generation, weights: fusion.Weights) -> None:
        self.generation, self.weights = generation, weights
        self._size = len(generation)
        self._lexicon = Lexicon(generation.parts)
        blocks = [Block.standing_for(number, part, self._size) for number, part in enumerate(generation.parts)]
        self._standing = Candidates(blocks, self._size) if self._size else None

    def load(self) -> None:
        """Load what nearly every search needs. Asked for before the encoder, it overlaps with the loading of that."""
        for part in self.generation.parts:
            _ = part.segment.pictures.searchable, part.segment.passages.searchable

    def allowed(self, options: Options) -> list[Array]:
        """For each segment, whether each row passes the filters."""
        parts = self.generation.parts
        return narrowed([part.alive for part in parts], parts, conditions(options, parts))

    def search(self, cues: list[Cue], allowed: list[Array], options: Options) -> list[Hit]:
        """The best allowed documents for all of `cues` together, best first."""
        if self._standing is None or not cues:
            return []
        candidates, evidence = self.examine(cues, allowed, options, lean=True)
        each = self.log_odds(cues, evidence, options.only)
        kept = np.concatenate([allowed[block.number][block.rows] for block in candidates.blocks])
        scores = kept * joint_probability(each, [cue.weight for cue in cues], candidates.weights)
        best = largest(scores, options.top)
        peaks = [np.sort(log_odds[kept])[-PEAKS:] for log_odds in each]
        best, context = best[scores[best] > 0], Context(self, cues, options.only, peaks)
        found = zip(candidates.parts[best].tolist(), candidates.rows[best].tolist(), scores[best].tolist(), strict=True)
        return [context.hit((number, row), score) for number, row, score in found]

    def experts(self, cue: Cue, only: str | None) -> fusion.Experts:
        """Those of every signal, or of one. None apply if the signal cannot read the cue."""
        if cue.subject:
            return {} if only else subject.EXPERTS
        return cue.experts if cue.experts and not only else self.weights[cue.kind].get(only or "all", {})

    def log_odds(self, cues: list[Cue], evidence: list[dict[str, Array]], only: str | None) -> list[Array]:
        """Of each candidate, by each cue."""
        return [
            np.where(cue.bare_only & own["has_text"], -np.inf, fusion.log_odds(self.experts(cue, only), own))
            + own.get("lift", 0)
            for cue, own in zip(cues, evidence, strict=True)
        ]

    def probabilities(
        self, cues: list[Cue], candidates: Candidates, evidence: list[dict[str, Array]], only: str | None
    ) -> Array:
        """That each candidate is relevant."""
        return joint_probability(self.log_odds(cues, evidence, only), [cue.weight for cue in cues], candidates.weights)

    def examine(
        self, cues: list[Cue], allowed: list[Array], options: Options, *, lean: bool = False
    ) -> tuple[Candidates, list[dict[str, Array]]]:
        """The documents worth scoring, and each cue's evidence on them. With `lean`, only what the ranking needs."""
        assert self._standing is not None
        matches, candidates = [Match(cue.words, self._lexicon) for cue in cues], self._standing
        if any(block.is_sample for block in self._standing.blocks):
            blocks = [
                self._promising(block, cues, matches, allowed[block.number], options, lean=lean)
                if block.is_sample
                else block
                for block in self._standing.blocks
            ]
            candidates = Candidates(blocks, self._size, self._standing)
        evidence = []
        for cue, match in zip(cues, matches, strict=True):
            unused = set(WORD_SIGNALS[1:]) - fusion.columns_of(self.experts(cue, options.only)) if lean else set()
            signals = [signal for signal in WORD_SIGNALS if signal not in unused]
            found = [_found(cue, match, block, options.only, signals) for block in candidates.blocks]
            evidence.append(gather(cue, candidates, found))
        return candidates, evidence

    def _promising(
        self, sample: Block, cues: list[Cue], matches: list[Match], allowed: Array, options: Options, *, lean: bool
    ) -> Block:
        """A query of several parts needs to know what is usual for each, so it scores some of the sample too."""
        part, signals = self.generation.parts[sample.number], list(fusion.SIGNALS)
        if lean:
            signals = (
                [options.only] if options.only else ["embedding", "lexical", "learned"] + ["lsi"] * self._has_articles
            )
        usual = slice(0, len(sample.rows) * (len(cues) > 1), 4)
        proposed = Proposer(sample.number, part, allowed, options, signals, cues).rows(matches)
        rows = np.sort(np.concatenate([sample.rows[usual], *proposed]))
        rows = rows[part.alive[rows] & (np.diff(rows, prepend=-1) > 0)]
        weights = np.zeros(len(rows), "f4")
        weights[rows.searchsorted(sample.rows[usual])] = usual.step * sample.weights[usual]
        return Block(sample.number, part, rows, weights)

    @cached_property
    def _has_articles(self) -> bool:
        """LSI has little say on captions."""
        return any(part.segment.lengths.max(initial=0) > 2 * SHORT_TEXT for part in self.generation.parts)


def _found(cue: Cue, match: Match, block: Block, only: str | None, signals: list[str]) -> Columns:
    """What postings say of a block."""
    if cue.subject:
        return {"subject": subject.log_odds_of(cue.subject, block.segment, block.rows)}
    return match.columns(block.number, block.rows) | predicted(block.segment, cue.taught, only, block.rows, signals)
